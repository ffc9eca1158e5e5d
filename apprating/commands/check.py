"""`apprating check`: a developer's questionnaire beside what their listing shows."""

import dataclasses
from argparse import Namespace
from typing import Any

from apprating.commands.options import rating_options
from apprating.data.fastlane import Fastlane
from apprating.data.items import Failure, ReadOptions, Row
from apprating.data.loader import Loader
from apprating.data.questionnaire import Questionnaire, read_questionnaire
from apprating.errors import InputError
from apprating.findings import expected_ratings, find_problems
from apprating.printable import printable
from apprating.report.wording import describe_evidence
from apprating.terminal import plural, print_table, say
from modeling_apprating.schemes import SCHEMES, UnknownRating, parse_rating
from modeling_apprating.taxonomy import DESCRIPTORS, FEATURES, TITLES, TRAIT_THRESHOLD

STORE_TITLES = {"app_store": "App Store", "google_play": "Google Play"}


def run(args: Namespace) -> int:
    project = Fastlane.find(args.folder) if args.folder.is_dir() else None
    if project is None:
        raise InputError(f"{args.folder}: no fastlane metadata, such as fastlane/metadata/en-US/description.txt")
    form = read_questionnaire(args.rating_config) if args.rating_config else None
    if form is None and project.ios_locales and not _names_apple_rating(args.rating):
        form = project.questionnaire()
    declared = _declare(project.rows(form or Questionnaire()), form, args.rating)

    from apprating.rater import load_rater

    rater, problems = load_rater(args.model), 0
    for row, answers in declared:
        loaded = Loader(ReadOptions(download=False)).with_images(row)
        try:
            if isinstance(loaded, Failure):
                raise ValueError(loaded.cause)
            result = rater(loaded.listing, **rating_options(args))
        except ValueError as error:
            raise InputError(f"{args.folder}: {error}") from None
        for warning in loaded.warnings + result["warnings"]:
            say(f"Warning: {warning}")
        problems += _report(result, answers, set(args.accept))
    return 1 if problems else 0


def _names_apple_rating(label: str | None) -> bool:
    try:
        return label is not None and parse_rating(label).scheme.startswith("apple")
    except UnknownRating as error:
        raise InputError(f"--rating: {error}") from None


def _declare(rows: list[Row], form: Questionnaire | None, label: str | None) -> list[tuple[Row, dict[str, str]]]:
    """Each platform's listing with its declaration. With both platforms, a label goes to the store that uses it."""
    labelled = "app_store" if _names_apple_rating(label) else "google_play"
    declared = []
    for row in rows:
        fields: dict[str, Any] = {"rating": None, "scheme": None, "descriptors": None}
        answers = {}
        if label and (len(rows) == 1 or row.listing["store"] == labelled):
            rating = parse_rating(label, "apple-2025" if labelled == "app_store" else None)
            fields |= {"rating": rating.label, "scheme": rating.scheme}
        elif form and (len(rows) == 1 or row.listing["store"] == "app_store"):
            fields = {
                "rating": form.rating("apple-2025").label,
                "scheme": "apple-2025",
                "descriptors": form.advisories(),
            }
            answers = form.answers
        declared.append((dataclasses.replace(row, listing=row.listing | fields), answers))
    return declared


def _report(result: dict[str, Any], answers: dict[str, str], accepted: set[str]) -> int:
    title = f"{result['name'] or result['app_id']} ({STORE_TITLES[result['store']]})"
    print_table(title, ("Question", "Your answer", "The listing shows", "Evidence"), _answer_rows(result, answers))
    ratings = [
        (SCHEMES[name].title, from_answers or "", expected + (" (derived)" if SCHEMES[name].derived_from else ""))
        for name, from_answers, expected in expected_ratings(result, answers)
    ]
    print_table("Ratings", ("Scheme", "Your answers need", "With the listing, expect"), ratings)
    if result["declared_rating"] is None:
        print("No rating is declared, so nothing was compared. Pass --rating-config FILE or --rating LABEL.\n")
        return 0
    findings = find_problems(result, answers, accepted)
    for finding in findings:
        advice = f" If you have checked it, pass --accept {finding.key}." if finding.key else ""
        print(printable(f"Accepted: {finding.text}" if finding.accepted else f"Look again: {finding.text}{advice}"))
    count = sum(not finding.accepted for finding in findings)
    outcome = f"{plural(count, 'thing')} to look at again" if count else "Nothing to look at again"
    print(f"{outcome} for {result['declared_rating']}. This reads the listing only, not the app.\n")
    return count


def _answer_rows(result: dict[str, Any], answers: dict[str, str]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for key in dict.fromkeys([*DESCRIPTORS, *FEATURES, *answers]):
        shown, evidence = "not checked", ""
        if key in DESCRIPTORS:
            seen = result["descriptors"][key]
            shown = f"{seen['severity']} ({seen['probability']:.0%})"
            evidence = describe_evidence(seen["evidence"][0]) if seen["evidence"] and seen["severity"] != "none" else ""
        elif key in FEATURES:
            score = result["features"][key]
            shown = f"{'present' if score >= TRAIT_THRESHOLD else 'none'} ({score:.0%})"
        rows.append((TITLES[key], answers.get(key, "not answered"), shown, evidence[:70]))
    return rows
