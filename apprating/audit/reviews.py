"""Users' reviews that bear on a flagged app's descriptors."""

from typing import Any

from apprating.report.wording import is_lead, undeclared_descriptors

MAX_REVIEWS = 200
MAX_REVIEW_CHARACTERS = 2000
QUOTES_PER_DESCRIPTOR = 3


def quote_reviews(
    result: dict[str, Any], reviews: list[str], rater: Any, options: dict[str, Any]
) -> dict[str, list[str]]:
    """The rater reads each review as it would a description. Reviews change no probability and no flag."""
    keys = undeclared_descriptors(result) if is_lead(result) else []
    if not keys:
        return {}
    texts = list(dict.fromkeys(review[:MAX_REVIEW_CHARACTERS] for review in reviews[:MAX_REVIEWS]))
    rated = zip(texts, rater([{"description": text} for text in texts], **options), strict=True)
    found = [(text, review["descriptors"]) for text, review in rated if "error" not in review]
    quotes = {}
    for key in keys:
        bearing = sorted(
            ((seen[key]["probability"], text) for text, seen in found if seen[key]["evidence"]), reverse=True
        )
        if bearing:
            quotes[key] = [text for _, text in bearing[:QUOTES_PER_DESCRIPTOR]]
    return quotes
