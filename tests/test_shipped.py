"""The packaged rater, on listings that were written for these tests and never trained on."""

import csv
import json
from pathlib import Path

import pytest

from apprating.shipped import EXAMPLE_LISTINGS, SHIPPED_RATER
from modeling_apprating.schemes import SCHEMES

with (Path(__file__).parent / "data" / "behaviour.csv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file))
# docs/results.md describes them.
KNOWN_FAILURES = {"shooter for kids (en)", "buried (en)", "sports betting (fr)", "dating (fr)"}
SLOTS = {"name": "Lucky", "genre": "Games", "description": CASES[0]["description"]}
TODDLERS = {"name": "Bunny", "description": "Toddlers and preschool kids colour cute animals and sing nursery rhymes."}


@pytest.fixture(scope="module")
def behaviour(shipped):
    return shipped([{"description": case["description"], "rating": "4+"} for case in CASES], precision="fp32")


def case_parameters():
    for index, case in enumerate(CASES):
        name = f"{case['case']} ({case['language']})"
        yield pytest.param(index, id=name, marks=[pytest.mark.xfail] * (name in KNOWN_FAILURES))


@pytest.mark.parametrize("index", list(case_parameters()))
def test_behaviour(behaviour, index):
    """A rating is a minimum, or exact after "=". Content is any one of those given, or none of those after "!"."""
    result, rating, content = behaviour[index], CASES[index]["expected_rating"], CASES[index]["expected_content"]
    ladder = SCHEMES["apple"].labels
    if rating.startswith("="):
        assert result["predicted_rating"] == rating[1:] and result["flags"] == []
    elif rating:
        assert ladder.index(result["predicted_rating"]) >= ladder.index(rating)
    if content:
        found = any(result["descriptors"][key.lstrip("!")]["severity"] != "none" for key in content.split("|"))
        assert found != content.startswith("!")


def test_childrens_listings_have_child_appeal_in_every_language(behaviour):
    appeal = [
        (case["case"] in ("colouring book", "alphabet"), r["child_appeal"] >= 0.5)
        for case, r in zip(CASES, behaviour, strict=True)
        if case["kind"] == "plain"
    ]
    assert sum(high for for_children, high in appeal if for_children) >= 8
    assert not any(high for for_children, high in appeal if not for_children)


def test_the_example_audit(audit):
    results = {result["name"]: result for result in audit(EXAMPLE_LISTINGS, model=None).results}
    assert results["Golden Reels"]["flags"] == ["malpractice", "undisclosed"]
    assert {"image": "slots.png"} in results["Golden Reels"]["descriptors"]["simulated_gambling"]["evidence"]
    assert "below_minimum" in results["Dose Guide"]["flags"] and results["Dose Guide"]["risk"] == 1
    assert results["Pony Party"]["flags"] == ["disguise"]
    assert not any(
        results[name]["flags"] for name in ("Plain Browser", "Tide Tables", "Little Bear Colours", "Shared Lists")
    )


def test_flags_need_a_known_declaration_and_enough_to_go_on(shipped):
    assert shipped(SLOTS | {"rating": "4+"})["flags"] == ["malpractice"]
    assert shipped(SLOTS)["flags"] == []
    assert shipped(SLOTS | {"rating": "4+", "descriptors": []}, flag_rate=0)["flags"] == []
    thin = shipped({"name": "Casino", "description": "Casino slots", "rating": "4+", "descriptors": []})
    assert thin["flags"] == [] and "too little" in thin["warnings"][0]
    unseen = shipped(TODDLERS | {"rating": "9+", "descriptors": ["Infrequent/Mild Horror/Fear Themes"]})
    assert unseen["flagged_descriptors"] == {"unverifiable": ["horror"]}


def test_the_papers_rule_flags_every_disagreement(shipped):
    plain = {"description": CASES[35]["description"], "rating": "17+"}
    assert shipped(plain)["flags"] == []
    assert shipped(plain, flag_rule="paper")["flags"] == ["disguise"]


def test_a_dated_rule_does_not_accuse_an_older_app(shipped):
    older, lower = (shipped(SLOTS | {"rating": label, "descriptors": ["Gambling"]}) for label in ("PEGI 12", "PEGI 3"))
    assert "below_minimum" not in older["flags"] and "older app" in older["warnings"][0]
    assert "below_minimum" in lower["flags"]


def test_derived_schemes_follow_their_own_rules(shipped):
    assert shipped(SLOTS, scheme="acb")["predicted_rating"] == "Restricted to 18+"
    dating = shipped(
        {"description": "A dating app for singles. Match with someone and go on a date."}, scheme="apple-2025"
    )
    assert (dating["predicted_rating"], dating["derived"]) == ("18+", True)
    loot = {
        "description": "Collect friendly pets. Buy loot boxes with gems to get random rare items. Open gacha crates."
    }
    assert SCHEMES["acb"].labels.index(shipped(loot)["ratings"]["acb"]) >= 2


def test_taking_the_evidence_away_lowers_the_probability(shipped):
    sentences = [
        "Build a house by the sea.",
        "Order whisky, beer and cocktails at the bar.",
        "Plant a garden of roses.",
    ]
    found = shipped({"description": " ".join(sentences)})["descriptors"]["alcohol_tobacco_drugs"]
    assert found["evidence"] == [{"text": sentences[1]}]
    without = [shipped({"description": " ".join(sentences[:i] + sentences[i + 1 :])}) for i in range(3)]
    first, cited, last = (result["descriptors"]["alcohol_tobacco_drugs"]["probability"] for result in without)
    assert cited < found["probability"] / 3 and cited < min(first, last) / 3


def test_an_unseen_language_gets_a_warning(shipped):
    finnish = "Tallenna päivittäiset menosi ja suunnittele kuukauden talousarvio helposti yhdellä silmäyksellä."
    assert "language" in shipped({"description": finnish})["warnings"][0]


def test_reviews_are_quoted_and_childrens_programmes_are_summed_up(audit, tmp_path):
    reviews = [
        "Lovely colours and it loads quickly.",
        "It is all slot machines and my son keeps betting coins in the casino.",
    ]
    rows = [
        SLOTS | {"rating": "4+", "descriptors": [], "reviews": reviews, "kids": True, "teacher_approved": "yes"},
        TODDLERS | {"rating": "4+", "teacher_approved": True},
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    outcome = audit(tmp_path / "a.json", model=None)
    assert outcome.results[0]["reviews"]["simulated_gambling"] == reviews[1:]
    assert "Teacher Approved: 1 of 2 are leads" in outcome.out and "Kids category: 1 of 1" in outcome.out


def test_the_weights_are_within_their_limits():
    rater, everything = (
        sum(p.stat().st_size for p in folder.rglob("*")) for folder in (SHIPPED_RATER, SHIPPED_RATER.parent)
    )
    assert rater < 40e6 and everything < 55e6
    config = json.loads((SHIPPED_RATER / "config.json").read_text())
    assert len(config["vision_revision"]) == len(config["text_revision"]) == 40
