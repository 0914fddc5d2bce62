import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from docdata import get_docdata
from pykeen.datasets import get_dataset

from pykeen_nested import GDELT, Files, InputError, NestedExample, TemporalExample
from pykeen_nested.datasets import download
from pykeen_nested.datasets.download import Source, fetch
from tests.helpers import dated, labelled

CONTENT = b"a\tr\tb\t2014-01-01\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A source on a server of our own, and the file that it serves."""
    monkeypatch.delenv("PYKEEN_NESTED_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PYKEEN_DATASETS", tmp_path / "home")
    (file := tmp_path / "train.txt").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield Source("Tiny", url, {"train.txt": hashlib.sha256(CONTENT).hexdigest()}), file
        server.shutdown()


def test_downloads_once_and_repairs_damage(served):
    source, file = served
    copy = fetch(source) / "train.txt"
    copy.write_bytes(CONTENT[:5])
    fetch(source)
    file.unlink()
    assert (fetch(source) / "train.txt").read_bytes() == CONTENT


@pytest.mark.parametrize("spoil", [lambda file: file.unlink(), lambda file: file.write_bytes(CONTENT[:5])])
def test_a_failed_download_says_where_the_files_go(served, spoil, tmp_path):
    source, file = served
    spoil(file)
    with pytest.raises(InputError, match=r"put them in .*tiny, or in \$PYKEEN_NESTED_DATA/Tiny"):
        fetch(source)
    assert not list((tmp_path / "home" / "tiny").iterdir())


def test_a_damaged_own_copy_is_refused_and_kept(served, tmp_path, monkeypatch):
    monkeypatch.setenv("PYKEEN_NESTED_DATA", str(tmp_path))
    (tmp_path / "Tiny").mkdir()
    (own := tmp_path / "Tiny" / "train.txt").write_text("mine")
    with pytest.raises(InputError, match="differs"):
        fetch(served[0])
    assert own.read_text() == "mine"


def test_gdelt_layout(tmp_path, monkeypatch):
    monkeypatch.setenv("PYKEEN_NESTED_DATA", str(tmp_path))
    (tmp_path / "GDELT").mkdir()
    checksums = {}
    for day, name in enumerate(Source.published("GDELT").checksums, start=1):
        content = b"10\t3\t7\t2015-04-0%d\n" % day * 2
        (tmp_path / "GDELT" / name).write_bytes(content)
        checksums[name] = "git:" + hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    monkeypatch.setattr(Source, "published", lambda name: Source(name, "", checksums))
    dataset = GDELT()
    assert dated(dataset.testing) == {("10", "3", "7", "2015-04-03")} and dataset.testing.num_triples == 2


@pytest.mark.parametrize(
    "name",
    [
        *("NestedExample", "TemporalExample"),
        *(
            pytest.param(name, marks=pytest.mark.benchmark_data)
            for name in ("DBHE", "FBH", "FBHE", "ICEWS14", "ICEWS05-15")
        ),
    ],
)
def test_sizes_are_the_stated_ones(name):
    dataset = get_dataset(dataset=name)
    stated, summary = get_docdata(type(dataset))["statistics"], dataset.summary()
    assert all(getattr(dataset, split).num_triples == stated[split] for split in ("training", "validation", "testing"))
    assert (summary["entities"], summary["relations"]) == (stated["entities"], stated["relations"])


@pytest.mark.parametrize(("example", "facts"), [(NestedExample, labelled), (TemporalExample, dated)])
def test_examples_are_seeded(example, facts):
    assert facts(example(20, 1).testing) == facts(example(20, 1).testing) != facts(example(20, 2).testing)
    assert example(900).num_entities > example(20).num_entities


def test_files_are_read_afresh(write):
    for size in (10, 12):
        path = write("".join(f"e{i},r,e{j}\n" for i in range(size) for j in range(3)))
        assert get_dataset(dataset="files", dataset_kwargs={"triples": str(path)}).num_entities == size


def test_openke_folder(write, tmp_path):
    write("3\na b\t0\r\nc 2\nNA 1\n", "entity2id.txt")
    write("1\nr 0\n", "relation2id.txt")
    for name, row in (("train", "0 1 0"), ("valid", "1 2 0"), ("test", "2 0 0")):
        write(f"1\n{row}\n", f"{name}2id.txt")
    assert labelled(Files(openke=tmp_path).training)[0] == {("a b", "r", "NA")}
    write("1\n\n2 3 0\n", "test2id.txt")
    with pytest.raises(InputError, match=r"test2id.txt, line 3: .* '2 3 0'"):
        Files(openke=tmp_path)
