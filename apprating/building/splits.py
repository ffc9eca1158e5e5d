"""Which split each listing goes to."""

import collections
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from apprating.data.items import Listing, Row
from modeling_apprating.declaration import read_declaration
from modeling_apprating.folding import fold

SPLITS = ("train", "validation", "test")
HELD_OUT_SHARE = 0.1  # for each of validation and test


class Curation(NamedTuple):
    """For each rating and genre, how many of the most popular apps train, and how many after them test."""

    train: int = 30
    test: int = 10


def _group(listing: Listing) -> str:
    return fold(listing["developer"] or "") or fold(
        listing["name"] or listing["app_id"] or listing["description"] or ""
    )


def split_of(row: Row) -> str:
    """A file that is named for a split keeps it. Otherwise all of a developer's apps go to one split."""
    if named := re.search(rf"(?:^|:)({'|'.join(SPLITS)})(?:$|[-.])", Path(row.file).name):
        return named[1]
    place = int.from_bytes(hashlib.sha256(_group(row.listing).encode()).digest()[:4]) / 2**32
    return "test" if place < HELD_OUT_SHARE else "validation" if place < 2 * HELD_OUT_SHARE else "train"


def curate(rows: Sequence[Row], curation: Curation) -> list[str | None]:
    """The second paper's selection. None leaves a row out, as the paper does the lowest rating."""
    groups = collections.defaultdict(list)
    for index, row in enumerate(rows):
        rating = read_declaration(row.listing).rating
        if rating and rating.step > 0:
            groups[rating, fold(row.listing["genre"] or "")].append(index)
    splits: list[str | None] = [None] * len(rows)
    for members in groups.values():
        # The sort is stable, so the crawl's own order, its rank, breaks ties.
        members.sort(key=lambda i: (-(rows[i].listing["rating_count"] or 0), -(rows[i].listing["stars"] or 0)))
        for place, index in enumerate(members[: curation.train + curation.test]):
            tuning = "validation" if split_of(rows[index]) == "validation" else "train"
            splits[index] = tuning if place < curation.train else "test"
    seen = {_group(row.listing) for row, split in zip(rows, splits, strict=True) if split in ("train", "validation")}
    return [None if s == "test" and _group(row.listing) in seen else s for row, s in zip(rows, splits, strict=True)]
