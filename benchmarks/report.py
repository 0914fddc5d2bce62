"""Rewrite the tables in the README and the docs from the stored runs: python -m benchmarks.report"""

import re
from pathlib import Path

from benchmarks import accuracy_tables, speed_tables

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.S)


def _table(match):
    header, *rows = ("| " + " | ".join(row) + " |" for row in (vars(accuracy_tables) | vars(speed_tables))[match[2]]())
    rule = "|" + "---|" * (header.count("|") - 1)
    return "\n".join([match[1], header, rule, *rows, "", match[3]])


def rewritten(page):
    return _TABLE.sub(_table, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page), "utf-8")
