"""A folder whose contents change all at once, and whose damage is noticed.

Files are named after their checksums, and count only once the manifest, which is replaced last, names them. So a kill
leaves the old model or the new one, and files that are not ours are never touched.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pykeen_nested.errors import InputError

FORMAT_VERSION = 2
MANIFEST = "model.json"
METRICS = "metrics.json"
_OWN_FILE = re.compile(r"(weights|facts|labels)-[0-9a-f]{12}\.(safetensors|json)(\.partial)?")


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False, default=str) + "\n").encode()


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def require_free(directory: Path, overwrite: bool) -> None:
    """Refuse a folder that holds a run, unless the user asked to replace it."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Name a folder for the model.")
    if not overwrite and any((directory / name).exists() for name in (MANIFEST, METRICS)):
        raise InputError(f"{directory} holds a run already. Choose another folder, or say --overwrite.")


def _file_name(name: str, checksum: str) -> str:
    return name.replace(".", f"-{checksum[:12]}.")


def write_folder(directory: Path, manifest: Mapping[str, Any], files: Mapping[str, bytes], overwrite: bool) -> None:
    require_free(directory, overwrite)
    directory.mkdir(parents=True, exist_ok=True)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    names = {_file_name(name, checksum): name for name, checksum in checksums.items()}
    for file_name, name in names.items():
        write_atomically(directory / file_name, files[name])
    write_atomically(directory / MANIFEST, json_bytes({"format": FORMAT_VERSION, **manifest, "sha256": checksums}))
    write_atomically(directory / METRICS, json_bytes(manifest["metrics"]))
    for path in list(directory.iterdir()):
        if _OWN_FILE.fullmatch(path.name) and path.name not in names:
            path.unlink()


def damaged(directory: Path, cause: object) -> InputError:
    return InputError(f"The model in {directory} is damaged: {cause}. Restore the folder from a copy, or train again.")


def read_folder(directory: Path, *names: str) -> tuple[dict[str, Any], list[bytes]]:
    """The manifest, and the checked contents of the named files."""
    if not (directory / MANIFEST).is_file():
        raise InputError(
            f"{directory} holds no model: it has no {MANIFEST}. Name the --output of a training run, and if that was "
            "interrupted, run it again."
        )
    try:
        manifest = json.loads((directory / MANIFEST).read_bytes())
        version = manifest["format"]
        is_newer = version > FORMAT_VERSION
        checksums = [] if is_newer else [manifest["sha256"][name] for name in names]
        paths = [directory / _file_name(name, checksum) for name, checksum in zip(names, checksums, strict=False)]
        contents = [path.read_bytes() for path in paths]
    except OSError as error:
        raise damaged(directory, f"{error.filename} cannot be read ({error.strerror})") from error
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(directory, f"{MANIFEST} is not as it was written ({error!r})") from error
    if is_newer:
        raise InputError(
            f"The model in {directory} has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade pykeen-nested."
        )
    for path, content, checksum in zip(paths, contents, checksums, strict=True):
        if hashlib.sha256(content).hexdigest() != checksum:
            raise damaged(directory, f"{path.name} does not match its checksum")
    return manifest, contents
