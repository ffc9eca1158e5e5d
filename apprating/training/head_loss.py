"""The loss that trains a head, and that calibrates it."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from apprating.training.labels import APPLE, UNKNOWN, Labels
from modeling_apprating.features import Scores
from modeling_apprating.ladders import step_probabilities, trained_ladders
from modeling_apprating.schemes import TRAINED_SCHEMES
from modeling_apprating.taxonomy import DESCRIPTORS


def scores_loss(
    scores: Scores,
    labels: Labels,
    step_weights: torch.Tensor,
    use_minimums: bool,
    descriptor_weight: float = 1,
    intense_weight: float = 1,
) -> torch.Tensor:
    """The mean over rows of the rating's log loss and the descriptors'."""
    survival, _, _ = trained_ladders(scores, use_minimums)
    total = scores.rise_logits.sum() * 0
    for index, scheme in enumerate(TRAINED_SCHEMES):
        rows = labels.scheme == index
        likelihood = step_probabilities(survival[scheme][rows]).gather(1, labels.step[rows, None])[:, 0]
        total = total - (step_weights[index, labels.step[rows]] * (likelihood + 1e-4).log()).sum()
    # Apple's labels have hardly any real gambling, so for that the other schemes' labels count as they are.
    shifted = (labels.scheme > APPLE)[:, None] & labels.scheme.new_tensor(
        [key != "gambling" for key in DESCRIPTORS]
    ).bool()
    present = scores.descriptor_logits + scores.other_scheme_shifts * shifted
    for logits, targets, weight in (
        (present, labels.present, descriptor_weight),
        (scores.intense_logits, labels.intense, intense_weight),
    ):
        known = targets != UNKNOWN
        total = total + weight * binary_cross_entropy_with_logits(
            logits[known], targets[known].float(), reduction="sum"
        )
    return total / len(labels.step)
