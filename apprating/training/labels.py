"""Declared ratings and descriptors, as tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from apprating.training.examples import Example
from modeling_apprating.declaration import is_present
from modeling_apprating.features import RISES
from modeling_apprating.minimums import RULES
from modeling_apprating.schemes import TRAINED_SCHEMES
from modeling_apprating.taxonomy import DESCRIPTORS

UNKNOWN = -1
APPLE = TRAINED_SCHEMES.index("apple")
_INTENSE = {"mild": 0, "intense": 1}


class Labels(NamedTuple):
    """`UNKNOWN` counts in no loss."""

    scheme: torch.Tensor  # (apps,): the index in TRAINED_SCHEMES
    step: torch.Tensor  # (apps,)
    present: torch.Tensor  # (apps, 12)
    intense: torch.Tensor  # (apps, 12)

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Labels":
        targets = [example.target for example in examples]
        declared = [[example.declaration.descriptors[key] for key in DESCRIPTORS] for example in examples]
        return cls(
            torch.tensor([TRAINED_SCHEMES.index(target.scheme) if target else UNKNOWN for target in targets]),
            torch.tensor([target.step if target else 0 for target in targets]),
            torch.tensor([[UNKNOWN if value is None else int(is_present(value)) for value in row] for row in declared]),
            torch.tensor([[_INTENSE.get(value or "", UNKNOWN) for value in row] for row in declared]),
        )

    def select(self, rows: torch.Tensor) -> "Labels":
        return Labels(*(values[rows] for values in self))

    def cleaned(self) -> "Labels":
        present = self.present.clone()
        # Developers can raise a rating without naming a reason, and some crawls drop the list.
        present[(self.step > 0) & ~(present == 1).any(1)] = UNKNOWN
        lowest = (self.scheme == APPLE) & (self.step == 0)
        ruled_out = torch.tensor([RULES["apple"][key].mild > 0 for key in DESCRIPTORS])
        present[lowest[:, None] & ruled_out & (present == UNKNOWN)] = 0
        return self._replace(present=present)

    def step_weights(self, balance: float) -> torch.Tensor:
        """(schemes, steps), with a mean of one over each scheme's apps."""
        counts = torch.stack(
            [self.step[self.scheme == i].bincount(minlength=RISES + 1) for i in range(len(TRAINED_SCHEMES))]
        )
        # The floor keeps a step with a handful of labels from taking over.
        shares = counts / counts.sum(1, keepdim=True).clamp(min=1)
        weights = shares.clamp(min=0.03) ** -balance
        return weights / (weights * shares).sum(1, keepdim=True).clamp(min=1e-9)
