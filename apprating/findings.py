"""What a developer should look at again before submitting."""

from typing import Any, NamedTuple

from apprating.report.wording import describe_evidence, predicted_descriptors, undeclared_descriptors
from modeling_apprating.minimums import minimum_rating
from modeling_apprating.schemes import SCHEMES
from modeling_apprating.taxonomy import FEATURES, TITLES, TRAIT_THRESHOLD

# Loot boxes, dating and social media have no calibrated threshold, so failing a build needs a clear case.
SURE_FEATURE = 0.8


class Finding(NamedTuple):
    # What `--accept` takes to silence it. None where the store's own rules decide.
    key: str | None
    text: str
    accepted: bool


def expected_ratings(result: dict[str, Any], answers: dict[str, str]) -> list[tuple[str, str | None, str]]:
    """For each scheme, Apple's 2025 ladder first: what the answers force, and what to expect with the listing too."""
    seen = {key: descriptor["severity"] for key, descriptor in result["descriptors"].items()}
    seen |= {key: "present" for key in FEATURES if result["features"][key] >= TRAIT_THRESHOLD}
    ratings = []
    for name in sorted(SCHEMES, key=lambda name: name != "apple-2025"):
        labels = SCHEMES[name].labels
        forced = minimum_rating(name, answers).step
        # A new submission is under every rule, however recent.
        usual = minimum_rating(name, answers, usual=True).step
        expected = max(usual, minimum_rating(name, seen).step, labels.index(result["ratings"][name]))
        known = bool(answers) and (name.startswith("apple") or forced > 0)
        ratings.append((name, labels[forced] if known else None, labels[expected]))
    return ratings


def find_problems(result: dict[str, Any], answers: dict[str, str], accepted: set[str]) -> list[Finding]:
    scheme = result["declared_scheme"]
    declared = SCHEMES[scheme].labels.index(result["declared_rating"])
    too_low = "malpractice" in result["flags"]

    def raises_rating(key: str, severity: str) -> bool:
        return minimum_rating(scheme, {key: severity}).step > declared

    suspects = [
        key
        for key in predicted_descriptors(result)
        if key in undeclared_descriptors(result) or raises_rating(key, result["descriptors"][key]["severity"])
    ]
    found: dict[str, str] = {}
    for key, seen in result["descriptors"].items():
        explains = too_low and key in suspects and (key == suspects[0] or seen["probability"] >= 0.5)
        if explains or key in result["flagged_descriptors"].get("undisclosed", ()):
            quotes = " / ".join(f"“{describe_evidence(item)}”" for item in seen["evidence"][:2])
            found[key] = f"{TITLES[key]} looks {seen['severity']}: {quotes}"
    for key in FEATURES:
        sure = result["features"][key] >= SURE_FEATURE and not result["too_little"]
        if sure and answers.get(key, "none") == "none" and raises_rating(key, "present"):
            found[key] = (
                f"The listing suggests {TITLES[key].lower()}. {minimum_rating(scheme, {key: 'present'}).reasons[0]}"
            )

    findings = [Finding(None, rule, False) for rule in result["broken_rules"]]
    findings += [Finding(key, text, key in accepted) for key, text in found.items()]
    # Where descriptors explain the higher rating, accepting them settles it too.
    if too_low and not found:
        quotes = " / ".join(f"“{describe_evidence(item)}”" for item in result["rating_evidence"][:2])
        findings.append(
            Finding("rating", f"The listing points to {result['ratings'][scheme]}: {quotes}", "rating" in accepted)
        )
    return findings
