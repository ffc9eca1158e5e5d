"""Everything that a user can name as an input: files, folders, links, Hub datasets and tables in memory."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from apprating.data.fastlane import Fastlane
from apprating.data.files import read_file, read_records
from apprating.data.items import Failure, Item, ReadOptions, Row, describe_failures
from apprating.data.links import parse_link
from apprating.errors import InputError
from modeling_apprating.records import table_records

DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet", ".html", ".htm")
AUDIT_FILES = ("results.jsonl", "results.csv", "errors.jsonl", "report.html", "summary.json")
MAX_LEADING_FAILURES = 10_000
_FILE_SUFFIXES = (*DATA_SUFFIXES, ".txt", ".xls", ".gz", ".zip", ".png", ".jpg", ".pdf", ".xml", ".yaml", ".bin")
_HUB_DATASET = re.compile(r"(?:hf://datasets/)?([\w-]+/[\w-][\w.-]*)(?::([\w-]+))?")


def read_inputs(inputs: Sequence[Any], options: ReadOptions) -> Iterator[Item]:
    """Every item, in order, with nothing fetched or decoded yet.

    A mistyped name raises at once. An input that cannot be read becomes one failure, and costs no other.
    """
    return _mark_duplicates(itertools.chain(*[_guarded(source, _open(source, options)) for source in inputs]))


def require_listings(items: Iterator[Item]) -> Iterator[Item]:
    """The same items; but if all are failures, refuse now, before any model is loaded."""
    head = []
    for item in items:
        head.append(item)
        if not isinstance(item, Failure) or len(head) == MAX_LEADING_FAILURES:
            return itertools.chain(head, items)
    raise InputError(describe_failures(head[0], len(head)) if head else "no input")


def _open(source: Any, options: ReadOptions) -> Iterable[Item]:
    if not isinstance(source, str | Path):
        return _read_table(source, type(source).__name__, Path.cwd(), options)
    path, text = Path(source), str(source)
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path's, it does not raise for a link too long to be a path
        return _read_folder(path, options)
    if os.path.isfile(path):  # noqa: PTH113
        return read_file(path, options)
    is_file_name = text.lower().endswith(_FILE_SUFFIXES)
    # A package name is a reversed domain, which tells it from most mistyped file names.
    link = parse_link(text)
    if link and (
        "/" in text or link.store == "app_store" or (not is_file_name and re.match(r"\w{2,4}\.|.*\..*\.", text))
    ):
        return [link]
    if (dataset := _HUB_DATASET.fullmatch(text)) and not is_file_name and not Path(path.parts[0]).exists():
        return _read_hub_dataset(text, dataset[1], dataset[2], options)
    raise InputError(f"{text}: {'not a link to an app in either store' if '://' in text else 'no such file or folder'}")


def _guarded(source: Any, items: Iterable[Item]) -> Iterator[Item]:
    try:
        yield from items
    except InputError as error:
        name = str(source) if isinstance(source, str | Path) else type(source).__name__
        yield Failure(name, None, str(error).removeprefix(f"{Path(name)}: ").removeprefix(f"{name}: "))


def _read_folder(folder: Path, options: ReadOptions, top: bool = True) -> Iterator[Item]:
    if project := Fastlane.find(folder):
        yield from project.rows()
        return
    if (folder / "state.json").exists() or (folder / "dataset_dict.json").exists():
        from datasets import load_from_disk

        yield from _read_table(load_from_disk(str(folder)), str(folder), folder.resolve(), options)
        return
    found = False
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.is_symlink() or _is_audit(path):
            continue
        if path.is_dir():
            items = _read_folder(path, options, top=False)
        elif path.suffix.lower() in DATA_SUFFIXES and path.name not in AUDIT_FILES:
            items = read_file(path, options)
        else:
            continue
        for item in _guarded(path, items):
            found = True
            yield item
    if top and not found:
        raise InputError(f"{folder}: holds no fastlane metadata and no file ending in {', '.join(DATA_SUFFIXES)}")


def _is_audit(folder: Path) -> bool:
    """An audit's output may be inside its input folder."""
    return (folder / "results.jsonl").exists() or folder.name == "in-progress"


def _read_hub_dataset(text: str, name: str, split: str | None, options: ReadOptions) -> Iterator[Item]:
    from datasets import load_dataset

    try:
        dataset = load_dataset(name, split=split)
    except (OSError, ValueError) as error:
        raise InputError(f"{text}: no such file, and no such dataset on the Hub ({type(error).__name__})") from None
    yield from _read_table(dataset, text, None, options)


def _read_table(table: Any, name: str, folder: Path | None, options: ReadOptions) -> Iterator[Item]:
    """A `Dataset`, `DatasetDict`, DataFrame, list of records or single record."""
    if isinstance(table, Mapping) and hasattr(table, "column_names"):
        for split, dataset in table.items():
            yield from _read_table(dataset, f"{name}:{split}", folder, options)
        return
    records: Iterable[Any] = [table] if isinstance(table, Mapping) else table_records(table)
    yield from read_records(enumerate(records, 1), name, folder, options)


def _mark_duplicates(items: Iterable[Item]) -> Iterator[Item]:
    # Short digests, since a whole store's ids would not leave memory flat.
    seen: set[bytes] = set()
    for item in items:
        fields = item.listing if isinstance(item, Row) else vars(item)
        if isinstance(item, Failure) or not fields["app_id"]:
            yield item
            continue
        identity = repr([fields["store"], fields["app_id"], fields["country"]])
        digest = hashlib.blake2b(identity.encode(), digest_size=8).digest()
        if digest in seen:
            item.warnings.append(f"Duplicate: the app {fields['app_id']} came earlier in the input too.")
        seen.add(digest)
        yield item
