"""Scores each sentence and image against the examples in `concepts`, with no store's labels involved."""

import torch
from torch import nn

from .concepts import IMAGE_CONCEPTS, TEXT_CONCEPTS
from .configuration_apprating import AppRatingConfig
from .features import Features, top_mean
from .taxonomy import TRAITS

__all__ = ["ConceptScorer"]

UNRELATED = -6.0


class ConceptScorer(nn.Module):
    """Fitted once before the head is trained, by `apprating.training.concept_fitting`."""

    def __init__(self, config: AppRatingConfig) -> None:
        super().__init__()
        self.text = nn.Linear(config.text_width, len(TEXT_CONCEPTS))
        self.image = nn.Linear(config.vision["hidden_size"], len(IMAGE_CONCEPTS))

    def traits(self, features: Features) -> torch.Tensor:
        """The probability of each of `TRAITS`: (apps, traits)."""
        columns = [list(TEXT_CONCEPTS).index(trait) for trait in TRAITS]
        scores = self.text(features.sentence_embeds)[:, columns]
        # One sentence is often a passing remark, so the second strongest has a quarter of the say.
        logits = torch.stack([top_mean(scores, features.sentence_counts, k, UNRELATED) for k in (1, 2)]).mean(0)
        childlike = self.image(features.image_embeds)[:, list(IMAGE_CONCEPTS).index("child_appeal"), None]
        # Image scores are in standard deviations above the training images' mean.
        looks = top_mean(childlike, features.image_counts, 1, UNRELATED) * 2 - 5
        return torch.cat([logits[:, :-1], torch.maximum(logits[:, -1:], looks)], 1).sigmoid()
