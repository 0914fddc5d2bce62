"""Run the README's settings for PyKEEN's own pipeline and loop: python -m benchmarks.stock_loop"""

import re
from pathlib import Path

from benchmarks.records import store

if __name__ == "__main__":
    blocks = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text(), re.S)
    code, names = next(block for block in blocks if "from pykeen.pipeline import pipeline" in block), {}
    exec(code, names)
    store("stock_loop", {"code": code} | dict(names["result"].metric_results.headline()))
