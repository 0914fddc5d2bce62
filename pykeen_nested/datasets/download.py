"""Get a benchmark's files, and never use one that is damaged."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml
from pykeen.constants import PYKEEN_DATASETS
from pystow.utils import DownloadError, download

from pykeen_nested.errors import InputError

DATA_VARIABLE = "PYKEEN_NESTED_DATA"
_TIMEOUT_SECONDS = 60


class Source(NamedTuple):
    """Where a benchmark is published."""

    name: str
    url: str
    #: The digest of each file, by its path below the URL: SHA-256, or ``git:`` and a git blob id.
    checksums: Mapping[str, str]

    @classmethod
    def published(cls, name: str) -> Source:
        return cls(name, **yaml.safe_load(Path(__file__).with_name("sources.yaml").read_text(encoding="utf-8"))[name])


def _is_intact(path: Path, checksum: str) -> bool:
    if not path.is_file():
        return False
    content = path.read_bytes()
    if checksum.startswith("git:"):
        return checksum == "git:" + hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    return checksum == hashlib.sha256(content).hexdigest()


def _download(source: Source, name: str, path: Path) -> None:
    url = f"{source.url}/{name}"
    remedy = f"Get the files below {source.url}/ and put them in {path.parents[name.count('/')]}"
    remedy += f", or in ${DATA_VARIABLE}/{source.name}. They are: {', '.join(source.checksums)}."
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, path.name)
        try:
            download(url, partial, backend="requests", timeout=_TIMEOUT_SECONDS)
        except (OSError, DownloadError) as error:
            raise InputError(f"Could not download {url} ({error.__cause__ or error}). {remedy}") from error
        if not _is_intact(partial, source.checksums[name]):
            raise InputError(f"What came from {url} is not the published file: its checksum differs. {remedy}")
        partial.replace(path)


def fetch(source: Source) -> Path:
    """The folder with the benchmark's checked files: the user's own copy if there is one, or else our download."""
    own = Path(os.environ[DATA_VARIABLE]).expanduser() / source.name if os.environ.get(DATA_VARIABLE) else None
    folder = own if own is not None and own.is_dir() else PYKEEN_DATASETS / source.name.lower()
    for name, checksum in source.checksums.items():
        path = folder / name
        if _is_intact(path, checksum):
            continue
        if folder == own:
            fault = "differs from the published file" if path.exists() else "is missing"
            raise InputError(f"{path} {fault}. Get it from {source.url}/{name}, or unset {DATA_VARIABLE} to download.")
        _download(source, name, path)
    return folder
