"""Measure a command, and store a run with what is needed to repeat it."""

import json
import logging
import multiprocessing
import os
import platform
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import torch

RESULTS = Path(__file__).with_name("results")
# A small process in between, since a child's peak memory starts at its parent's.
_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)
"""


def now():
    """The time, once a GPU has done what it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds(function, repeats=3):
    """The median of some runs, after one that is not counted."""
    times = []
    for _ in range(repeats + 1):
        start = now()
        function()
        times.append(now() - start)
    return statistics.median(times[1:])


def _memory_gb(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


@contextmanager
def measured(records, name):
    """Record a block's seconds, the process's peak memory during it, and how far that is above its start."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _memory_gb("VmRSS"), time.perf_counter()
    yield
    elapsed, peak = time.perf_counter() - start, _memory_gb("VmHWM")
    records[name] = {"seconds": elapsed, "peak_gb": peak, "added_gb": peak - before}


def in_new_process(function, *arguments, **options):
    """So that no measurement inherits another's memory or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), logging.disable, [logging.WARNING]) as pool:
        return pool.submit(function, *arguments, **options).result()


def measure_command(command, keep=None):
    """Run a command in an empty folder. Give its costs, and the metrics that it wrote to run/, which can be kept."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sys.executable, "-c", _TIMER, *shlex.split(command)]
        run = subprocess.run(arguments, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"{command} failed:\n{run.stderr[-3000:]}")
        costs = zip(("seconds", "processor_time", "peak_gb"), map(float, run.stdout.split()), strict=True)
        record = {"command": command} | dict(costs)
        if keep:
            shutil.copytree(Path(folder, "run"), keep, dirs_exist_ok=True)
        metrics = Path(folder, "run", "metrics.json")
        return record | (json.loads(metrics.read_text()) if metrics.exists() else {})


def machine():
    info = Path("/proc/cpuinfo").read_text()
    name, family, model = (
        re.search(rf"^{key}\s*: (.*)", info, re.M)[1] for key in ("model name", "cpu family", "model")
    )
    return {
        "processor": f"{name} (family {family}, model {model})",
        "avx512": "avx512f" in info,
        "threads": int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count()),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "python": platform.python_version(),
    } | {package: version(package) for package in ("torch", "pykeen", "pandas")}


def store(name, record):
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=RESULTS, text=True).strip()
    text = json.dumps(record | {"commit": commit, "machine": machine()}, indent=1)
    (RESULTS / name).parent.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(text + "\n")
    print(name, text, flush=True)


def stored(name):
    """A stored record, such as ``scale`` or ``tuning/TeLM_ICEWS14``, or a run. None if there is none."""
    paths = (folder / f"{name}.json" for folder in (RESULTS, RESULTS / "runs"))
    return next((json.loads(path.read_text()) for path in paths if path.exists()), None)


def duration(seconds):
    return f"{1000 * seconds:.2g} ms" if seconds < 0.0995 else f"{seconds:.{0 if seconds >= 20 else 2}f} s"
