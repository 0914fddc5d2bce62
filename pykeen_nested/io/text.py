"""From a file, which may be gzipped, to its text."""

import gzip
import re
import zlib
from pathlib import Path

import webencodings

from pykeen_nested.errors import InputError

#: Longer lines are refused, before the rest of the file is read.
MAX_LINE_BYTES = 1 << 20
_LINE_END = re.compile(rb"[\r\n]")


def plain_suffix(path: Path) -> str:
    """The file's extension in lower case, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_bytes(path: Path) -> bytearray:
    content, line_start = bytearray(), 0
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        while block := file.read(MAX_LINE_BYTES):
            start = len(content)
            content += block
            end = _LINE_END.search(content, start)
            if (len(content) if end is None else end.start()) - line_start > MAX_LINE_BYTES:
                line = content.count(b"\n", 0, line_start) + 1
                raise InputError(f"{path}, line {line}: is over {MAX_LINE_BYTES:,} bytes. Put each fact on a line.")
            line_start = max(line_start, content.rfind(b"\n", start) + 1, content.rfind(b"\r", start) + 1)
    return content


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text, in the encoding of its byte-order mark, or else the given one, or else UTF-8."""
    try:
        text, _ = webencodings.decode(_read_bytes(path), encoding or "utf-8", errors="strict")
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({cause}). Check the path, and that the file is whole.") from error
    except LookupError as error:
        raise InputError(f"Unknown encoding {encoding!r}. Name one such as utf-8, cp1252 or shift_jis.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: is not {encoding or 'UTF-8'} text. Save the file as CSV in UTF-8, or name its "
            "encoding, such as --encoding cp1252 for Excel in Western languages."
        ) from error
    if "\0" in text:
        raise InputError(
            f"{path}: holds zero bytes, so it is binary or UTF-16. Save it as CSV in UTF-8, or name its --encoding."
        )
    return text
