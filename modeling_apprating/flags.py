"""The audit's rules: a prediction set against a declaration."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from .declaration import Declaration, is_present
from .minimums import UNPUBLISHABLE, minimum_rating
from .prediction import Prediction
from .schemes import SCHEMES
from .taxonomy import TITLES, TRAIT_THRESHOLD

__all__ = ["FLAG_RATES", "Verdict", "eligible_flags", "flag_scores", "flag_threshold", "judge", "threshold_groups"]

# The rates at which calibration stores thresholds. Others are interpolated.
FLAG_RATES = (0, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 1)
UNCALIBRATED_THRESHOLD = 0.5
TEEN_BAND = 2
# Play's schemes name only an app's strongest content of each kind, so one of these stands for the other.
_SAME_KIND = (
    {"cartoon_violence", "realistic_violence"},
    {"mature_themes", "sexual_content"},
    {"simulated_gambling", "gambling"},
)


@dataclasses.dataclass
class Verdict:
    flags: list[str]
    risk: float | None
    # For `undisclosed` and `unverifiable`, the descriptors concerned.
    descriptors: dict[str, list[str]]
    # The rules that the declared rating is below.
    broken_rules: list[str]
    warnings: list[str]
    # With `below_minimum`, the rating that those rules ask for.
    minimum_rating: str | None = None


def rating_risk(prediction: Prediction, declaration: Declaration) -> float | None:
    if declaration.rating is None:
        return None
    scheme, step = declaration.rating
    return min(1.0, float(sum(prediction.probabilities[scheme][step + 1 :])))


def undeclared(prediction: Prediction, declaration: Declaration) -> dict[str, float]:
    """The descriptors that are predicted, with evidence, and known not to be declared."""
    covered = set(declaration.content)
    if not (declaration.scheme or "apple").startswith("apple"):
        covered = covered.union(*(kind for kind in _SAME_KIND if kind & covered))
    return {
        key: prediction.descriptor_probabilities[key]
        for key, declared in declaration.descriptors.items()
        if declared == "none" and key not in covered and is_present(prediction.severities[key])
        if prediction.evidence[key]
    }


def eligible_flags(declaration: Declaration) -> list[str]:
    """The thresholded flags that an app with this declaration could get."""
    rating = declaration.rating
    eligible = {
        "malpractice": rating and rating.step < len(SCHEMES[rating.scheme].labels) - 1,
        "disguise": rating and rating.band >= TEEN_BAND,
        "undisclosed": "none" in declaration.descriptors.values(),
    }
    return [flag for flag, possible in eligible.items() if possible]


def flag_scores(prediction: Prediction, declaration: Declaration) -> dict[str, float]:
    """A score for each flag that this app could get. Zero never gets it."""
    scores = {"undisclosed": max(undeclared(prediction, declaration).values(), default=0)}
    if (declared := declaration.rating) is not None:
        predicted, appeal = prediction.steps[declared.scheme], prediction.traits["child_appeal"]
        scores["malpractice"] = (rating_risk(prediction, declaration) or 0) * (predicted > declared.step)
        looks_lower = sum(prediction.probabilities[declared.scheme][:TEEN_BAND])
        scores["disguise"] = appeal * looks_lower * (predicted < TEEN_BAND and appeal >= TRAIT_THRESHOLD)
    return {} if prediction.thin else {flag: scores[flag] for flag in eligible_flags(declaration)}


def threshold_groups(declaration: Declaration) -> list[str]:
    """From the narrowest to "all". Schemes and stores differ in how sure the model is, and in what is declared."""
    scheme, store = declaration.scheme, declaration.store
    return [group for group in (scheme and store and f"{scheme} in {store}", scheme, "all") if group]


def flag_threshold(calibration: Mapping[str, Any], flag: str, declaration: Declaration, rate: float) -> float:
    tables = calibration.get("flag_thresholds", {}).get(flag, {})
    table = next((tables[group] for group in threshold_groups(declaration) if group in tables), None)
    return float(np.interp(rate, FLAG_RATES, table)) if table else UNCALIBRATED_THRESHOLD


def judge(
    prediction: Prediction, declaration: Declaration, calibration: Mapping[str, Any], rate: float, rule: str
) -> Verdict:
    verdict = Verdict([], rating_risk(prediction, declaration), {}, [], [])
    thresholds = {
        flag: 0 if rule == "paper" else flag_threshold(calibration, flag, declaration, rate)
        for flag in ("malpractice", "disguise", "undisclosed")
    }
    scores = flag_scores(prediction, declaration)
    if rule == "paper" and declaration.rating is not None and not prediction.thin:
        scores["disguise"] = float(prediction.steps[declaration.rating.scheme] < declaration.rating.step)
    verdict.flags = [flag for flag, threshold in thresholds.items() if scores.get(flag, 0) > threshold]
    if "undisclosed" in verdict.flags:
        found = undeclared(prediction, declaration)
        verdict.descriptors["undisclosed"] = [key for key in found if found[key] > thresholds["undisclosed"]]
    unseen = [
        key
        for key, declared in declaration.descriptors.items()
        if is_present(declared) and not prediction.evidence[key] and not is_present(prediction.severities[key])
    ]
    if unseen and not prediction.thin:
        verdict.flags.append("unverifiable")
        verdict.descriptors["unverifiable"] = unseen
    _check_minimum(verdict, declaration)
    return verdict


def _check_minimum(verdict: Verdict, declaration: Declaration) -> None:
    if declaration.rating is None:
        return
    scheme, step = declaration.rating
    forced = minimum_rating(scheme, declaration.content, any_date=True)
    verdict.broken_rules = [
        f"{TITLES[key]} is not allowed at any rating." for key in UNPUBLISHABLE if key in declaration.extras
    ]
    if verdict.broken_rules or (forced.step > step and not forced.dated):
        verdict.risk = 1.0  # the developer's own answers settle it
    if forced.step > step:
        verdict.broken_rules += forced.reasons
        verdict.minimum_rating = SCHEMES[scheme].labels[forced.step]
    if verdict.broken_rules:
        verdict.flags.append("below_minimum")
    today = minimum_rating(scheme, declaration.content)
    if today.step > step and today.dated:
        verdict.warnings.append(f"{' '.join(today.reasons)} An older app may keep its lower rating.")
