"""``python -m pykeen_nested``."""

from pykeen_nested.cli import main

if __name__ == "__main__":
    main()
