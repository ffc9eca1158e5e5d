"""One file or table of any supported format, recognised by its content."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from apprating.data.columns import CONTENT_COLUMNS, has_column
from apprating.data.items import Failure, Item, ReadOptions, Row
from apprating.data.json_records import Records, json_records
from apprating.data.links import parse_link
from apprating.data.normalize import is_app, to_listing
from apprating.data.play_page import parse_play_page
from apprating.data.table_records import csv_records, excel_records, find_header, parquet_records
from apprating.data.text_files import open_text, read_text, without_remarks
from apprating.errors import InputError

FORMATS = "JSON, JSON Lines, CSV, Excel, Parquet, a saved Play page or a list of store links"
HEAD_CHARACTERS = 200_000
MAX_PAGE_BYTES = 20_000_000
# A table is refused for a missing column once this many of its rows lack it.
ROWS_TO_JUDGE = 100


def read_file(path: Path, options: ReadOptions) -> Iterator[Item]:
    name = options.names.get(path, str(path))
    try:
        records = file_records(path, list(options.columns.values()))
        if records is None:
            yield from _links(path, name)
        else:
            yield from read_records(records, name, path.resolve().parent, options)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def file_records(path: Path, chosen: list[str]) -> Records | None:
    """None for a list of links."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return parquet_records(path)
    if magic == b"PK\x03\x04":
        return excel_records(path, chosen)
    with open_text(path) as file:
        head = file.read(HEAD_CHARACTERS)
    if not head.strip():
        raise InputError(f"{path}: the file is empty")
    if head[:1000].count("\0") > 1 or head.startswith("\0"):
        raise InputError(f"{path}: unknown format; expected {FORMATS}")
    if re.match(r"""\s*(\{|\[\s*[\[\]{"])""", without_remarks(head)) or re.search(r'\A.*\n\s*\{\s*"', head):
        return json_records(path)
    if re.match(r"\s*<(!doctype|html|!--|head)", head, re.IGNORECASE):
        return _page_records(path)
    lines = [line for line in head.splitlines()[:50] if _entry(line)]
    if sum(parse_link(_entry(line)) is not None for line in lines) * 2 >= max(1, len(lines)):
        return None
    if header := find_header(head, chosen):
        return csv_records(path, *header)
    if any(parse_link(_entry(line)) for line in lines):
        return None
    raise InputError(f"{path}: unknown format, or no known column name; expected {FORMATS}")


def read_records(records: Records, file: str, folder: Path | None, options: ReadOptions) -> Iterator[Item]:
    """Refuses the table at once if it has no apps, or no column to rate."""
    apps = ((number, record) for number, record in records if isinstance(record, str) or is_app(record))
    head = list(itertools.islice(apps, ROWS_TO_JUDGE))
    if not head:
        raise InputError(f"{file}: holds no apps")
    names = list(dict.fromkeys(name for _, record in head if isinstance(record, dict) for name in map(str, record)))
    for column, name in options.columns.items():
        if names and not has_column(names, column, options.columns):
            raise InputError(f"{file}: has no column {name!r} (--column {column}={name})")
    if names and options.needs_content and not any(has_column(names, c, options.columns) for c in CONTENT_COLUMNS):
        raise InputError(
            f"{file}: has no description and no images (icon or screenshots) to rate. If one of its columns "
            f"({', '.join(filter(None, names[:8]))}...) is the description, pass --column description=NAME"
        )
    for number, record in itertools.chain(head, apps):
        try:
            if isinstance(record, str):
                raise ValueError(record)
            listing, warnings = to_listing(record, options.columns)
        except ValueError as error:
            yield Failure(file, number, str(error))
        else:
            listing["country"] = listing["country"] or options.country
            yield Row(listing, file, number, folder, warnings)


def _page_records(path: Path) -> Records:
    try:
        if path.stat().st_size > MAX_PAGE_BYTES:
            raise ValueError(f"over the limit of {MAX_PAGE_BYTES:,} bytes for a saved page")
        return iter([(1, parse_play_page(read_text(path)))])
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _entry(line: str) -> str:
    return "" if line.lstrip().startswith("#") else line.strip(" \t\r\n,;")


def _links(path: Path, name: str) -> Iterator[Item]:
    with open_text(path) as file:
        started = False
        for number, line in enumerate(file, 1):
            if link := parse_link(_entry(line)):
                started = True
                yield dataclasses.replace(link, file=name, row=number)
            elif _entry(line) and (started or "/" in line):  # a title or header above the first link is no failure
                yield Failure(name, number, f"not a store link or app id: {line.strip()[:80]!r}")
