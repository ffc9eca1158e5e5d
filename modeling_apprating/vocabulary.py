"""The n-grams that were seen in training, and their TF-IDF weights in a listing."""

from collections.abc import Iterable

import torch
from torch import nn

from .features import pool

__all__ = ["NgramVocabulary"]

MIN_LISTINGS = 2
_UNUSED = torch.iinfo(torch.long).max


class NgramVocabulary(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.sorted_keys = nn.Buffer(torch.full((size,), _UNUSED))
        self.idf = nn.Buffer(torch.ones(size))

    def fit(self, listings: Iterable[torch.Tensor]) -> None:
        """Keep the keys that the most listings have."""
        distinct = [keys.unique() for keys in listings]
        keys, counts = torch.cat(distinct).unique(return_counts=True)
        kept = counts.argsort(descending=True, stable=True)[: len(self.idf)]
        kept = kept[counts[kept] >= MIN_LISTINGS].sort().values
        self.sorted_keys.fill_(_UNUSED)[: len(kept)] = keys[kept]
        self.idf[: len(kept)] = 1 + torch.log((1 + len(distinct)) / (1 + counts[kept]))

    def lookup(self, keys: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each key's id, and whether it is known at all."""
        ids = torch.searchsorted(self.sorted_keys, keys).clamp(max=len(self.idf) - 1)
        return ids, self.sorted_keys[ids] == keys

    def forward(
        self, keys: torch.Tensor, sentences: torch.Tensor, sentence_counts: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The id, weight and sentence of each known occurrence. An app's weights form a unit TF-IDF vector."""
        ids, known = self.lookup(keys)
        ids, sentences = ids[known], sentences[known]
        apps = torch.repeat_interleave(sentence_counts)[sentences]
        terms, term_of, repeats = (apps * len(self.idf) + ids).unique(return_inverse=True, return_counts=True)
        weights = (1 + repeats.log()) * self.idf[terms % len(self.idf)]
        terms_per_app = torch.bincount(terms // len(self.idf), minlength=len(sentence_counts))
        norms = pool(weights.square(), terms_per_app, "sum").sqrt()
        return ids, (weights / repeats)[term_of] / norms[apps], sentences
