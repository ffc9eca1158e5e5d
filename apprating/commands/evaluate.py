"""`apprating evaluate`."""

import json
import random
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm

from apprating.audit.chunks import CHUNK_SIZE
from apprating.audit.rating import prepare, rate_prepared
from apprating.commands.options import rating_options, read_options
from apprating.data.corrections import Corrections
from apprating.data.inputs import read_inputs, require_listings
from apprating.data.items import Failure, Item, Row
from apprating.data.loader import Loader, batched
from apprating.errors import InputError
from apprating.terminal import say
from modeling_apprating.declaration import Declaration


def run(args: Namespace) -> int:
    corrections, options = Corrections(args.corrections), read_options(args)
    inputs = {name: require_listings(read_inputs([name], options)) for name in args.inputs}

    from apprating.evaluation.scoring import score_results
    from apprating.evaluation.tables import print_scores
    from apprating.rater import load_rater

    rater, loader, scores = load_rater(args.model), Loader(options), {}
    for name, items in inputs.items():
        chosen = _sample(items, args.limit, loader) if args.limit else items
        results, declarations, rows, failed = _rate(name, chosen, loader, rater, corrections, args)
        scores[name] = {**score_results(results, declarations), "failed": failed}
        if args.explainer:
            from apprating.explain.evaluation import score_explainers

            scores[name]["explainers"] = score_explainers(args.explainer, rows, declarations, loader)
        if not args.json:
            print_scores(name, scores[name])
    if args.json:
        print(json.dumps(scores, indent=2))
    return 3 if any(score["failed"] for score in scores.values()) else 0


def _sample(items: Iterable[Item], size: int, loader: Loader) -> list[Row | Failure]:
    """Failures are kept beside the sample, so that they are reported."""
    rows = list(loader.fetch_all(items))
    known = [row for row in rows if isinstance(row, Row) and row.listing["descriptors"] is not None]
    chosen = sorted(random.Random(0).sample(range(len(known)), min(size, len(known))))
    return [*(row for row in rows if isinstance(row, Failure)), *(known[index] for index in chosen)]


def _rate(
    name: str, items: Iterable[Item], loader: Loader, rater: Any, corrections: Corrections, args: Namespace
) -> tuple[list[dict], list[Declaration], list[Row], int]:
    results, declarations, rows, failed = [], [], [], 0
    for batch in batched(tqdm(items, desc=name, unit=" apps", leave=False, disable=None), CHUNK_SIZE):
        fetched = loader.fetch_links(batch)
        prepared = prepare(loader.load(fetched), rater)
        for row, entry in zip(fetched, rate_prepared(prepared, rater, rating_options(args)), strict=True):
            if "error" in entry:
                failed += 1
                say(f"Failed: {Failure(**entry['error'])}")
            elif isinstance(row, Row):
                results.append(entry["result"])
                declarations.append(corrections.declaration(row.listing))
                rows += [row] if args.explainer else []
    if not any(declared.rating or any(declared.descriptors.values()) for declared in declarations):
        raise InputError(f"{name}: no listing has a declared rating or descriptors to score against")
    return results, declarations, rows, failed
