import json

import pytest

from apprating.data.questionnaire import read_questionnaire
from modeling_apprating.taxonomy import DESCRIPTORS

SLOTS = "Spin the casino slot machines, bet your coins at poker and blackjack, and win the jackpot."
NOTES = "Keep your notes and shopping lists in one place, and find them again quickly."
NOTHING = {"GAMBLING": 0, "HORROR": 0, "GAMBLING_CONTESTS": 0, "REALISTIC_VIOLENCE": 0}


@pytest.fixture
def project(tmp_path):
    def write(description, answers=None, platform="en-US/description.txt"):
        path = tmp_path / "fastlane" / "metadata" / platform
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(description)
        if answers is not None:
            (tmp_path / "fastlane" / "age.json").write_text(json.dumps(answers))
        return tmp_path

    return write


def test_a_fair_questionnaire_passes_and_an_unchecked_answer_sets_its_minimum(cli, project):
    outcome = cli("check", project(NOTES, {**NOTHING, "gunsOrOtherWeapons": "FREQUENT"}))
    lines = [" ".join(line.split()) for line in outcome.out.splitlines()]
    assert outcome.code == 0
    assert "Guns or other weapons intense not checked" in lines
    assert (
        next(line for line in lines if line.startswith(("App Store", "ESRB")))
        == "App Store, from 2025 13+ 13+ (derived)"
    )


def test_a_finding_fails_until_it_is_answered_or_accepted(cli, project):
    outcome = cli("check", project(SLOTS, NOTHING))
    assert outcome.code == 1 and "--accept simulated_gambling" in outcome.out
    assert cli("check", project(SLOTS), "--accept", "simulated_gambling").code == 0
    assert cli("check", project(SLOTS, NOTHING | {"GAMBLING": 2})).code == 0


def test_android_takes_a_label(cli, project):
    folder = project(SLOTS, platform="android/en-US/full_description.txt")
    assert "nothing was compared" in cli("check", folder).out
    assert [cli("check", folder, "--rating", label).code for label in ("everyone", "Mature 17+", "7 or so")] == [
        1,
        0,
        2,
    ]


def test_content_that_apple_refuses_cannot_be_accepted(cli, project):
    outcome = cli("check", project(NOTES, {"sexualContentGraphicAndNudity": "INFREQUENT"}), "--accept", "rating")
    assert outcome.code == 1 and "not allowed" in outcome.out


@pytest.mark.parametrize(
    ("answers", "content", "label"),
    [
        ({"GAMBLING": 1}, {"simulated_gambling": "mild"}, "13+"),
        ({"gambling": True, "contests": None}, {"gambling": "present"}, "18+"),
        ({"data": {"attributes": {"horrorOrFearThemes": "FREQUENT_OR_INTENSE"}}}, {"horror": "intense"}, "13+"),
        ({"lootBox": True, "ageRatingOverrideV2": "SIXTEEN_PLUS"}, {"loot_boxes": "present"}, "16+"),
    ],
)
def test_every_generation_of_the_questionnaire(tmp_path, answers, content, label):
    (tmp_path / "a.json").write_text(json.dumps(answers))
    form = read_questionnaire(tmp_path / "a.json")
    assert (form.answers, form.rating("apple-2025").label) == (content, label)


def test_an_unanswered_question_is_unknown_and_a_bad_answer_is_named(audit, cli, project):
    (result,) = audit(project(NOTES, {"HORROR": 1})).results
    assert {key: found["declared"] for key, found in result["descriptors"].items()} == dict.fromkeys(DESCRIPTORS) | {
        "horror": "mild"
    }
    outcome = cli("check", project(NOTES, {"HORROR": "sometimes"}))
    assert outcome.code == 2 and "age.json" in outcome.err and "sometimes" in outcome.err
