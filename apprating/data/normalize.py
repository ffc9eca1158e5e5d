"""One record of any crawl, as a Listing."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from apprating.data import cells
from apprating.data.columns import COLUMNS, FOLDED_ALIASES, STORE_SIGNS
from apprating.data.items import Link, Listing
from apprating.data.links import parse_link
from modeling_apprating.declaration import split_descriptors
from modeling_apprating.folding import fold

_STORES = {"appstore": "app_store", "ios": "app_store", "googleplay": "google_play", "android": "google_play"}
_LINE_TAGS = re.compile(r"</?(?:br|p|h[1-6]|ul|ol|li)\s*/?>", re.IGNORECASE)
_STYLE_TAGS = re.compile(r"</?(?:b|i|u|em|strong|big|small|font|a)(?:\s[^<>]{0,300})?>", re.IGNORECASE)
_BETWEEN_IMAGES = re.compile(r"\s*[;|\n]\s*|,\s+|,(?=https?://)|(?<=\.png),|(?<=\.jpg),|\s+(?=https?://)")


class _Record:
    def __init__(self, record: Mapping[str, Any], chosen: Mapping[str, str]) -> None:
        self.exact = record
        self.chosen = chosen
        self.cells = {fold(str(name)): value for name, value in record.items()}

    def candidates(self, column: str) -> Iterator[Any]:
        names = (fold(self.chosen[column]),) if column in self.chosen else FOLDED_ALIASES[column]
        return (self.cells[name] for name in names if not cells.is_missing(self.cells.get(name)))

    def first(self, column: str, convert: Callable[[Any], Any]) -> Any:
        """The first alias with a value. An empty list gives way to a later alias, such as the iPad's screenshots."""
        found = None
        for value in self.candidates(column):
            try:
                converted = convert(value)
            except ValueError as error:
                raise ValueError(f"{column}: {error}") from None
            if converted not in (None, []):
                return converted
            found = found if converted is None else converted
        return found

    def has_any(self, names: str) -> bool:
        return any(fold(name) in self.cells for name in names.split())


def is_app(record: Mapping[str, Any]) -> bool:
    """iTunes responses also hold songs, films and developers."""
    return cells.is_missing(record.get("wrapperType")) or record["wrapperType"] == "software"


def to_listing(raw: Mapping[str, Any], chosen: Mapping[str, str] | None = None) -> tuple[Listing, list[str]]:
    """The listing and any warnings. Raises ValueError, naming the column, for a cell of the wrong kind."""
    record, warnings = _Record(raw, chosen or {}), list[str]()
    listing: Listing = dict.fromkeys(COLUMNS)
    for column in ("name", "developer", "genre", "description", "scheme", "country", "url"):
        listing[column] = record.first(column, cells.as_text)
    link = parse_link(listing["url"] or "") if "/" in (listing["url"] or "") else None
    listing.update(
        app_id=_app_id(record, link, warnings),
        store=_store(record, link),
        rating=_age_rating(record),
        icon=record.first("icon", _image),
        screenshots=record.first("screenshots", _images) or [],
        rating_count=record.first("rating_count", cells.as_count),
        stars=record.first("stars", _stars),
        installs=record.first("installs", cells.as_count),
        country=(listing["country"] or "").lower() or (link and link.country),
        teacher_approved=_marked(record, "teacher_approved", "badges", r"teacher[ -]approved"),
        kids=_marked(record, "kids", "genres", r"\bkids\b"),
        reviews=record.first("reviews", _reviews),
    )
    listing["descriptors"] = _descriptors(record, listing)
    for column in ("name", "description"):
        if listing[column] and record.has_any("iconUrl") and record.has_any("primaryGenre"):
            listing[column] = cells.unescape(listing[column])
    if listing["description"] and listing["store"] == "google_play":
        listing["description"] = _without_markup(listing["description"])
    return listing, warnings


def _without_markup(text: str) -> str:
    """Play lets developers format descriptions with a few HTML tags, and each scraper keeps a different share."""
    plain = _STYLE_TAGS.sub("", _LINE_TAGS.sub("\n", text))
    return re.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]), plain).strip()


def _app_id(record: _Record, link: Link | None, warnings: list[str]) -> str | None:
    if "app_id" not in record.chosen and not cells.is_missing(record.exact.get("app_id")):
        app_id = cells.as_text(record.exact["app_id"])
    else:
        # app-store-scraper's `appId` is the bundle id; its link has the id that the store knows.
        app_id = link.app_id if link and "app_id" not in record.chosen else record.first("app_id", cells.as_text)
    if app_id and re.fullmatch(r"\d[.,]?\d*E\+\d+", app_id, re.IGNORECASE):
        if link:
            return link.app_id
        warnings.append(f"The id {app_id} was rounded by a spreadsheet: save that column as text.")
    return app_id and cells.as_id(app_id)


def _store(record: _Record, link: Link | None) -> str | None:
    if named := record.first("store", cells.as_text):
        return _STORES.get(fold(named), named.lower())
    return link.store if link else next((store for store, signs in STORE_SIGNS.items() if record.has_any(signs)), None)


def _stars(value: Any) -> float | None:
    number = cells.as_number(value)
    return number if number is not None and 0 <= number <= 5 else None


def _age_rating(record: _Record) -> str | None:
    """Kaggle and some vendors call the stars `rating`. A bare number is an age only where the scheme is given."""
    named = "rating" in record.chosen or record.first("scheme", cells.as_text)
    return record.first("rating", lambda value: cells.as_text(value) if named or _stars(value) is None else None)


def _descriptors(record: _Record, listing: Listing) -> list[str] | None:
    def strings(value: Any) -> list[str]:
        return [html.unescape(cells.as_text(item)) for item in cells.as_list(value, split_descriptors)]

    declared = record.first("descriptors", strings)
    # Both Play scrapers leave this field out, or empty, when the page shows no descriptor.
    if declared is None and listing["rating"] and record.has_any("contentRatingDescription descriptionHTML"):
        declared = []
    elements = record.cells.get("interactiveelements")
    return declared + strings(elements) if declared is not None and not cells.is_missing(elements) else declared


def _image(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value if value.get("bytes") else value.get("path") or value.get("url")
    return value.strip() if isinstance(value, str) else value


def _images(value: Any) -> list[Any]:
    return [image for item in cells.as_list(value, _BETWEEN_IMAGES.split) if (image := _image(item)) is not None]


def _marked(record: _Record, column: str, list_name: str, pattern: str) -> bool | None:
    marked = record.first(column, cells.as_boolean)
    if marked is None and re.search(pattern, str(record.cells.get(list_name, "")), re.IGNORECASE):
        return True
    return marked


def _reviews(value: Any) -> list[str] | None:
    if cells.as_count(value) is not None:
        return None  # most scrapers' `reviews` is a count
    try:
        reviews = cells.as_list(value, lambda text: text.split(" | "))
    except ValueError:
        reviews = [value]  # one review that begins with a bracket
    texts = (item.get("text") or item.get("content") if isinstance(item, Mapping) else item for item in reviews)
    return [cells.as_text(text) for text in texts if isinstance(text, str)]
