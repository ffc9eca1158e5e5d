"""The paper's second stage: an MLP on each image-text pair, and a vote over an app's pairs."""

import torch
from torch import nn

from .configuration_apprating import AppRatingConfig
from .features import OUTPUTS, Features, Scores, pool

__all__ = ["VoteHead", "vote"]


class VoteHead(nn.Module):
    def __init__(self, config: AppRatingConfig) -> None:
        super().__init__()
        self.sides = {"both": [0, 1], "image": [0], "text": [1]}[config.vote_inputs]
        width = len(self.sides) * config.projection_width
        self.mlp = nn.Sequential(
            # Contrastive embeddings crowd into a narrow cone, which an MLP is slow to learn from.
            nn.BatchNorm1d(width),
            nn.Linear(width, config.head_width),
            nn.GELU(),
            nn.Dropout(config.head_dropout),
            nn.Linear(config.head_width, OUTPUTS),
        )

    def forward(self, features: Features, concepts: nn.Module) -> Scores:
        return self.score_pairs(features.pair_embeds)

    def score_pairs(self, pair_embeds: torch.Tensor) -> Scores:
        return Scores.from_outputs(self.mlp(pair_embeds[:, self.sides].flatten(1)))


def vote(probabilities: torch.Tensor, pair_counts: torch.Tensor) -> torch.Tensor:
    """The step that most of an app's pairs choose. A tie goes to the stricter one."""
    steps = probabilities.shape[1]
    ballots = nn.functional.one_hot(probabilities.argmax(1), steps)
    return steps - 1 - pool(ballots, pair_counts, "sum").flip(1).argmax(1)
