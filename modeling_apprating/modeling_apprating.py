"""The rater: frozen backbones, the first stage's encoder, and a head."""

import dataclasses
from collections.abc import Sequence

import torch
from torch import nn
from transformers.utils import ModelOutput

from .base import AppRatingPreTrainedModel
from .concept_scorer import ConceptScorer
from .configuration_apprating import AppRatingConfig
from .evidence_head import EvidenceHead
from .features import RISES, Features, Scores, pool
from .ladders import derive_ladders, step_probabilities, trained_ladders
from .ngrams import WORD_KEYS
from .schemes import TRAINED_SCHEMES
from .taxonomy import DESCRIPTORS, FEATURES
from .vocabulary import NgramVocabulary
from .vote_head import VoteHead, vote

__all__ = ["AppRatingModel", "AppRatingOutput", "Calibrator"]


@dataclasses.dataclass
class AppRatingOutput(ModelOutput):
    logits: torch.Tensor | None = None  # (apps, 4): log-probabilities on Apple's ladder
    rating_probabilities: dict[str, torch.Tensor] | None = None  # for each scheme, (apps, steps)
    predicted_steps: dict[str, torch.Tensor] | None = None
    descriptor_probabilities: torch.Tensor | None = None  # (apps, 12)
    intense_probabilities: torch.Tensor | None = None  # (apps, 12): given that the descriptor is present
    trait_probabilities: torch.Tensor | None = None  # (apps, 4): loot boxes, dating, social media, child appeal
    # For each app, (items, 13): how much each item adds to each descriptor, and last to the rating.
    sentence_weights: tuple[torch.Tensor, ...] | None = None
    image_weights: tuple[torch.Tensor, ...] | None = None
    known_words: torch.Tensor | None = None  # (apps,): the share of its words that were seen in training
    voted: bool | None = None


class Calibrator(nn.Module):
    """A scale and a shift for the head's logits, fitted on `validation`."""

    def __init__(self) -> None:
        super().__init__()
        self.rise_scale = nn.Parameter(torch.ones(len(TRAINED_SCHEMES), 1))
        self.rise_shift = nn.Parameter(torch.zeros(len(TRAINED_SCHEMES), RISES))
        self.content_scale = nn.Parameter(torch.ones(2))
        self.content_shift = nn.Parameter(torch.zeros(2, len(DESCRIPTORS)))
        # Ratings have many more labels than descriptors, so a higher rating makes each descriptor likelier.
        self.rating_pull = nn.Parameter(torch.zeros(()))

    def forward(self, scores: Scores) -> Scores:
        present, intense = (scores[1 + i] * self.content_scale[i] + self.content_shift[i] for i in range(2))
        present = present + self.rating_pull * scores.evidence_logits[:, -1:]
        rises = scores.rise_logits * self.rise_scale + self.rise_shift
        return Scores(rises, present, intense, scores.other_scheme_shifts)


class AppRatingModel(AppRatingPreTrainedModel):
    """Predicts ratings and descriptors from the processor's output. Any app may lack text or images.

    ```python
    model = AutoModel.from_pretrained(folder, trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(folder, trust_remote_code=True)
    model(**processor({"description": "Spin the slots and win big."})).rating_probabilities["apple"]
    ```
    """

    def __init__(self, config: AppRatingConfig) -> None:
        super().__init__(config)
        self.vocabulary = NgramVocabulary(config.ngram_vocabulary)
        self.concepts = ConceptScorer(config)
        self.head = VoteHead(config) if config.head == "vote" else EvidenceHead(config, self.concepts)
        self.calibrator = Calibrator()
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        sentence_lengths: torch.Tensor,
        sentence_counts: torch.Tensor,
        ngram_keys: torch.Tensor,
        ngram_sentences: torch.Tensor,
        pixel_values: torch.Tensor,
        image_counts: torch.Tensor,
    ) -> AppRatingOutput:
        tokens = self.backbones.encode_tokens(input_ids, attention_mask)
        features = self.get_features(
            tokens,
            sentence_lengths,
            sentence_counts,
            ngram_keys,
            ngram_sentences,
            self._trunk(pixel_values),
            image_counts,
        )
        output = self.predict(features, tokens.split(sentence_lengths.tolist()))
        is_word = ngram_keys < WORD_KEYS
        apps = torch.repeat_interleave(sentence_counts)[ngram_sentences[is_word]]
        unknown = 1 - self.vocabulary.lookup(ngram_keys[is_word])[1].float()
        output.known_words = 1 - pool(unknown, torch.bincount(apps, minlength=len(sentence_counts)), "mean")
        return output

    def get_features(
        self,
        tokens: torch.Tensor,
        sentence_lengths: torch.Tensor,
        sentence_counts: torch.Tensor,
        ngram_keys: torch.Tensor,
        ngram_sentences: torch.Tensor,
        images: torch.Tensor | None,
        image_counts: torch.Tensor,
    ) -> Features:
        """From the backbones' token states, which training reads from a cache, to the head's input."""
        sentence_embeds = nn.functional.normalize(pool(tokens.to(self.dtype), sentence_lengths, "mean"), dim=-1)
        patches, image_embeds = self.get_image_features(images)
        texts = tokens.split(pool(sentence_lengths, sentence_counts, "sum").tolist())
        ids, weights, sentences = self.vocabulary(ngram_keys, ngram_sentences, sentence_counts)
        return Features(
            sentence_embeds,
            sentence_counts,
            ids,
            weights,
            sentences,
            image_embeds,
            image_counts,
            self.encoder.fuse_apps(patches, texts, image_counts),
        )

    def get_image_features(self, images: torch.Tensor | None) -> tuple[torch.Tensor | None, torch.Tensor]:
        """Each image's patches, q_i, and one unit vector for it."""
        if images is None:
            return None, self.concepts.image.weight[:0].detach()
        # The top blocks run in the backbones' precision, since they are the same kind of layer.
        with torch.autocast(self.device.type, self.backbones.dtype, enabled=self.backbones.dtype != torch.float32):
            content, style = self.encoder.encode_content(images), self.encoder.encode_style(images)
        embeds = nn.functional.normalize(self.backbones.pool_images(content).to(self.dtype), dim=-1)
        return self.encoder.combine(content, style), embeds

    def predict(self, features: Features, sentence_tokens: Sequence[torch.Tensor]) -> AppRatingOutput:
        voted = isinstance(self.head, VoteHead)
        scores = self.calibrator(self.head(features, self.concepts))
        rows = features.pair_counts if voted else torch.ones_like(features.image_counts)
        traits = self.concepts.traits(features).float()
        survival, present, intense = trained_ladders(scores, use_minimums=not voted)
        extra = traits[:, : len(FEATURES)].repeat_interleave(rows, 0)
        survival = derive_ladders(survival, torch.cat([present, extra], 1), torch.cat([intense, extra], 1))
        per_row = {scheme: step_probabilities(values) for scheme, values in survival.items()}
        probabilities = {scheme: pool(values, rows, "mean") for scheme, values in per_row.items()}
        sentence_weights, image_weights = self._weigh_items(features, sentence_tokens)
        return AppRatingOutput(
            logits=probabilities["apple"].clamp(min=1e-9).log(),
            rating_probabilities=probabilities,
            predicted_steps={scheme: vote(values, rows) for scheme, values in per_row.items()},
            # An app has a descriptor if any of its pairs has.
            descriptor_probabilities=pool(present, rows, "amax"),
            intense_probabilities=pool(intense, rows, "amax") / pool(present, rows, "amax").clamp(min=1e-9),
            trait_probabilities=traits,
            sentence_weights=sentence_weights.detach().float().split(features.sentence_counts.tolist()),
            image_weights=image_weights.detach().float().split(features.image_counts.tolist()),
            voted=voted,
        )

    def get_cross_attention(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, pixel_values: torch.Tensor, **_: torch.Tensor
    ) -> torch.Tensor:
        """For one app, how much each patch attends to each token in the first layer: (images, grid, grid, tokens)."""
        patches, _embeds = self.get_image_features(self._trunk(pixel_values))
        tokens = self.backbones.encode_tokens(input_ids, attention_mask)
        _fused, weights = self.encoder.fusion(patches, *self.encoder.pad_tokens([tokens] * len(pixel_values)), True)
        grid = self.config.grid_size
        return weights[:, -grid * grid :, 1:].unflatten(1, (grid, grid))

    def _trunk(self, pixel_values: torch.Tensor) -> torch.Tensor | None:
        if not len(pixel_values):
            return None
        return self.backbones.encode_trunk(pixel_values) if self.config.shares_trunk else pixel_values

    def _weigh_items(
        self, features: Features, sentence_tokens: Sequence[torch.Tensor]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if isinstance(self.head, EvidenceHead):
            return self.head.weigh_items(features, self.concepts)
        # The vote has no parts to add up, so each sentence is scored alone, and each image by its pair.
        no_image = torch.zeros(len(sentence_tokens), dtype=torch.bool, device=self.device)
        has_image = (features.image_counts > 0).repeat_interleave(features.pair_counts)
        pairs = (self.encoder.fuse(None, sentence_tokens, no_image), features.pair_embeds[has_image])
        sentences, images = (self.head.score_pairs(embeds).evidence_logits.sigmoid() for embeds in pairs)
        return sentences, images
