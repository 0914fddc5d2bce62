"""The Python blocks and the console commands of each page run, in order."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks import report
from pykeen_nested.cli import main

BLOCK = re.compile(r"```(python|console)\n(.*?)```", re.S)
PAGES = [
    page for page in sorted((Path(__file__).parents[1] / "docs").glob("*.md")) if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        for command in re.findall(r"^\$ pykeen-nested (.*)", code, re.M):
            result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", report.PAGES, ids=lambda page: page.stem)
def test_tables_show_the_stored_runs(page):
    assert page.read_text("utf-8") == report.rewritten(page)
