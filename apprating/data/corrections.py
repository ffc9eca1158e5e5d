"""A reviewer's marks, exported from the report, as corrected labels."""

import dataclasses
from pathlib import Path
from typing import Any

from apprating.data import cells
from apprating.data.files import file_records
from apprating.data.items import Listing
from apprating.errors import InputError
from modeling_apprating.declaration import Declaration, read_declaration
from modeling_apprating.folding import fold
from modeling_apprating.schemes import Rating, parse_rating
from modeling_apprating.taxonomy import DESCRIPTORS

SEVERITIES = ("none", "mild", "intense", "present")


@dataclasses.dataclass
class Correction:
    rating: Rating | None
    descriptors: dict[str, str]


class Corrections:
    """An upheld lead replaces the declared labels. A dismissed one confirms them, and so changes nothing."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.upheld: dict[tuple[str, ...], Correction] = {}
        if path is None:
            return
        try:
            records = list(file_records(Path(path), ["mark"]) or [(1, "expected a table of marks")])
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        for number, record in records:
            try:
                if isinstance(record, str):
                    raise ValueError(record)
                self._add({fold(name): "" if cells.is_missing(v) else cells.as_text(v) for name, v in record.items()})
            except ValueError as error:
                raise InputError(f"{path}, row {number}: {error}") from None

    def declaration(self, listing: Listing) -> Declaration:
        declared = read_declaration(listing)
        if (correction := self.upheld.get(_identity(listing))) is None:
            return declared
        rating = correction.rating or declared.rating
        if rating and declared.rating and rating.scheme != declared.rating.scheme:
            raise InputError(f"{listing['app_id']}: marked as {rating.label}, but declared in {declared.scheme}")
        descriptors = {**declared.descriptors, **correction.descriptors}
        return dataclasses.replace(
            declared, scheme=rating.scheme if rating else declared.scheme, rating=rating, descriptors=descriptors
        )

    def _add(self, row: dict[str, str]) -> None:
        # The export puts a quote before text that a spreadsheet would run as a formula.
        row = {name: value.removeprefix("'") for name, value in row.items()}
        mark = row.get("mark", "").lower()
        if mark not in ("upheld", "dismissed"):
            raise ValueError(f"mark must be upheld or dismissed, not {mark!r}")
        descriptors = {}
        for entry in row.get("correcteddescriptors", "").lower().split():
            key, _, severity = entry.partition(":")
            if key not in DESCRIPTORS or severity not in SEVERITIES:
                raise ValueError(f"{entry!r} is not a descriptor and severity, such as horror:mild")
            descriptors[key] = severity
        label = row.get("correctedrating")
        rating = parse_rating(label, row.get("scheme")) if label else None
        if mark == "upheld":
            self.upheld[_identity({**row, "app_id": cells.as_id(row.get("appid", ""))})] = Correction(
                rating, descriptors
            )


def _identity(fields: dict[str, Any]) -> tuple[str, ...]:
    return tuple(
        (fields.get(name) or "").lower() for name in ("store", "country", "app_id" if fields["app_id"] else "name")
    )
