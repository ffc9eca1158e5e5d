"""The default second stage. Its logits are a sum of parts, so each sentence's and image's share can be cited."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.functional import dropout, embedding_bag, softplus

from .concept_scorer import ConceptScorer
from .configuration_apprating import AppRatingConfig
from .features import OUTPUTS, RISE_OUTPUTS, Features, Scores, first_rows, pool, top_mean
from .taxonomy import DESCRIPTORS
from .topics import TopicDetectors

__all__ = ["EvidenceHead"]

# A detector fires only well above the mean, so that it responds to few sentences.
DETECTOR_THRESHOLD = 1.2
CONCEPT_SENTENCES = 4
# How nearly an app's images pool to their maximum rather than their mean.
IMAGE_SHARPNESS = 2.0
# Each part's scale sets how fast it learns and how hard it is regularised.
TEXT_SCALE = 0.5
TOPIC_SCALE = 0.25
IMAGE_SCALE = 0.25
PAIR_SCALE = 0.1
# Descriptors have far fewer labels than ratings, and would otherwise be shrunk to nothing.
NGRAM_DESCRIPTOR_SCALE = 3.0


class Standardize(nn.Module):
    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(shape))
        self.spread = nn.Buffer(torch.ones(()))

    def fit(self, rows: torch.Tensor) -> None:
        if len(rows) > 1:
            self.mean.copy_(rows.mean(0))
            self.spread.copy_(rows.var(0).mean().sqrt().clamp(min=1e-3))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return (rows - self.mean) / self.spread


def _readout(width: int) -> nn.Linear:
    layer = nn.Linear(width, OUTPUTS, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class EvidenceHead(nn.Module):
    """Adds up n-grams, sentence and topic detectors, concept scores, a probe on each image, and the fused pairs."""

    def __init__(self, config: AppRatingConfig, concepts: ConceptScorer) -> None:
        super().__init__()
        self.dropout = config.head_dropout
        self.concept_weight = config.concept_weight
        self.use_pairs = config.head_uses_fusion
        self.sentence_scale = Standardize(config.text_width)
        self.image_scale = Standardize(config.vision["hidden_size"])
        self.pair_scale = Standardize(2, config.projection_width)
        self.ngrams = nn.Parameter(torch.zeros(config.ngram_vocabulary, OUTPUTS))
        self.detectors = nn.Linear(config.text_width, config.head_width)
        self.strongest_sentences = _readout(config.head_width + concepts.text.out_features)
        self.average_sentence = _readout(config.head_width)
        self.repeated_concepts = _readout(concepts.text.out_features)
        self.topics = TopicDetectors(config.text_width, config.topic_width) if config.topic_width else None
        self.topic_outputs = _readout(config.topic_width) if config.topic_width else None
        self.image_probe = _readout(config.vision["hidden_size"])
        self.strongest_images = _readout(concepts.image.out_features)
        self.pairs = _readout(2 * config.projection_width)
        self.bias = nn.Parameter(Scores.starting_outputs())

    def fit_scales(self, apps: Sequence[Features]) -> None:
        self.sentence_scale.fit(torch.cat([app.sentence_embeds for app in apps]))
        self.image_scale.fit(torch.cat([app.image_embeds for app in apps]))
        pairs = torch.cat([app.pair_embeds for app in apps])
        self.pair_scale.fit(pairs[pairs.any(2).all(1)])

    def forward(self, features: Features, concepts: ConceptScorer) -> Scores:
        sentences, images = features.sentence_counts, features.image_counts
        detected, text_concepts = self._read_sentences(features, concepts)
        # Pooling by maximum lets one sentence about betting outweigh nine harmless ones.
        peak_concepts = pool(text_concepts, sentences, "amax")
        repeated_concepts = top_mean(text_concepts, sentences, CONCEPT_SENTENCES, 0)
        strongest = torch.cat([self._drop(pool(detected, sentences, "amax")) / 2, peak_concepts], 1)
        text = (
            pool(self._ngram_outputs(features), sentences, "sum")
            + self.strongest_sentences(strongest)
            + self.average_sentence(self._drop(pool(detected, sentences, "mean")))
            + self.repeated_concepts(repeated_concepts)
            + self._own_descriptors(peak_concepts + repeated_concepts)
        )
        probed, image_concepts = self._read_images(features, concepts)
        peak = pool(probed, images, "amax").detach()
        spread = pool((IMAGE_SHARPNESS * (probed - peak.repeat_interleave(images, 0))).exp(), images, "mean")
        image = peak + (spread + (images == 0)[:, None]).log() / IMAGE_SHARPNESS
        image = image + self.strongest_images(pool(image_concepts, images, "amax"))
        fused = pool(self._pair_outputs(features), features.pair_counts, "mean")
        return Scores.from_outputs(self.bias + TEXT_SCALE * text + self._topic_outputs(features) + image + fused)

    def weigh_items(self, features: Features, concepts: ConceptScorer) -> tuple[torch.Tensor, torch.Tensor]:
        """What each sentence and each image adds to the evidence logits, taking it as its app's strongest."""
        detected, text_concepts = self._read_sentences(features, concepts)
        counts = features.sentence_counts.repeat_interleave(features.sentence_counts)[:, None]
        sentences = TEXT_SCALE * (
            self._ngram_outputs(features)
            + self.strongest_sentences(torch.cat([detected / 2, text_concepts], 1))
            + self.average_sentence(detected) / counts
            + self.repeated_concepts(text_concepts) / CONCEPT_SENTENCES
            + self._own_descriptors(text_concepts) * (1 + 1 / CONCEPT_SENTENCES)
        ) + self._topic_outputs(features, by_sentence=True)
        probed, image_concepts = self._read_images(features, concepts)
        images = probed + self.strongest_images(image_concepts)
        return Scores.from_outputs(sentences).evidence_logits, Scores.from_outputs(images).evidence_logits

    def _drop(self, values: torch.Tensor) -> torch.Tensor:
        return dropout(values, self.dropout, self.training)

    def _read_sentences(self, features: Features, concepts: ConceptScorer) -> tuple[torch.Tensor, torch.Tensor]:
        detected = (self.detectors(self.sentence_scale(features.sentence_embeds)) - DETECTOR_THRESHOLD).relu()
        return detected, softplus(concepts.text(features.sentence_embeds) + 3)

    def _own_descriptors(self, text_concepts: torch.Tensor) -> torch.Tensor:
        """The first concepts are the descriptors, in order. Rare ones have too few labels to learn that from."""
        own = self.concept_weight * text_concepts[:, : len(DESCRIPTORS)]
        return nn.functional.pad(own, (RISE_OUTPUTS, 2 * len(DESCRIPTORS)))

    def _topic_outputs(self, features: Features, by_sentence: bool = False) -> torch.Tensor | int:
        if self.topics is None or self.topic_outputs is None:
            return 0
        detect = self.topics.by_sentence if by_sentence else self.topics
        detected = detect(self.sentence_scale(features.sentence_embeds), features.sentence_counts)
        return TOPIC_SCALE * self.topic_outputs(self._drop(detected))

    def _read_images(self, features: Features, concepts: ConceptScorer) -> tuple[torch.Tensor, torch.Tensor]:
        probed = IMAGE_SCALE * self.image_probe(self._drop(self.image_scale(features.image_embeds)))
        return probed, softplus(2 * concepts.image(features.image_embeds) - 1)

    def _ngram_outputs(self, features: Features) -> torch.Tensor:
        """(sentences, outputs)"""
        order = features.ngram_sentences.argsort(stable=True)
        counts = features.ngram_sentences.bincount(minlength=len(features.sentence_embeds))
        if not len(counts):
            return self.ngrams[:0]
        weights = features.ngram_weights[order].to(self.ngrams.dtype)
        bags = embedding_bag(
            features.ngram_ids[order], self.ngrams, first_rows(counts), mode="sum", per_sample_weights=weights
        )
        return torch.cat([bags[:, :RISE_OUTPUTS], bags[:, RISE_OUTPUTS:] * NGRAM_DESCRIPTOR_SCALE], 1)

    def _pair_outputs(self, features: Features) -> torch.Tensor:
        # A missing side is zero, and stays so.
        present = features.pair_embeds.any(2, keepdim=True) * self.use_pairs
        return PAIR_SCALE * self.pairs(self._drop((self.pair_scale(features.pair_embeds) * present).flatten(1)))
