"""For each flag, the scores above which given shares of the validation apps lie."""

import collections
from collections.abc import Sequence

import numpy as np

from modeling_apprating.declaration import Declaration
from modeling_apprating.flags import FLAG_RATES, flag_scores, threshold_groups
from modeling_apprating.prediction import Prediction

# A scheme, or a scheme in one store, gets thresholds of its own from this many eligible apps.
MIN_APPS = 150


def flag_thresholds(
    predictions: Sequence[Prediction], declarations: Sequence[Declaration]
) -> dict[str, dict[str, list[float]]]:
    scores: dict[str, dict[str, list[float]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    for prediction, declaration in zip(predictions, declarations, strict=True):
        for flag, score in flag_scores(prediction, declaration).items():
            for group in threshold_groups(declaration):
                scores[flag][group].append(score)
    return {flag: _tables(groups) for flag, groups in scores.items()}


def _tables(scores: dict[str, list[float]]) -> dict[str, list[float]]:
    tables = {
        # A rate of zero flags nothing.
        group: [1.0, *np.quantile(values, 1 - np.array(FLAG_RATES[1:]), method="higher").round(6).tolist()]
        for group, values in scores.items()
        if group == "all" or len(values) >= MIN_APPS
    }
    # A store with no table of its own may be like any that has one, so it gets the strictest of them.
    return {
        group: np.max([own for name, own in tables.items() if group in (name, name.partition(" in ")[0])], 0).tolist()
        for group in tables
    }
