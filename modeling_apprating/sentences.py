"""A listing's text as sentences: the unit that the rater reads and quotes."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

__all__ = ["canonical_text", "listing_sentences", "split_sentences"]

MAX_SENTENCE_CHARACTERS = 300

_BOUNDARY = re.compile(r"[\n\r\u2028\u2029•●■]|(?<=[。！？])|(?<=[.!?])\s+(?![a-zà-ÿа-я\s])")
_PIECE = re.compile(rf"\S.{{0,{MAX_SENTENCE_CHARACTERS - 1}}}(?=\s|$)|\S{{1,{MAX_SENTENCE_CHARACTERS}}}")
_LETTER = re.compile(r"[^\W\d_]")
_STOP_FOR_COMMA = re.compile(r"\.(?= [a-z])")
_DECORATION = re.compile(r"^[^\w\"“¿¡(]+|([^\w\s])\1{2,}")


def split_sentences(text: str) -> list[str]:
    """Exact substrings of `text`, in order. Long sentences are cut, and pieces with no letter are left out."""
    pieces = (piece.strip() for part in _BOUNDARY.split(text) for piece in _PIECE.findall(part))
    return [piece for piece in pieces if _LETTER.search(piece)]


def listing_sentences(listing: Mapping[str, Any]) -> list[str]:
    """The name, the genre and the description, which is all the text that the rater sees. Repeats count once."""
    fields = (listing.get(field) or "" for field in ("name", "genre", "description"))
    return list(dict.fromkeys(sentence for field in fields for sentence in split_sentences(field)))


def canonical_text(sentence: str) -> str:
    """Remove what tells a crawl's source rather than the app's content, such as bullets and mangled commas."""
    text = " ".join(unicodedata.normalize("NFKC", sentence.encode(errors="ignore").decode()).split())
    text = _STOP_FOR_COMMA.sub(",", _DECORATION.sub("", text))
    # Cased tokenizers shatter words in capitals.
    return text.capitalize() if text.isupper() else text
