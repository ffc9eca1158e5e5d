"""Single sentences, scored against the written concepts and not against any store's labels."""

from collections.abc import Sequence
from typing import Any

import torch

from modeling_apprating.concepts import TEXT_CONCEPTS
from modeling_apprating.features import pool
from modeling_apprating.precision import fast_dtype


@torch.no_grad()
def embed_sentences(model: Any, processor: Any, sentences: Sequence[str]) -> torch.Tensor:
    inputs = {name: value.to(model.device) for name, value in processor.encode_text([[s] for s in sentences]).items()}
    with model.backbones.precision(fast_dtype(model.device)):
        tokens = model.backbones.encode_tokens(inputs["input_ids"], inputs["attention_mask"]).float()
    return torch.nn.functional.normalize(pool(tokens, inputs["sentence_lengths"], "mean"), dim=-1)


@torch.no_grad()
def concept_probabilities(rater: Any, sentences: Sequence[str]) -> dict[str, dict[str, float]]:
    """By sentence, then by concept."""
    if not sentences:
        return {}
    chances = rater.model.concepts.text(embed_sentences(rater.model, rater.processor, sentences)).sigmoid().tolist()
    return {text: dict(zip(TEXT_CONCEPTS, row, strict=True)) for text, row in zip(sentences, chances, strict=True)}
