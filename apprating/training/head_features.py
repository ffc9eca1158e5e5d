"""The head's input for each example, from the finished first stage. Cached."""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Any

import torch

from apprating.training.backbone_features import BackboneFeatures, by_file
from apprating.training.cache import cached_map
from apprating.training.examples import Example, digest
from modeling_apprating.features import Features
from modeling_apprating.modeling_apprating import AppRatingModel
from modeling_apprating.sentences import canonical_text


def without_text(examples: Sequence[Example]) -> list[Example]:
    """The examples that have images, with nothing else."""
    return [dataclasses.replace(example, sentences=[]) for example in examples if example.images]


def without_images(examples: Sequence[Example]) -> list[Example]:
    return [dataclasses.replace(example, images=[]) for example in examples if example.listing["description"]]


def ngrams_of(features: BackboneFeatures, apps: Sequence[Sequence[str]]) -> dict[str, torch.Tensor]:
    return features.processor.encode_ngrams([[canonical_text(sentence) for sentence in app] for app in apps])


class HeadFeatures:
    """Gives features for `examples`, or for copies of them that lack their text or their images."""

    def __init__(self, model: AppRatingModel, backbone: BackboneFeatures, examples: Sequence[Example]) -> None:
        self.model = model
        self.backbone = backbone
        keys = [id(example.listing) for example in examples]
        self.texts = dict(zip(keys, backbone.cached_text(examples), strict=True))
        self.trunks = (
            dict(zip(keys, backbone.cached_images(examples), strict=True)) if model.config.shares_trunk else {}
        )

    def __call__(self, examples: Sequence[Example]) -> list[Features]:
        weights = hashlib.sha256()
        for value in (*self.model.encoder.state_dict().values(), *self.model.vocabulary.state_dict().values()):
            weights.update(value.cpu().numpy().tobytes())
        config = self.model.config
        backbones = [config.vision_backbone, config.vision_revision, config.text_backbone, config.text_revision]
        settings = {"backbone": "the first stage", "weights": weights.hexdigest(), "backbones": backbones}

        def encode(group: list[Example]) -> list[list[torch.Tensor]]:
            keys = [digest(example) for example in group]
            by_key = dict(zip(keys, group, strict=True))
            return cached_map(lambda shard: self._compute([by_key[key] for key in shard]), keys, settings, 64)

        return [Features(*fields) for fields in by_file(examples, encode)]

    def sentence_tokens(self, example: Example) -> Sequence[torch.Tensor]:
        states, lengths = self._text(example)
        return states.split(lengths.tolist()) if len(lengths) else []

    def _text(self, example: Example) -> tuple[torch.Tensor, torch.Tensor]:
        states, lengths = self.texts[id(example.listing)]
        return (states, lengths) if example.sentences else (states[:0], lengths[:0])

    def _images(self, examples: list[Example]) -> torch.Tensor | None:
        shown = [example for example in examples if example.images]
        if not shown:
            return None
        if self.trunks:
            return torch.stack([image for example in shown for image in self.trunks[id(example.listing)]])
        return self.backbone.encode_images([image for example in shown for image in example.images], crop=False)

    def _compute(self, examples: list[Example]) -> list[list[torch.Tensor]]:
        states, lengths = zip(*map(self._text, examples), strict=True)
        sentences = [example.sentences[: len(app)] for example, app in zip(examples, lengths, strict=True)]
        inputs: tuple[Any, ...] = (
            torch.cat(states),
            torch.cat(lengths),
            torch.tensor([len(app) for app in lengths]),
            *ngrams_of(self.backbone, sentences).values(),
            self._images(examples),
            torch.tensor([len(example.images) for example in examples]),
        )
        inputs = tuple(x if x is None else x.to(self.model.device) for x in inputs)
        features = self.model.get_features(*inputs)
        return [list(vars(app).values()) for app in features.to(torch.device("cpu")).split()]
