"""Words and word pairs as integer keys. The model keeps weights for keys, and so stores no listing text."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

__all__ = ["WORD_KEYS", "ngram_keys", "words"]

# Chinese, Japanese and Thai have no spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
STEM_LENGTH = 5
WORD_KEYS = 2**32


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def ngram_keys(sentences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The key of every word, stem and pair of neighbours, and the index of the sentence that holds it.

    Words have keys below `WORD_KEYS`, and no other n-gram has.
    """
    per_sentence = [words(sentence) for sentence in sentences]
    flat = [word for sentence in per_sentence for word in sentence]
    owners = np.repeat(np.arange(len(sentences)), [len(sentence) for sentence in per_sentence])
    singles = np.array([zlib.crc32(word.encode()) for word in flat], dtype=np.int64)
    stems = np.array([zlib.crc32(word[:STEM_LENGTH].encode()) for word in flat], dtype=np.int64) + WORD_KEYS
    paired = owners[1:] == owners[:-1]
    pairs = ((singles[:-1] << 30) ^ singles[1:])[paired] + 2 * WORD_KEYS
    return np.concatenate([singles, stems, pairs]), np.concatenate([owners, owners, owners[1:][paired]])
