"""The records in a JSON or JSON Lines file."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from apprating.data.columns import count_known
from apprating.data.text_files import UNDECODABLE, is_undecodable, open_text, without_remarks
from apprating.errors import InputError

# A JSON document is read whole; JSON Lines streams, at any size.
MAX_DOCUMENT_BYTES = 1_000_000_000
MAX_NESTING = 100
# A string, which is kept; or a comma after the last item.
_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)

# Each row's number, and its cells or what is wrong with it.
Records = Iterator[tuple[int, dict[str, Any] | str]]


def parse_json(text: str) -> Any:
    """Raises ValueError with the cause."""
    text = without_remarks(text)
    if re.search(r",\s*+[\]}]", text):
        text = _LAST_COMMA.sub(lambda match: match[1] or " ", text)
    try:
        # Numbers stay text, so that an id keeps every digit.
        return json.loads(text, parse_int=str, parse_float=str, strict=False)
    except RecursionError:
        raise ValueError(f"JSON nested more than {MAX_NESTING} levels deep") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise ValueError(f"not valid JSON: {error.msg} at {where}") from None


def json_records(path: Path) -> Records:
    with open_text(path, ("utf_8", "utf_16")) as file:
        lines = (line for line in file if without_remarks(line).strip())
        if not _is_record(next(lines, "")):
            try:
                if path.stat().st_size > MAX_DOCUMENT_BYTES:
                    raise ValueError(f"over the limit of {MAX_DOCUMENT_BYTES:,} bytes; save it as JSON Lines")
                file.seek(0)
                document = parse_json(file.read())
            except ValueError as error:
                # It may be JSON Lines whose first line is broken.
                file.seek(0)
                if not any(map(_is_record, itertools.islice(file, 50))):
                    raise InputError(f"{path}: {error}") from None
            else:
                yield from enumerate(map(_checked, _unwrap(document)), 1)
                return
        file.seek(0)
        alone = len(list(itertools.islice((line for line in file if line.strip()), 2))) == 1
        file.seek(0)
        for number, line in enumerate(file, 1):
            for position, record in enumerate(_line_records(line), 1):
                yield position if alone else number, record


def _line_records(line: str) -> list[dict[str, Any] | str]:
    if not without_remarks(line).strip():
        return []
    try:
        return [_checked(record) for record in _unwrap(parse_json(line))]
    except ValueError as error:
        return [str(error)]


def _is_record(line: str) -> bool:
    try:
        return line.lstrip().startswith("{") and bool(parse_json(line))
    except ValueError:
        return False


def _checked(record: Any) -> dict[str, Any] | str:
    if not isinstance(record, dict):
        return f"expected an object, got {json.dumps(record)[:40] if not isinstance(record, list) else 'a list'}"
    level = list(record.values())
    for _ in range(MAX_NESTING):
        if any(isinstance(value, str) and is_undecodable(value) for value in level):
            return UNDECODABLE
        nested = [value for value in level if isinstance(value, dict | list)]
        level = [item for value in nested for item in (value.values() if isinstance(value, dict) else value)]
        if not level:
            return record
    return f"JSON nested more than {MAX_NESTING} levels deep"


def _unwrap(value: Any) -> list[Any]:
    """The records in a list, in a response's wrapper, in an object keyed by id, or in pandas' columns."""
    if isinstance(value, list):
        return [record for item in value for record in (_unwrap(item) if isinstance(item, dict) else [item])]
    if not isinstance(value, dict):
        return [value]
    members = list(value.values())
    if members and all(isinstance(member, dict) for member in members) and set(value) != {"icon"}:
        if count_known(value) > 1:
            return [{column: cells.get(row) for column, cells in value.items()} for row in members[0]]
        return [{**member, "id": member.get("id", key)} for key, member in value.items()]
    for wrapper in ("results", "apps", "data", "items", "listings"):
        if isinstance(value.get(wrapper), list) and count_known(value) < 2:
            return value[wrapper]
    return [value]
