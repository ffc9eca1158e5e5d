"""Everything that a rater's card reports, measured through the pipeline on `test`."""

import collections
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import py3langid
import pyarrow.parquet
from tqdm.auto import tqdm

from apprating.audit.chunks import CHUNK_SIZE
from apprating.data.loader import batched
from apprating.evaluation.evidence_removal import evidence_effect
from apprating.evaluation.scoring import rating_outcomes, score_ratings, score_results
from apprating.metrics.intervals import share_interval
from apprating.training.examples import Example, load_examples
from apprating.training.rater import split_files
from modeling_apprating.defaults import DEFAULT_FLAG_RATE
from modeling_apprating.flags import eligible_flags
from modeling_apprating.taxonomy import TRAIT_THRESHOLD

RATES = (DEFAULT_FLAG_RATE, 0.05)
MIN_GROUP = 30

Result = dict[str, Any]


def share(hits: Sequence[bool]) -> dict[str, Any]:
    return {"apps": len(hits), "count": sum(hits), "interval": share_interval(sum(hits), len(hits)) if hits else None}


def measure_store(rater: Any, folder: str) -> dict[str, Any]:
    examples = load_examples(split_files([folder], "test"))
    by_rate: dict[float, list[Result]] = {rate: [] for rate in RATES}
    for batch in batched(tqdm(examples, desc=folder, disable=None), CHUNK_SIZE):
        output = rater.infer([rater.read(example.listing) for example in batch])
        for rate, results in by_rate.items():
            results += rater.postprocess(output, flag_rate=rate)
    results = by_rate[DEFAULT_FLAG_RATE]
    scores = score_results(results, [example.declaration for example in examples])
    scheme = next(iter(scores["ratings"]))
    in_education = [example.listing["genre"] in ("Education", "Educational") for example in examples]
    return {
        **scores,
        "by_language": _by_group(examples, results, scheme, _language),
        "by_genre": _by_group(examples, results, scheme, lambda example: example.listing["genre"]),
        "flag_shares": {str(rate): _flag_shares(examples, found) for rate, found in by_rate.items()},
        "child_appeal": {
            name: share(
                [
                    r["child_appeal"] >= TRAIT_THRESHOLD
                    for r, own in zip(results, in_education, strict=True)
                    if own == wanted
                ]
            )
            for name, wanted in (("education", True), ("other", False))
        },
        "evidence": evidence_effect(rater, [example.listing for example in examples], results),
    }


def measure_phone(rater: Any, path: Path) -> dict[str, Any]:
    """Unrated apps with real screenshots and a `benign` column, all declared 4+: how many get `malpractice`."""
    rows = [row | {"rating": "4+", "scheme": "apple"} for row in pyarrow.parquet.read_table(path).to_pylist()]
    variants = {"with screenshots": rows, "without": [row | {"screenshots": None} for row in rows]}
    flagged = {name: ["malpractice" in result["flags"] for result in rater(apps)] for name, apps in variants.items()}
    return {
        name: {
            group: share([hit for hit, row in zip(hits, rows, strict=True) if row["benign"] == benign])
            for group, benign in (("benign", True), ("other", False))
        }
        for name, hits in flagged.items()
    }


def _language(example: Example) -> str:
    return "English" if py3langid.classify(example.listing["description"] or "the")[0] == "en" else "other languages"


def _by_group(examples: list[Example], results: list[Result], scheme: str, name_of: Callable[[Example], Any]) -> dict:
    groups = collections.defaultdict(list)
    for example, result in zip(examples, results, strict=True):
        if example.declaration.rating and example.declaration.scheme == scheme:
            groups[name_of(example)].append((result, example.declaration))
    return {
        name: score_ratings(rating_outcomes([result for result, _ in apps], [declared for _, declared in apps], scheme))
        for name, apps in sorted(groups.items(), key=lambda group: -len(group[1]))
        if name and len(apps) >= MIN_GROUP
    }


def _flag_shares(examples: list[Example], results: list[Result]) -> dict[str, Any]:
    hits = collections.defaultdict(list)
    for example, result in zip(examples, results, strict=True):
        for flag in () if result["too_little"] else eligible_flags(example.declaration):
            hits[flag].append(flag in result["flags"])
    return {flag: share(found) for flag, found in hits.items()}
