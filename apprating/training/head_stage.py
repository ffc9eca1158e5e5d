"""The second stage: train the head on cached features, with everything else frozen."""

import dataclasses
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import Trainer, TrainingArguments

from apprating.training.examples import Example
from apprating.training.head_features import HeadFeatures, without_images, without_text
from apprating.training.resuming import train_or_resume
from modeling_apprating.features import RISES, Features, Scores
from modeling_apprating.ladders import step_probabilities, trained_ladders
from modeling_apprating.modeling_apprating import AppRatingModel
from modeling_apprating.schemes import TRAINED_SCHEMES
from modeling_apprating.taxonomy import DESCRIPTORS

UNKNOWN = -1
_PRESENT = {None: UNKNOWN, "none": 0, "mild": 1, "intense": 1, "present": 1}
_INTENSE = {"mild": 0, "intense": 1}


@dataclasses.dataclass
class HeadLoss:
    descriptor_weight: float = 0.5
    intense_weight: float = 0.1
    # A rating's weight is its share of its scheme's labels to the power of minus this.
    balance: float = 0.0
    # How often an app with both inputs is shown without its text, and how often without its images.
    input_dropout: float = 0.1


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
            torch.tensor([[_PRESENT[value] for value in row] for row in declared]),
            torch.tensor([[_INTENSE.get(value or "", UNKNOWN) for value in row] for row in declared]),
        )

    def select(self, rows: torch.Tensor) -> "Labels":
        return Labels(*(values[rows] for values in self))

    def step_weights(self, balance: float) -> torch.Tensor:
        """(schemes, steps), with a mean of one over each scheme's apps."""
        counts = torch.stack([self.step[self.scheme == i].bincount(minlength=RISES + 1) for i in range(len(TRAINED_SCHEMES))])
        # The floor keeps a step with a handful of labels from taking over.
        shares = counts / counts.sum(1, keepdim=True).clamp(min=1)
        weights = shares.clamp(min=0.03) ** -balance
        return weights / (weights * shares).sum(1, keepdim=True).clamp(min=1e-9)


def scores_loss(
    scores: Scores, labels: Labels, step_weights: torch.Tensor, options: HeadLoss, use_minimums: bool
) -> torch.Tensor:
    """The mean over rows of the rating's log loss and the descriptors'."""
    survival, _, _ = trained_ladders(scores, use_minimums)
    total = scores.rise_logits.sum() * 0
    for index, scheme in enumerate(TRAINED_SCHEMES):
        rows = labels.scheme == index
        likelihood = step_probabilities(survival[scheme][rows]).gather(1, labels.step[rows, None])[:, 0]
        total = total - (step_weights[index, labels.step[rows]] * (likelihood + 1e-4).log()).sum()
    for logits, targets, weight in (
        (scores.descriptor_logits, labels.present, options.descriptor_weight),
        (scores.intense_logits, labels.intense, options.intense_weight),
    ):
        known = targets != UNKNOWN
        total = total + weight * binary_cross_entropy_with_logits(logits[known], targets[known].float(), reduction="sum")
    return total / len(labels.step)


class HeadTraining(nn.Module):
    def __init__(self, model: AppRatingModel, step_weights: torch.Tensor, options: HeadLoss) -> None:
        super().__init__()
        self.head = model.head
        self.concepts = model.concepts.requires_grad_(False)
        self.votes = model.config.head == "vote"
        self.step_weights = nn.Buffer(step_weights)
        self.options = options

    def forward(self, features: dict[str, torch.Tensor], labels: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        batch, targets = Features(**features), Labels(**labels)
        if self.votes:
            targets = targets.select(torch.repeat_interleave(batch.pair_counts))
        outputs = self.head(batch, self.concepts)
        losses = [scores_loss(scores, targets, self.step_weights, self.options, not self.votes) for scores in outputs]
        return {"loss": torch.stack(losses).mean()}


def train_head(
    model: AppRatingModel, examples: Sequence[Example], features: HeadFeatures, args: TrainingArguments, options: HeadLoss
) -> None:
    both = [index for index, example in enumerate(examples) if example.images and example.listing["description"]]
    with args.main_process_first():
        whole = features(examples)
        parts = [features(drop([examples[index] for index in both])) for drop in (without_text, without_images)]
    partial = dict(zip(both, zip(*parts, strict=True), strict=True))
    labels = Labels.of(examples)

    def collate(rows: list[int]) -> dict[str, Any]:
        dropped = {row for row in rows if row in partial and random.random() < 2 * options.input_dropout}
        batch = Features.concatenate([random.choice(partial[row]) if row in dropped else whole[row] for row in rows])
        return {"features": vars(batch), "labels": labels.select(torch.tensor(rows))._asdict()}

    module = HeadTraining(model, labels.step_weights(options.balance), options)
    args = dataclasses.replace(args, remove_unused_columns=False, dataloader_drop_last=len(examples) > args.train_batch_size)
    train_or_resume(Trainer(module, args, collate, list(range(len(examples)))))
