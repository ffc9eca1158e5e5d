"""Detectors on a whole listing's mean sentence. They see what no one sentence says, such as a war game for adults."""

import torch
from torch import nn
from torch.nn.functional import dropout

from .features import first_rows, pool

__all__ = ["TopicDetectors"]

THRESHOLD = 1.5
INPUT_DROPOUT = 0.3
# A listing says what the app is first. The sentence at this position weighs half as much as the opening one.
HALF_WEIGHT_POSITION = 6


class TopicDetectors(nn.Module):
    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.directions = nn.Linear(text_width, width, bias=False)

    def forward(self, sentences: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
        """(apps, width)"""
        summary = pool(_summary_parts(sentences, counts), counts, "sum")
        return (self.directions(dropout(summary, INPUT_DROPOUT, self.training)) - THRESHOLD).relu()

    def by_sentence(self, sentences: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
        """Each app's output, shared out among its sentences: (sentences, width)."""
        pushes = self.directions(_summary_parts(sentences, counts))
        passed = 1 - THRESHOLD / pool(pushes, counts, "sum").clamp(min=THRESHOLD)
        return pushes * passed.repeat_interleave(counts, 0)


def _summary_parts(sentences: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
    """The sentences, weighted so that each app's add up to a vector with a mean square of one."""
    positions = torch.arange(len(sentences), device=counts.device) - first_rows(counts).repeat_interleave(counts)
    weighted = sentences / (1 + positions[:, None] / HALF_WEIGHT_POSITION)
    sizes = pool(weighted, counts, "sum").square().mean(1, keepdim=True).sqrt().clamp(min=1e-6)
    return weighted / sizes.repeat_interleave(counts, 0)
