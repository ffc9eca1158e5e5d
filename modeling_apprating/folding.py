"""Names as they are compared: without case, spaces or punctuation."""

import functools
import re
import unicodedata

__all__ = ["fold"]


@functools.lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
