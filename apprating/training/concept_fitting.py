"""Fits the model's concept scorer to the written examples. The stores' labels play no part."""

import torch
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from apprating.sentence_scores import embed_sentences
from apprating.training.cache import cached_map
from modeling_apprating.backbones import quiet_loading
from modeling_apprating.concepts import HARMLESS_SENTENCES, IMAGE_CONCEPTS, NEUTRAL_CAPTIONS, TEXT_CONCEPTS
from modeling_apprating.configuration_apprating import AppRatingConfig
from modeling_apprating.modeling_apprating import AppRatingModel
from modeling_apprating.processing_apprating import AppRatingProcessor

BACKGROUND_SENTENCES = 8000
# Against one background sentence. A few of those do show each concept, so the examples must outweigh them.
EXAMPLE_WEIGHT = 10
REGULARIZATION = 3.0


@torch.no_grad()
def fit_text_concepts(model: AppRatingModel, processor: AppRatingProcessor, sentence_embeds: torch.Tensor) -> None:
    """For each concept, a logistic regression of its examples against ordinary sentences from `train`."""
    background = sentence_embeds[:: max(1, len(sentence_embeds) // BACKGROUND_SENTENCES)].float()
    # Some backbones crowd all sentences into a narrow cone, which would make the penalty far stronger.
    centre, spread = background.mean(0), background.var(0, correction=0).sum().sqrt().clamp(min=1e-3)
    harmless = embed_sentences(model, processor, HARMLESS_SENTENCES).cpu()
    for row, examples in enumerate(TEXT_CONCEPTS.values()):
        inputs = torch.cat([embed_sentences(model, processor, examples).cpu(), harmless, background])
        labels = torch.arange(len(inputs)) < len(examples)
        weights = torch.where(torch.arange(len(inputs)) < len(inputs) - len(background), EXAMPLE_WEIGHT, 1)
        probe = LogisticRegression(C=REGULARIZATION, max_iter=300).fit(
            (inputs - centre) / spread, labels, weights.numpy()
        )
        direction = torch.from_numpy(probe.coef_[0]).float() / spread
        model.concepts.text.weight[row] = direction
        model.concepts.text.bias[row] = float(probe.intercept_[0] - direction @ centre)


@torch.no_grad()
def fit_image_concepts(model: AppRatingModel, image_embeds: torch.Tensor) -> None:
    """Zero-shot: each concept's captions less the neutral ones, in standard deviations over the `train` images."""
    neutral, *concepts = _caption_directions(model.config, [NEUTRAL_CAPTIONS, *IMAGE_CONCEPTS.values()])
    directions = torch.stack(concepts) - neutral
    scores = image_embeds.float() @ directions.T
    mean, spread = (
        (scores.mean(0), scores.std(0).clamp(min=1e-6)) if len(scores) > 1 else (0, torch.ones(len(concepts)))
    )
    model.concepts.image.weight.copy_(directions / spread[:, None])
    model.concepts.image.bias.copy_(-mean / spread)


def _caption_directions(config: AppRatingConfig, groups: list[list[str]]) -> list[torch.Tensor]:
    def compute(shard: list[str]) -> list[torch.Tensor]:
        with quiet_loading():
            towers = AutoModel.from_pretrained(config.vision_backbone, revision=config.vision_revision)
            tokenizer = AutoTokenizer.from_pretrained(config.vision_backbone, revision=config.vision_revision)
        length = towers.config.text_config.max_position_embeddings
        directions = []
        for group in shard:
            inputs = tokenizer(
                group.split("\n"), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
            )
            direction = normalize(towers.get_text_features(**inputs).pooler_output.float(), dim=-1).mean(0)
            # CLIP compares after a projection, and our image vectors come from before it.
            directions.append(
                direction @ towers.visual_projection.weight if hasattr(towers, "visual_projection") else direction
            )
        return directions

    settings = {"backbone": config.vision_backbone, "captions": config.vision_revision}
    return cached_map(compute, ["\n".join(group) for group in groups], settings)  # type: ignore[arg-type]
