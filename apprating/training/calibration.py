"""Fits probabilities, descriptor thresholds and flag thresholds on `validation`. They ship with the model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from apprating.data.loader import batched
from apprating.training.examples import Example
from apprating.training.flag_thresholds import flag_thresholds
from apprating.training.head_features import HeadFeatures
from apprating.training.head_loss import scores_loss
from apprating.training.labels import Labels
from modeling_apprating.features import Features, Scores
from modeling_apprating.modeling_apprating import AppRatingModel
from modeling_apprating.prediction import Prediction, read_predictions
from modeling_apprating.taxonomy import DESCRIPTORS

BATCH_SIZE = 256
# Keeps the fit near the head's own output where validation has few labels.
SHRINKAGE = 2.0
# Below this range, the descriptors that merely go with a high rating get named too.
DESCRIPTOR_THRESHOLDS = np.arange(0.25, 0.6, 0.025)


def calibrate(model: AppRatingModel, examples: Sequence[Example], features: HeadFeatures, balance: float) -> None:
    model.eval()
    labels = Labels.of(examples)
    _fit_probabilities(model, features(examples), labels, balance)
    model.config.calibration = _descriptor_thresholds(predict(model, examples, features), labels)
    model.config.calibration["flag_thresholds"] = flag_thresholds(
        predict(model, examples, features), [example.declaration for example in examples]
    )


@torch.no_grad()
def predict(model: AppRatingModel, examples: Sequence[Example], features: HeadFeatures) -> list[Prediction]:
    """What the pipeline would predict, from cached features."""
    predictions = []
    for batch in batched(zip(examples, features(examples), strict=True), BATCH_SIZE):
        apps, rows = zip(*batch, strict=True)
        tokens = [sentence.to(model.device) for app in apps for sentence in features.sentence_tokens(app)]
        output = model.predict(Features.concatenate(rows).to(model.device), tokens)
        listings, sentences = [app.listing for app in apps], [app.sentences for app in apps]
        names = [[f"image {number}" for number in range(len(app.images))] for app in apps]
        predictions += read_predictions(output, listings, sentences, names, model.config.calibration or {})
    return predictions


def _fit_probabilities(model: AppRatingModel, features: list[Features], labels: Labels, balance: float) -> None:
    """`balance` leaves the rarer ratings a little likelier than they are, which trades calibration for recall."""
    votes = model.config.head == "vote"
    with torch.no_grad():
        batches = (Features.concatenate(rows).to(model.device) for rows in batched(features, BATCH_SIZE))
        outputs = [model.head(batch, model.concepts) for batch in batches]
    scores = Scores(*(torch.cat(parts).cpu() for parts in zip(*outputs, strict=True)))
    weights = labels.step_weights(balance)
    if votes:
        labels = labels.select(torch.repeat_interleave(torch.cat([app.pair_counts for app in features])))
    calibrator = model.calibrator.cpu()
    start = [value.detach().clone() for value in calibrator.parameters()]
    optimizer = torch.optim.LBFGS(calibrator.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimizer.zero_grad()
        loss = scores_loss(calibrator(scores), labels, weights, use_minimums=not votes)
        drift = sum((now - before).square().sum() for now, before in zip(calibrator.parameters(), start, strict=True))
        loss = loss + SHRINKAGE * drift / len(labels.step)
        loss.backward()
        return loss

    optimizer.step(closure)
    calibrator.to(model.device)


def _descriptor_thresholds(predictions: list[Prediction], labels: Labels) -> dict[str, Any]:
    """One threshold for all, with the best mean F1: most descriptors have too few positives to choose their own."""
    probabilities = np.array([[p.descriptor_probabilities[key] for key in DESCRIPTORS] for p in predictions])
    truth, known = labels.present.numpy() == 1, labels.present.numpy() >= 0

    def mean_f1(threshold: float) -> float:
        said = (probabilities >= threshold) & known
        return float(np.mean(2 * (said & truth).sum(0) / np.maximum(said.sum(0) + truth.sum(0), 1)))

    return {"descriptor_threshold": round(float(max(DESCRIPTOR_THRESHOLDS[::-1], key=mean_f1)), 3)}
