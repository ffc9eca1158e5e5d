"""From the heads' logits to a probability for every step of every ladder."""

import functools

import torch
from torch import nn

from .features import Scores
from .minimums import RULES
from .schemes import SCHEMES, TRAINED_SCHEMES
from .taxonomy import DESCRIPTORS, FEATURES

__all__ = ["derive_ladders", "step_probabilities", "trained_ladders"]

CONTENT = (*DESCRIPTORS, *FEATURES)
# Crawls from the Americas hold hardly any casino apps, so the usual step stands in for labels.
UNSEEN_IN_ESRB = ("simulated_gambling", "gambling")


def at_least(rise_logits: torch.Tensor, scheme: str) -> torch.Tensor:
    """P(step >= k) for k from 1. Each logit is the chance of rising once more, which makes the output ordinal."""
    rises = len(SCHEMES[scheme].labels) - 1
    return rise_logits[:, TRAINED_SCHEMES.index(scheme), :rises].sigmoid().cumprod(-1)


def step_probabilities(survival: torch.Tensor) -> torch.Tensor:
    return nn.functional.pad(survival, (1, 0), value=1) - nn.functional.pad(survival, (0, 1))


@functools.cache
def _forces(scheme: str) -> list[list[list[bool]]]:
    """[severity][content][k - 1]: does this content force step k or above?"""
    trained = scheme in TRAINED_SCHEMES
    table: list[list[list[bool]]] = [[], []]
    for key in CONTENT:
        rule = RULES[scheme].get(key)
        steps = (0, 0) if rule is None else (rule.mild, rule.intense)
        # A trained ladder has learnt what is usual from its labels, which include apps older than any dated rule.
        if rule is not None and trained and rule.floor is not None:
            steps = (rule.floor, rule.floor)
        elif rule is not None and trained and not rule.official and key not in UNSEEN_IN_ESRB:
            steps = (0, 0)
        for rows, step in zip(table, steps, strict=True):
            rows.append([step >= k for k in range(1, len(SCHEMES[scheme].labels))])
    return table


def with_minimums(survival: torch.Tensor, scheme: str, present: torch.Tensor, intense: torch.Tensor) -> torch.Tensor:
    """A step is at least as likely as the likeliest content that forces it. Differentiable in all three inputs.

    `present` and `intense` are (apps, content), with the descriptors first and then, optionally, the features.
    """
    forces = torch.tensor(_forces(scheme), device=survival.device)[:, : present.shape[1]]
    chances = torch.stack([present, intense], 1)[..., None] * forces  # (apps, 2, content, steps - 1)
    return torch.maximum(survival, chances.amax((1, 2)))


def trained_ladders(scores: Scores, use_minimums: bool) -> tuple[dict[str, torch.Tensor], torch.Tensor, torch.Tensor]:
    """P(step >= k) in each trained scheme; P(present) for each descriptor; and P(present and intense)."""
    present = scores.descriptor_logits.sigmoid()
    intense = present * scores.intense_logits.sigmoid()
    survival = {scheme: at_least(scores.rise_logits, scheme) for scheme in TRAINED_SCHEMES}
    if use_minimums:
        survival = {scheme: with_minimums(values, scheme, present, intense) for scheme, values in survival.items()}
        # PEGI's labels are nearly all health and casino apps. Alone, they would call a zombie shooter PEGI 3.
        survival["pegi"] = torch.maximum(survival["pegi"], _as_bands(survival["esrb"]))
    return survival, present, intense


def _as_bands(survival: torch.Tensor) -> torch.Tensor:
    """Another ladder's steps by age band. Its top step is reached through its own rules alone."""
    return nn.functional.pad(survival[:, :3], (0, 1))


def derive_ladders(
    survival: dict[str, torch.Tensor], present: torch.Tensor, intense: torch.Tensor
) -> dict[str, torch.Tensor]:
    """Add the untrained ladders: the age band of a trained one, raised by the scheme's own rules."""
    ladders = dict(survival)
    for name, scheme in SCHEMES.items():
        if scheme.derived_from is not None:
            ladders[name] = with_minimums(_as_bands(survival[scheme.derived_from]), name, present, intense)
    return {name: ladders[name] for name in SCHEMES}
