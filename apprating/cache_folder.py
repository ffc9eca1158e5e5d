"""Where downloads, features and model replies are cached."""

import os
import tempfile
from pathlib import Path


def cache_folder(kind: str) -> Path:
    folder = Path(os.environ.get("APPRATING_CACHE") or Path.home() / ".cache" / "apprating") / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees all of the file or none of it, even after a crash."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder) / path.name
        partial.write_bytes(data)
        partial.replace(path)
