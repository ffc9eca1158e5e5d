"""Finished work on disk, a chunk of listings at a time. This is what makes an audit resumable and shardable."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from apprating.cache_folder import write_atomically
from apprating.data.items import Item, Row
from apprating.data.loader import image_path
from modeling_apprating.images import is_url

CHUNK_SIZE = 64


class Chunks:
    """A chunk is named for its place, its content and the run's settings, so a change can never be mixed in."""

    def __init__(self, out: Path, settings: object) -> None:
        self.folder = out / "in-progress"
        self.settings = repr(settings).encode()
        self.paths: list[Path] = []

    def add(self, items: Sequence[Item]) -> Path:
        digest = hashlib.sha256(self.settings)
        for item in items:
            digest.update(json.dumps([vars(item), _image_versions(item)], default=_fingerprint).encode())
        self.paths.append(self.folder / f"{len(self.paths):08d}-{digest.hexdigest()[:16]}.jsonl")
        return self.paths[-1]

    def write(self, path: Path, entries: Sequence[dict[str, Any]]) -> None:
        """Each entry has a `result` or an `error`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "".join(f"{json.dumps(entry)}\n" for entry in entries).encode())

    def is_complete(self) -> bool:
        return all(path.exists() for path in self.paths)

    def entries(self) -> Iterator[dict[str, Any]]:
        for path in self.paths:
            yield from map(json.loads, path.read_bytes().splitlines())

    def remove(self) -> None:
        """Only our own files go: the folder is inside one that the user named."""
        for path in self.folder.glob("[0-9]" * 8 + "-*.jsonl"):
            path.unlink()
        for path in self.folder.glob(".partial-*"):
            shutil.rmtree(path, ignore_errors=True)
        with contextlib.suppress(OSError):
            self.folder.rmdir()


def _fingerprint(value: Any) -> str:
    data = value.tobytes() if hasattr(value, "tobytes") else value
    return hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else str(value)


def _image_versions(item: Item) -> list[tuple[int, int]]:
    versions = []
    for source in [item.listing["icon"], *item.listing["screenshots"]] if isinstance(item, Row) else []:
        if isinstance(item, Row) and isinstance(source, str | Path) and not is_url(source):
            with contextlib.suppress(OSError, ValueError):
                status = image_path(item, source).stat()
                versions.append((status.st_size, status.st_mtime_ns))
    return versions
