"""One app's prediction as plain values, with the evidence for it. Nothing here knows what was declared."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .minimums import minimum_rating
from .ngrams import words
from .schemes import SCHEMES, TRAINED_SCHEMES
from .taxonomy import DESCRIPTORS, FEATURES, TRAIT_THRESHOLD, TRAITS, UNGRADED

__all__ = ["Prediction", "read_predictions"]

MAX_EVIDENCE = 3
# An item is cited if it weighs at least this share of the heaviest.
EVIDENCE_SHARE = 0.4
# Evidence is cited from this probability up, so that a declared descriptor with a faint trace is not "unverifiable".
TRACE_PROBABILITY = 0.15
MIN_WORDS = 6

Evidence = list[dict[str, str]]


@dataclasses.dataclass
class Prediction:
    probabilities: dict[str, list[float]]
    steps: dict[str, int]
    descriptor_probabilities: dict[str, float]
    severities: dict[str, str]
    traits: dict[str, float]
    evidence: dict[str, Evidence]
    rating_evidence: Evidence
    # Hardly any text and no image: too little to accuse anybody.
    thin: bool

    @property
    def content(self) -> dict[str, str]:
        found = {key: severity for key, severity in self.severities.items() if severity != "none"}
        return found | {key: "present" for key in FEATURES if self.traits[key] >= TRAIT_THRESHOLD}


def read_predictions(
    output: Any,
    listings: Sequence[Mapping[str, Any]],
    sentences: Sequence[Sequence[str]],
    image_names: Sequence[Sequence[str]],
    calibration: Mapping[str, Any],
) -> list[Prediction]:
    """Split a batch's `AppRatingOutput` into one prediction for each app."""
    ladders = {scheme: values.tolist() for scheme, values in output.rating_probabilities.items()}
    steps = {scheme: values.tolist() for scheme, values in output.predicted_steps.items()}
    present, intense = output.descriptor_probabilities.tolist(), output.intense_probabilities.tolist()
    threshold = calibration.get("descriptor_threshold", 0.5)
    predictions = []
    for app, listing in enumerate(listings):
        description = listing.get("description") or ""
        items = _Items(
            output.sentence_weights[app], output.image_weights[app], sentences[app], image_names[app], listing
        )
        prediction = Prediction(
            probabilities={scheme: ladders[scheme][app] for scheme in SCHEMES},
            steps={scheme: steps[scheme][app] for scheme in SCHEMES},
            descriptor_probabilities=dict(zip(DESCRIPTORS, present[app], strict=True)),
            severities=dict.fromkeys(DESCRIPTORS, "none"),
            traits=dict(zip(TRAITS, output.trait_probabilities[app].tolist(), strict=True)),
            evidence={key: [] for key in DESCRIPTORS},
            rating_evidence=items.cite(len(DESCRIPTORS)) if any(steps[s][app] for s in TRAINED_SCHEMES) else [],
            thin=not image_names[app] and len(words(description[:1000])) < MIN_WORDS,
        )
        for column, key in enumerate(DESCRIPTORS):
            if present[app][column] >= min(threshold, TRACE_PROBABILITY):
                prediction.evidence[key] = items.cite(column)
            if present[app][column] >= threshold:
                is_intense = intense[app][column] >= 0.5
                prediction.severities[key] = "present" if key in UNGRADED else "intense" if is_intense else "mild"
        if not output.voted:
            _reconcile(prediction)
        predictions.append(prediction)
    return predictions


def _reconcile(prediction: Prediction) -> None:
    """Make the descriptors and every rating obey the schemes' published minimums.

    The descriptors are Apple's, so its rating caps them. They then raise the ladders that are derived from them.
    """
    for key in DESCRIPTORS:
        while minimum_rating("apple", {key: prediction.severities[key]}).step > prediction.steps["apple"]:
            prediction.severities[key] = "mild" if prediction.severities[key] == "intense" else "none"
    content = prediction.content
    for scheme in SCHEMES:
        forced = minimum_rating(scheme, content, any_date=scheme in TRAINED_SCHEMES).step
        prediction.steps[scheme] = max(prediction.steps[scheme], forced)


class _Items:
    def __init__(
        self, sentence_weights: Any, image_weights: Any, sentences: Sequence[str], images: Sequence[str], listing: Any
    ) -> None:
        self.weights = np.concatenate([sentence_weights.cpu().numpy(), image_weights.cpu().numpy()])
        self.sentences = sentences[: len(sentence_weights)]
        self.images = images
        self.listing = listing

    def cite(self, column: int) -> Evidence:
        weights = self.weights[:, column]
        order = np.argsort(-weights, kind="stable")[: MAX_EVIDENCE + 2]
        cited = [self._describe(item) for item in order if weights[item] > max(0, EVIDENCE_SHARE * weights.max())]
        # A name or genre says little to a reviewer, so it is cited only when nothing else weighs enough.
        return ([item for item in cited if "field" not in item] or cited)[:MAX_EVIDENCE]

    def _describe(self, item: int) -> dict[str, str]:
        if item >= len(self.sentences):
            return {"image": self.images[item - len(self.sentences)]}
        text = self.sentences[item]
        if text in (self.listing.get("description") or ""):
            return {"text": text}
        return {"text": text, "field": "name" if text in (self.listing.get("name") or "") else "genre"}
