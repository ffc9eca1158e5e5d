"""The second stage: train the head on cached features, with everything else frozen."""

import dataclasses
import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from transformers import Trainer, TrainingArguments

from apprating.training.examples import Example
from apprating.training.head_features import HeadFeatures, without_images, without_text
from apprating.training.head_loss import scores_loss
from apprating.training.labels import Labels
from apprating.training.resuming import train_or_resume
from modeling_apprating.evidence_head import EvidenceHead
from modeling_apprating.features import Features
from modeling_apprating.modeling_apprating import AppRatingModel

BIAS_LEARNING_RATE = 0.02


@dataclasses.dataclass
class HeadOptions:
    descriptor_weight: float = 0.5
    intense_weight: float = 0.1
    # A rating's weight is its share of its scheme's labels to the power of minus this.
    balance: float = 0.0
    # How often an app with both inputs is shown without its text, and how often without its images.
    input_dropout: float = 0.1
    # Doubt an empty descriptor list above the lowest rating, and infer the descriptors that the lowest rules out.
    clean_labels: bool = True
    # The rest are for the evidence head alone.
    sentence_dropout: float = 0.4
    # How often an app is shown with no n-grams, as one in an unseen language is.
    ngram_dropout: float = 0.15
    ngram_learning_rate: float = 0.2
    ngram_l2: float = 5e-6
    image_l2: float = 4e-3


class HeadTraining(nn.Module):
    def __init__(self, model: AppRatingModel, step_weights: torch.Tensor, options: HeadOptions) -> None:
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
        scores = self.head(batch, self.concepts)
        # Through the minimums, a rating also trains the descriptors. Through them alone, it would train nothing else.
        routes = (False,) if self.votes else (False, True)
        weights = (self.options.descriptor_weight, self.options.intense_weight)
        losses = [scores_loss(scores, targets, self.step_weights, minimums, *weights) for minimums in routes]
        return {"loss": torch.stack(losses).mean()}


def _thinned(batch: Features, options: HeadOptions) -> Features:
    """Each app loses its own share of its sentences, so that the head also meets short listings."""
    apps, spread = len(batch.sentence_counts), min(options.sentence_dropout, 1 - options.sentence_dropout)
    shares = 1 - options.sentence_dropout + spread * (2 * torch.rand(apps) - 1)
    batch = batch.keep_sentences(
        torch.rand(len(batch.sentence_embeds)) < shares.repeat_interleave(batch.sentence_counts)
    )
    # The root brings what is left back to about a unit vector.
    scales = (torch.rand(apps) >= options.ngram_dropout) / shares.sqrt()
    batch.ngram_weights *= scales.repeat_interleave(batch.sentence_counts)[batch.ngram_sentences]
    return batch


def _optimizer(head: nn.Module, args: TrainingArguments, options: HeadOptions) -> torch.optim.Optimizer:
    # A large epsilon keeps Adam from giving a rare n-gram as large a step as a common one.
    own = {
        "ngrams": {"lr": options.ngram_learning_rate, "eps": 1e-3, "weight_decay": options.ngram_l2},
        "image_probe.weight": {"weight_decay": options.image_l2},
        "bias": {"lr": BIAS_LEARNING_RATE},
    }
    shared = {"weight_decay": args.weight_decay, "decoupled_weight_decay": True}
    groups = [{"params": [value], **own.get(name, shared)} for name, value in head.named_parameters()]
    return torch.optim.Adam(groups, args.learning_rate, fused=True)


def train_head(
    model: AppRatingModel,
    examples: Sequence[Example],
    features: HeadFeatures,
    args: TrainingArguments,
    options: HeadOptions,
) -> None:
    both = [index for index, example in enumerate(examples) if example.images and example.listing["description"]]
    with args.main_process_first():
        whole = features(examples)
        parts = [features(drop([examples[index] for index in both])) for drop in (without_text, without_images)]
    partial = dict(zip(both, zip(*parts, strict=True), strict=True))
    labels = Labels.of(examples).cleaned() if options.clean_labels else Labels.of(examples)
    if isinstance(model.head, EvidenceHead):
        model.head.fit_scales(whole)

    def view(row: int) -> Features:
        if row in partial and random.random() < 2 * options.input_dropout:
            return random.choice(partial[row])
        return whole[row]

    def collate(rows: list[int]) -> dict[str, Any]:
        batch = Features.concatenate(list(map(view, rows)))
        batch = _thinned(batch, options) if isinstance(model.head, EvidenceHead) else batch
        return {"features": vars(batch), "labels": labels.select(torch.tensor(rows))._asdict()}

    module = HeadTraining(model, labels.step_weights(options.balance), options)
    args = dataclasses.replace(
        args, remove_unused_columns=False, dataloader_drop_last=len(examples) > args.train_batch_size
    )
    train_or_resume(
        Trainer(
            module, args, collate, list(range(len(examples))), optimizers=(_optimizer(model.head, args, options), None)
        )
    )
