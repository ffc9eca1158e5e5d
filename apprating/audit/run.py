"""An audit from inputs to files. The command line, the Space and Python users all call `run_audit`."""

import dataclasses
import importlib.metadata
import itertools
import json
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm.auto import tqdm

from apprating.audit import result_files
from apprating.audit.chunks import CHUNK_SIZE, Chunks
from apprating.audit.rating import prepare, rate_prepared
from apprating.audit.summary import Summary
from apprating.data.inputs import read_inputs, require_listings
from apprating.data.items import Failure, Item, ReadOptions, Row
from apprating.data.loader import Loader, batched
from apprating.errors import InputError
from apprating.report.page import write_report

TOP_IN_SUMMARY = 50


@dataclasses.dataclass
class AuditOptions:
    reading: ReadOptions = dataclasses.field(default_factory=ReadOptions)
    # The pipeline's options: scheme, flag_rate, flag_rule and precision.
    rating: dict[str, Any] = dataclasses.field(default_factory=dict)
    report_top: int = 200
    explain: int = 0
    explainer: str | None = None
    definitions: Path | None = None
    rank: int = 0
    ranks: int = 1


def run_audit(
    inputs: Sequence[Any],
    out: Path | str,
    model: Any = None,
    options: AuditOptions | None = None,
    on_progress: Callable[[int], Any] | None = None,
) -> Summary | None:
    """Rate `inputs`, and write the result files to `out`. `model` is a name, a folder or a loaded pipeline.

    Gives None on a rank that finishes while others are still working.
    """
    options, out = options or AuditOptions(), Path(out)
    inputs = [list(source) if isinstance(source, Iterator) else source for source in inputs]
    items = require_listings(read_inputs(inputs, options.reading))
    explain = _load_explainer(options)
    rater = model if callable(model) else _load_rater(model, options)
    out.mkdir(parents=True, exist_ok=True)
    settings = (
        importlib.metadata.version("apprating"),
        rater.model.config.to_json_string(),
        options.reading,
        options.rating,
    )
    chunks = Chunks(out, settings)

    with _progress_bar(inputs, options, hidden=on_progress is not None) as bar:
        _rate_chunks(items, chunks, rater, options, on_progress or bar.update)
    # No rank waits for another, so a lost one costs only its own unfinished chunks.
    with FileLock(out / ".lock"):
        if not chunks.is_complete():
            return None
        return _write_files(inputs, chunks, rater, explain, options, out)


def _load_rater(model: str | None, options: AuditOptions) -> Any:
    import torch

    from apprating.rater import load_rater

    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if options.ranks > 1 and torch.cuda.is_available() else None
    return load_rater(model, device)


def _load_explainer(options: AuditOptions) -> Any:
    if not options.explain:
        return None
    from apprating.explain.second_opinion import SecondOpinion

    return SecondOpinion(options.explainer, options.definitions)


def _progress_bar(inputs: Sequence[Any], options: AuditOptions, hidden: bool) -> Any:
    watched = sys.stderr.isatty()
    bar = tqdm(unit=" apps", desc="Rating", disable=hidden or options.rank > 0, mininterval=0.2 if watched else 30)

    def count() -> None:
        bar.total = sum(1 for _ in read_inputs(inputs, options.reading))

    # Counting reads the whole input, which must not hold up the first result.
    if watched and not bar.disable:
        threading.Thread(target=count, daemon=True).start()
    return bar


def _rate_chunks(
    items: Iterator[Item], chunks: Chunks, rater: Any, options: AuditOptions, advance: Callable[[int], Any]
) -> None:
    """The next chunk is downloaded and decoded while the model rates this one."""
    loader, pool = Loader(options.reading), ThreadPoolExecutor(1)
    pending: list[tuple[Path, Any]] = []

    def finish() -> None:
        path, reading = pending.pop(0)
        chunks.write(path, entries := rate_prepared(reading.result(), rater, options.rating))
        advance(len(entries))

    try:
        for index, batch in enumerate(batched(items, CHUNK_SIZE)):
            path = chunks.add(batch)
            if index % options.ranks != options.rank or path.exists():
                advance(len(batch))
                continue
            pending.append((path, pool.submit(prepare, loader.load(batch), rater)))
            if len(pending) > 1:
                finish()
        while pending:
            finish()
    finally:
        loader.stopping.set()
        pool.shutdown(cancel_futures=True)


def _write_files(
    inputs: Sequence[Any], chunks: Chunks, rater: Any, explain: Any, options: AuditOptions, out: Path
) -> Summary:
    """Every file is complete before any replaces an earlier run's."""
    order, summary = result_files.rank(chunks.entries())
    with tempfile.TemporaryDirectory(dir=chunks.folder, prefix=".partial-") as staging:
        folder = Path(staging)
        rows = _rows_at(order[: max(options.report_top, options.explain)].tolist(), inputs, chunks, options)
        loader = Loader(options.reading)
        explained = order[: options.explain].tolist()
        additions = explain.each({p: rows[p] for p in explained}, loader.with_images) if explain else {}
        offsets = result_files.write_lines(chunks.entries(), additions, folder)
        if summary.apps:
            summary.top = list(result_files.ranked_results(folder, offsets, order[:TOP_IN_SUMMARY]))
            result_files.write_csv(result_files.ranked_results(folder, offsets, order), folder / "results.csv")
            (folder / "summary.json").write_text(json.dumps(summary.to_dict(), indent=2))
            shown = (loader.with_images(rows[position]) for position in order[: options.report_top].tolist())
            results = result_files.ranked_results(folder, offsets, order)
            write_report(folder / "report.html", summary, results, shown, rater.model.config, options.rating)
            for file in sorted(folder.iterdir()):
                file.replace(out / file.name)
        elif not (out / "results.jsonl").exists():
            (folder / "errors.jsonl").replace(out / "errors.jsonl")
    chunks.remove()
    if not summary.apps:
        others = f" (and {summary.failed - 1:,} more failed)" if summary.failed > 1 else ""
        raise InputError(f"no usable listing: {summary.first_failures[0]}{others}")
    return summary


def _rows_at(positions: list[int], inputs: Sequence[Any], chunks: Chunks, options: AuditOptions) -> dict[int, Row]:
    """Read the input again for the few listings that are shown in full, rather than keep them all."""
    wanted, rows = set(positions), {}
    pairs = zip(read_inputs(inputs, options.reading), chunks.entries(), strict=False)
    for position, (item, entry) in enumerate(itertools.islice(pairs, max(wanted, default=-1) + 1)):
        if position in wanted:
            if isinstance(item, Failure) or (isinstance(item, Row) and item.listing["name"] != entry["result"]["name"]):
                break
            rows[position] = item if isinstance(item, Row) else Row(entry["listing"], item.file, from_store=True)
    if len(rows) < len(wanted):
        raise InputError("the input changed during the audit; run the same command again")
    return rows
