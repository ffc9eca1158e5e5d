"""fastlane's `deliver` (App Store) and `supply` (Google Play) folders."""

import contextlib
import re
from pathlib import Path

from apprating.data.items import Row
from apprating.data.json_records import parse_json
from apprating.data.normalize import to_listing
from apprating.data.questionnaire import Questionnaire, is_questionnaire, read_questionnaire
from apprating.data.text_files import read_text
from apprating.errors import InputError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
SCREENSHOT_FOLDERS = ("phone", "sevenInch", "tenInch", "tv", "wear")
# Stores show ten screenshots at most; the rest are the same scenes for other devices.
MAX_SCREENSHOTS = 10


class Fastlane:
    def __init__(self, folder: Path, metadata: Path) -> None:
        self.folder = folder
        self.metadata = metadata
        self.root = metadata.parent.parent if metadata.parent.name == "fastlane" else metadata.parent

    @classmethod
    def find(cls, folder: Path) -> "Fastlane | None":
        """`folder` may be the project, its `fastlane` folder or the `metadata` folder in that."""
        base = folder.resolve()
        for metadata in (base / "fastlane" / "metadata", base / "metadata", base):
            project = cls(folder, metadata)
            if project.ios_locales or project.android_locales:
                return project
        return None

    @property
    def ios_locales(self) -> list[Path]:
        return _by_preference([file.parent for file in self.metadata.glob("*/description.txt")])

    @property
    def android_locales(self) -> list[Path]:
        return _by_preference([file.parent for file in self.metadata.glob("android/*/full_description.txt")])

    def rows(self, questionnaire: Questionnaire | None = None) -> list[Row]:
        """One listing for each platform, in English where there is a choice."""
        ios = [self._ios_row(questionnaire or self.questionnaire())] if self.ios_locales else []
        return ios + ([self._android_row()] if self.android_locales else [])

    def questionnaire(self) -> Questionnaire | None:
        """The file that the Deliverfile names, or else the one JSON file that holds the questionnaire's keys."""
        fastlane = self.metadata.parent
        settings = "".join(self._text([fastlane], name) or "" for name in ("Deliverfile", "Fastfile"))
        if named := re.search(r"""^[^#\n]*app_rating_config_path[\s(:]*["']([^"']+)["']""", settings, re.MULTILINE):
            for path in (self.root / named[1], fastlane / named[1]):
                if self._is_inside(path):
                    return read_questionnaire(path)
        found = []
        for path in sorted([*fastlane.glob("*.json"), *self.metadata.glob("*.json")]):
            with contextlib.suppress(ValueError):
                # A broken file that is named for the rating must be reported, not passed over.
                if self._is_inside(path) and ("rating" in path.name or is_questionnaire(parse_json(read_text(path)))):
                    found.append(path)
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise InputError(
                f"{self.folder}: {names} both hold a rating; set app_rating_config_path in the Deliverfile"
            )
        return read_questionnaire(found[0]) if found else None

    def _ios_row(self, form: Questionnaire | None) -> Row:
        locales = self.ios_locales
        screenshots = self.metadata.parent / "screenshots"
        folders = [screenshots / locales[0].name, *_by_preference(list(screenshots.glob("*/")))]
        shots = next(filter(None, map(_images, folders)), [])
        category = self._text([self.metadata], "primary_category.txt") or ""
        record: dict = {
            "store": "app_store",
            "name": self._text([locales[0], self.metadata / "default", *locales], "name.txt"),
            "genre": _category_name(category),
            "description": self._text(locales, "description.txt"),
            "icon": next((path for path in _images(self.metadata) if path.stem == "app_icon"), None),
            "screenshots": [shot for shot in shots if shot.stem.endswith("_framed")] or shots,
        }
        if form is not None:
            rating = form.rating(form.scheme).label
            record |= {"rating": rating, "scheme": form.scheme, "descriptors": form.advisories(), "kids": form.kids}
        return self._row(record, form.warnings if form else [])

    def _android_row(self) -> Row:
        locales = self.android_locales
        images = [locale / "images" for locale in locales]
        folders = [folder / f"{device}Screenshots" for folder in images for device in SCREENSHOT_FOLDERS]
        record = {
            "store": "google_play",
            "name": self._text(locales, "title.txt"),
            "description": self._text(locales, "full_description.txt"),
            "icon": next((path for folder in images for path in _images(folder) if path.stem == "icon"), None),
            "screenshots": next(filter(None, map(_images, folders)), []),
        }
        return self._row(record, [])

    def _row(self, record: dict, warnings: list[str]) -> Row:
        record["app_id"] = self.root.name
        record["icon"] = record["icon"] and record["icon"].relative_to(self.root).as_posix()
        shots = record["screenshots"][:MAX_SCREENSHOTS]
        record["screenshots"] = [shot.relative_to(self.root).as_posix() for shot in shots]
        return Row(to_listing(record)[0], str(self.folder), folder=self.root, warnings=list(warnings))

    def _is_inside(self, path: Path) -> bool:
        return path.is_file() and path.resolve().is_relative_to(self.root)

    def _text(self, folders: list[Path], name: str) -> str | None:
        texts = (read_text(folder / name).strip() for folder in folders if self._is_inside(folder / name))
        return next(filter(None, texts), None)


def _by_preference(locales: list[Path]) -> list[Path]:
    return sorted(locales, key=lambda path: (path.name != "en-US", path.name[:2] != "en", path.name != "default", path))


def _images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in IMAGE_SUFFIXES)


def _category_name(category: str) -> str:
    """HEALTH_AND_FITNESS and MZGenre.Games, as the store shows them."""
    return category.removeprefix("MZGenre.").replace("_AND_", " & ").replace("_", " ").title()
