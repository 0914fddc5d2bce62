import os
import tempfile

# Before PyKEEN is imported: its folders stay out of the user's home, and parallel workers take a core each.
_HOME = tempfile.TemporaryDirectory()
os.environ["PYSTOW_HOME"] = _HOME.name
os.environ["OMP_NUM_THREADS"] = "1"
# Tests compare runs bit for bit, and a GPU adds up in any order unless it is told not to.
os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"

import pytest  # noqa: E402
import torch  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

import pykeen_nested  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
if torch.cuda.is_available():
    torch.use_deterministic_algorithms(True, warn_only=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "benchmark_data: needs the benchmarks in $PYKEEN_NESTED_DATA")
    config.add_cleanup(_HOME.cleanup)


def pytest_runtest_setup(item):
    if item.get_closest_marker("benchmark_data") and not os.environ.get("PYKEEN_NESTED_DATA"):
        pytest.skip("PYKEEN_NESTED_DATA is not set")
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def nested_data():
    return pykeen_nested.NestedExample(size=12)


@pytest.fixture(scope="session")
def dated_data():
    return pykeen_nested.TemporalExample(size=12)


@pytest.fixture
def onednn(monkeypatch):
    """Take oneDNN's private operators wherever they exist, not only on the processors where they pay."""
    monkeypatch.setattr("pykeen_nested.nn.linear._USE_ONEDNN", torch.backends.mkldnn.is_available())


@pytest.fixture
def write(tmp_path):
    def write(content, name="facts.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
