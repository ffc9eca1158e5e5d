"""The result line, as the pipeline returns it and `results.jsonl` stores it."""

from collections.abc import Mapping
from typing import Any

from .declaration import Declaration
from .flags import Verdict
from .minimums import minimum_rating
from .prediction import Prediction
from .schemes import SCHEMES, TRAINED_SCHEMES
from .taxonomy import DESCRIPTORS, FEATURES

__all__ = ["result_line"]

DIGITS = 5
CARRIED = ("store", "country", "developer", "genre", "installs", "teacher_approved", "kids")


def result_line(
    listing: Mapping[str, Any], prediction: Prediction, declaration: Declaration, verdict: Verdict, scheme: str | None
) -> dict[str, Any]:
    scheme = scheme or declaration.scheme or "apple"
    labels = SCHEMES[scheme].labels
    minimum = minimum_rating(scheme, prediction.content, any_date=scheme in TRAINED_SCHEMES)
    return {
        "app_id": None if listing.get("app_id") is None else str(listing["app_id"]),
        "name": listing.get("name"),
        **{field: listing.get(field) for field in CARRIED},
        "scheme": scheme,
        "declared_rating": declaration.rating and declaration.rating.label,
        "declared_scheme": declaration.rating and declaration.rating.scheme,
        "predicted_rating": labels[prediction.steps[scheme]],
        "derived": SCHEMES[scheme].derived_from is not None,
        "rating_probabilities": {
            label: round(probability, DIGITS + 2)
            for label, probability in zip(labels, prediction.probabilities[scheme], strict=True)
        },
        "rating_evidence": prediction.rating_evidence,
        "rating_rules": minimum.reasons,
        "ratings": {name: SCHEMES[name].labels[step] for name, step in prediction.steps.items()},
        "descriptors": {
            key: {
                "probability": round(prediction.descriptor_probabilities[key], DIGITS),
                "severity": prediction.severities[key],
                "declared": declaration.descriptors[key],
                "evidence": prediction.evidence[key],
            }
            for key in DESCRIPTORS
        },
        "features": {key: round(prediction.traits[key], DIGITS) for key in FEATURES},
        "child_appeal": round(prediction.traits["child_appeal"], DIGITS),
        "too_little": prediction.thin,
        "flags": verdict.flags,
        "flagged_descriptors": verdict.descriptors,
        "minimum_rating": verdict.minimum_rating,
        "broken_rules": verdict.broken_rules,
        "risk": None if verdict.risk is None else round(verdict.risk, DIGITS),
    }
