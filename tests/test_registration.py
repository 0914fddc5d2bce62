"""PyKEEN finds everything, whatever is imported first. Each case needs a fresh process."""

import subprocess
import sys

import pytest
import torch

from tests.helpers import random_model

CHECK = """
from pykeen.datasets import dataset_resolver
from pykeen.evaluation import evaluator_resolver
from pykeen.models import model_resolver
from pykeen.nn import interaction_resolver
from pykeen.training import training_loop_resolver
import pykeen, types
for resolver, names in [
    (dataset_resolver, "DBHE ICEWS05-15 NestedExample TemporalExample files"),
    (model_resolver, "NestE-S TeAST-Lie"),
    (interaction_resolver, "NestE TeLM"),
    (evaluator_resolver, "nested temporal"),
    (training_loop_resolver, "query"),
]:
    assert all(resolver.lookup(name).__module__.startswith("pykeen_nested") for name in names.split())
assert type(pykeen) is types.ModuleType
"""
PYKEEN = "models nn datasets triples pipeline cli predict hpo evaluation training ablation"
OURS = "io.tables triples datasets nn models evaluation training recipes storage predict runs"
TRANSE = """
from pykeen.pipeline import pipeline
from pykeen.models import model_resolver
print(pipeline(model="TransE", dataset="Nations", epochs=2, random_seed=1, use_tqdm=False, device="cpu").losses)
print("nestes" in model_resolver.options)
"""
HIDE_ENTRY_POINTS = """
import importlib.metadata as m
found = m.entry_points
m.entry_points = lambda **kwargs: m.EntryPoints(e for e in found(**kwargs) if "pykeen_nested" not in e.value)
"""


def python(code):
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 0 and "could not load" not in run.stderr, run.stderr
    return run.stdout.splitlines()


@pytest.mark.parametrize(
    "module",
    [
        "pykeen_nested",
        *(f"pykeen.{name}" for name in PYKEEN.split()),
        *(f"pykeen_nested.{name}" for name in OURS.split()),
    ],
)
def test_any_first_import(module):
    python(f"import {module}{CHECK}")


def test_every_public_name_loads():
    python(f"from pykeen_nested import *{CHECK}")


def test_unpickling_first(nested_data, tmp_path):
    torch.save(random_model("NestE-S", nested_data.training), path := tmp_path / "model.pkl")
    python(f"import torch; torch.load({str(path)!r}, weights_only=False){CHECK}")


def test_a_stock_run_is_unchanged():
    installed, hidden = python(TRANSE), python(HIDE_ENTRY_POINTS + TRANSE)
    assert installed[0] == hidden[0] and (installed[1], hidden[1]) == ("True", "False")


def test_help_does_not_import_torch():
    code = "import sys; from pykeen_nested.cli import main; main(['train', '--help'], standalone_mode=False)"
    assert python(f"{code}; print('torch' in sys.modules)")[-1] == "False"
