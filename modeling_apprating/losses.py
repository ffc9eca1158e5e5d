"""Contrastive losses between images and texts.

Each takes `logits`, the scaled similarities (images, texts); `positive`, true where both have the same rating;
and `paired`, true where both come from the same pair.
"""

import torch
from torch.nn.functional import logsigmoid

__all__ = ["CONTRASTIVE_LOSSES", "sigmoid_loss", "symmetric_cross_entropy_loss", "unicl_loss"]


def sigmoid_loss(logits: torch.Tensor, positive: torch.Tensor, paired: torch.Tensor) -> torch.Tensor:
    """The paper's: the mean over positives, plus the sum over negatives divided by the batch size."""
    positives = -logsigmoid(logits[positive]).sum() / positive.sum().clamp(min=1)
    return positives - logsigmoid(-logits[~positive]).sum() / max(*logits.shape, 1)


def unicl_loss(logits: torch.Tensor, positive: torch.Tensor, paired: torch.Tensor) -> torch.Tensor:
    """A softmax in each direction, whose target is spread over all of the same rating (Yang et al., 2022)."""
    total = logits.sum() * 0
    for dim in (0, 1):
        counts = positive.sum(dim)
        losses = -(logits.log_softmax(dim) * positive).sum(dim) / counts.clamp(min=1)
        total = total + losses.sum() / (counts > 0).sum().clamp(min=1)
    return total / 2


def symmetric_cross_entropy_loss(logits: torch.Tensor, positive: torch.Tensor, paired: torch.Tensor) -> torch.Tensor:
    """CLIP's: an image's only positive is its own text."""
    return unicl_loss(logits, paired, paired)


CONTRASTIVE_LOSSES = {
    "sigmoid": sigmoid_loss,
    "unicl": unicl_loss,
    "symmetric_cross_entropy": symmetric_cross_entropy_loss,
}
