"""Opening a text file, however it was saved."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import charset_normalizer

_UNDECODABLE = re.compile("[\udc80-\udcff]")
_REMARK = re.compile(r"^[ \t]*(```|//|# ).*", re.MULTILINE)
UNDECODABLE = "holds bytes that are not text; save the file as UTF-8"


@contextlib.contextmanager
def open_text(path: Path, encodings: tuple[str, ...] = ("utf_8", "utf_16", "cp1252")) -> Iterator[TextIO]:
    """Bytes that do not decode are kept as surrogates, so that they cost their own row alone."""
    with path.open("rb") as file:
        # Only lines that are not plain ASCII tell encodings apart. UTF-16 shows in its first two bytes.
        sample = b"".join(itertools.islice((line for line in file if not line.isascii()), 200))
    sample = sample[:2] if sample[:2] in (b"\xff\xfe", b"\xfe\xff") else sample
    match = charset_normalizer.from_bytes(sample, cp_isolation=list(encodings), threshold=1).best()
    encoding = "utf_8_sig" if match is None or match.encoding == "utf_8" else match.encoding
    with path.open(encoding=encoding, errors="surrogateescape") as text:
        yield text


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def without_remarks(text: str) -> str:
    """Blank the comment lines and code fences that people leave around JSON and YAML. Line numbers stay."""
    return _REMARK.sub("", text)


def is_undecodable(text: str) -> bool:
    return not text.isascii() and _UNDECODABLE.search(text) is not None
