"""What the encoders hand to a head, and what a head hands back."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import torch

from .schemes import TRAINED_SCHEMES
from .taxonomy import DESCRIPTORS

__all__ = ["OUTPUTS", "RISES", "RISE_OUTPUTS", "Features", "Scores", "first_rows", "pool", "top_mean"]

# The longest ladder has five steps, so four rises.
RISES = 4
# The rises that all schemes share, then each trained scheme's difference from them, then the descriptors.
RISE_OUTPUTS = (1 + len(TRAINED_SCHEMES)) * RISES
OUTPUTS = RISE_OUTPUTS + 3 * len(DESCRIPTORS)


@dataclasses.dataclass
class Features:
    """A batch of apps. The rows of all apps are flattened, and the counts say how many belong to each."""

    sentence_embeds: torch.Tensor  # (sentences, text_width)
    sentence_counts: torch.Tensor  # (apps,)
    ngram_ids: torch.Tensor  # (n-grams,)
    ngram_weights: torch.Tensor  # (n-grams,): this occurrence's share of its TF-IDF weight
    ngram_sentences: torch.Tensor  # (n-grams,): the row in `sentence_embeds` of each
    image_embeds: torch.Tensor  # (images, vision width)
    image_counts: torch.Tensor  # (apps,)
    pair_embeds: torch.Tensor  # (pairs, 2, projection): one pair for each image, or one for an app with none

    @property
    def pair_counts(self) -> torch.Tensor:
        return self.image_counts.clamp(min=1)

    def to(self, device: torch.device) -> "Features":
        return Features(*(value.to(device) for value in vars(self).values()))

    def keep_sentences(self, kept: torch.Tensor) -> "Features":
        """For dropout in training: the n-grams that remain keep their weights, and the pairs stay as they are."""
        ngrams = kept[self.ngram_sentences]
        return dataclasses.replace(
            self,
            sentence_embeds=self.sentence_embeds[kept],
            sentence_counts=pool(kept.long(), self.sentence_counts, "sum"),
            ngram_ids=self.ngram_ids[ngrams],
            ngram_weights=self.ngram_weights[ngrams],
            ngram_sentences=(kept.cumsum(0) - 1)[self.ngram_sentences[ngrams]],
        )

    def split(self) -> list["Features"]:
        """One batch for each app."""
        apps = torch.repeat_interleave(self.sentence_counts)[self.ngram_sentences]
        order = apps.argsort(stable=True)
        starts = first_rows(self.sentence_counts)
        ngrams = (self.ngram_ids, self.ngram_weights, self.ngram_sentences - starts[apps])
        ngram_counts = torch.bincount(apps, minlength=len(starts)).tolist()
        columns = (
            self.sentence_embeds.split(self.sentence_counts.tolist()),
            self.sentence_counts.split(1),
            *(values[order].split(ngram_counts) for values in ngrams),
            self.image_embeds.split(self.image_counts.tolist()),
            self.image_counts.split(1),
            self.pair_embeds.split(self.pair_counts.tolist()),
        )
        return [Features(*fields) for fields in zip(*columns, strict=True)]

    @classmethod
    def concatenate(cls, batches: Sequence["Features"]) -> "Features":
        joined = cls(*(torch.cat([getattr(part, field.name) for part in batches]) for field in dataclasses.fields(cls)))
        sentences = torch.tensor([len(part.sentence_embeds) for part in batches])
        ngrams = torch.tensor([len(part.ngram_ids) for part in batches])
        joined.ngram_sentences += first_rows(sentences).repeat_interleave(ngrams)
        return joined


class Scores(NamedTuple):
    """One row for each app, or for each image-text pair if the head votes."""

    rise_logits: torch.Tensor  # (rows, trained schemes, rises)
    descriptor_logits: torch.Tensor  # (rows, 12): present at all
    intense_logits: torch.Tensor  # (rows, 12): intense, given that it is present
    # (rows, 12): how other schemes' descriptor labels differ from Apple's. Used only in training.
    other_scheme_shifts: torch.Tensor

    @property
    def evidence_logits(self) -> torch.Tensor:
        """What evidence is cited for: each descriptor, and then the first two rises of the rating. (rows, 13)"""
        return torch.cat([self.descriptor_logits, self.rise_logits[:, :, :2].mean((1, 2))[:, None]], 1)

    @classmethod
    def from_outputs(cls, outputs: torch.Tensor) -> "Scores":
        rises, *content = outputs.float().split([RISE_OUTPUTS, *[len(DESCRIPTORS)] * 3], 1)
        rises = rises.unflatten(1, (-1, RISES))
        return cls(rises[:, :1] + rises[:, 1:], *content)

    @staticmethod
    def starting_outputs() -> torch.Tensor:
        """Before training, descriptors and the top step are rare."""
        rises = [0.0, 0.0, 0.0, -2.0] + [0.0] * (RISE_OUTPUTS - RISES)
        return torch.tensor(rises + [logit for logit in (-2.5, -1.0, 0.0) for _ in DESCRIPTORS])


def first_rows(counts: torch.Tensor) -> torch.Tensor:
    """Where each group of flattened rows starts: [2, 0, 1] gives [0, 2, 2]."""
    return counts.cumsum(0) - counts


def pool(values: torch.Tensor, counts: torch.Tensor, reduce: str) -> torch.Tensor:
    """Reduce each app's rows to one, by "sum", "mean" or "amax". An app with no rows gives zeros."""
    apps = torch.repeat_interleave(counts)
    pooled = values.new_zeros(len(counts), *values.shape[1:])
    if reduce == "amax":
        index = apps.view(-1, *[1] * (values.ndim - 1)).expand_as(values)
        return pooled.scatter_reduce(0, index, values, "amax", include_self=False)
    total = pooled.index_add(0, apps, values)
    return total if reduce == "sum" else total / counts.clamp(min=1).view(-1, *[1] * (values.ndim - 1))


def top_mean(values: torch.Tensor, counts: torch.Tensor, k: int, empty: float) -> torch.Tensor:
    """The mean of each app's `k` highest rows, column by column. `empty` stands in for rows that it lacks."""
    rows = torch.arange(max(k, int(counts.max())), device=counts.device) < counts[:, None]
    padded = values.new_full((*rows.shape, values.shape[1]), empty)
    padded[rows] = values
    return padded.topk(k, dim=1).values.mean(1)
