import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_apprating.declaration import read_declaration
from modeling_apprating.descriptor_strings import APPLE_GRADED, parse_descriptor
from modeling_apprating.minimums import RULES, minimum_rating
from modeling_apprating.schemes import SCHEMES, Rating, UnknownRating, parse_rating
from modeling_apprating.taxonomy import DESCRIPTORS, SUBCATEGORIES

RATINGS = [Rating(name, step) for name, scheme in SCHEMES.items() for step in range(len(scheme.labels))]
RETYPED = st.sampled_from([str, str.upper, str.lower, lambda text: f" {text.replace(' ', chr(160))}\t"])


def declared(rating, descriptors, **fields):
    return read_declaration({"rating": rating, "descriptors": descriptors, **fields})


@given(st.sampled_from(RATINGS), RETYPED)
def test_every_label_is_read_however_it_is_typed(rating, retype):
    assert parse_rating(retype(rating.label), rating.scheme) == rating


@given(st.text(max_size=20), st.sampled_from([None, *SCHEMES]))
def test_any_text_is_a_rating_or_is_reported(text, scheme):
    declaration = read_declaration({"rating": text, "scheme": scheme})
    assert declaration.rating in RATINGS or declaration.warnings or not text.strip()


@pytest.mark.parametrize(
    ("label", "hints", "expected"),
    [
        ("4+", {}, ("apple", 0)),
        ("13+", {"scheme": "apple"}, ("apple-2025", 2)),
        ("12+", {"store": "google_play"}, ("iarc", 2)),
        ("Mature", {}, ("acb", 2)),
        ("Mature 17+", {}, ("esrb", 3)),
        ("Parental guidance", {"country": "AU"}, ("acb", 1)),
        ("USK ab 18 Jahren", {}, ("usk", 4)),
        ("Rated for 19+", {}, ("iarc", 4)),
        ("16", {"scheme": "PEGI"}, ("pegi", 3)),
    ],
)
def test_labels_that_ladders_share(label, hints, expected):
    assert parse_rating(label, **hints) == expected


@pytest.mark.parametrize(
    ("label", "hints"),
    [
        ("Parental Guidance", {"country": "de"}),
        ("Parental Guidance", {}),
        ("M", {}),
        ("Unrated", {}),
        ("Teen", {"scheme": "pegi"}),
    ],
)
def test_ambiguous_or_unrated_labels_are_refused(label, hints):
    with pytest.raises(UnknownRating):
        parse_rating(label, **hints)


@given(
    st.dictionaries(st.sampled_from([k for k in DESCRIPTORS if k in APPLE_GRADED]), st.booleans()),
    RETYPED,
    st.booleans(),
)
def test_apple_descriptors_round_trip(content, retype, joined):
    strings = [
        retype(f"{'Frequent/Intense' if strong else 'Infrequent/Mild'} {APPLE_GRADED[key].split('|')[0]}")
        for key, strong in content.items()
    ]
    found = declared("17+", ", ".join(strings) if joined else strings)
    assert found.content == {key: "intense" if strong else "mild" for key, strong in content.items()}
    assert not found.warnings


def test_an_unknown_string_is_reported_and_never_read_as_nothing_declared():
    found = declared("9+", ["Infrequent Horror/Fear Themes", "Harvoin/lievä väkivalta"])
    assert found.descriptors == {**dict.fromkeys(DESCRIPTORS), "horror": "mild"}
    assert "Harvoin" in found.warnings[0]


def test_unknown_and_empty_declarations_differ():
    assert set(declared("4+", None).descriptors.values()) == {None}
    assert set(declared("4+", []).descriptors.values()) == {"none"}
    assert [key for key, value in declared("Teen", []).descriptors.items() if value is None] == [
        "horror",
        "medical",
        "web_access",
        "contests",
    ]


def test_gambling_depends_on_the_scheme():
    assert declared("17+", ["Gambling"]).content == {"gambling": "present"}
    assert declared("PEGI 12", ["Gambling"]).content == {"simulated_gambling": "mild"}
    either = declared("17+", ["Gambling and Contests"]).descriptors
    assert (either["gambling"], either["contests"], either["horror"]) == (None, None, "none")


def test_every_advisory_string_in_the_data_is_known(shared):
    with (shared / "data" / "advisory-strings.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            assert parse_descriptor(row["string"], "apple") == (row["descriptor"], row["severity"])


@pytest.mark.parametrize(
    ("scheme", "content", "label"),
    [
        ("apple", {"web_access": "present"}, "17+"),
        ("apple-2025", {"web_access": "present"}, "16+"),
        ("apple-2025", {"horror": "mild", "simulated_gambling": "intense"}, "18+"),
        ("apple-2025", {"dating": "present"}, "18+"),
        ("apple", {"contests": "mild", "loot_boxes": "present"}, "4+"),
        ("acb", {"loot_boxes": "present"}, "Mature"),
        ("acb", {"simulated_gambling": "mild"}, "Restricted to 18+"),
        ("esrb", {"realistic_violence": "intense"}, "Everyone"),
    ],
)
def test_minimums(scheme, content, label):
    assert SCHEMES[scheme].labels[minimum_rating(scheme, content).step] == label


@given(
    st.sampled_from(list(RULES)),
    st.dictionaries(st.sampled_from(DESCRIPTORS), st.just("mild")),
    st.sampled_from(DESCRIPTORS),
)
def test_more_content_never_lowers_a_minimum(scheme, content, key):
    assert minimum_rating(scheme, {**content, key: "intense"}).step >= minimum_rating(scheme, content).step


def test_the_taxonomy_has_the_papers_shape():
    categories = [entry.category for entry in SUBCATEGORIES.values()]
    assert (len(set(categories)), len(categories), categories.count("Substance use")) == (9, 30, 6)
    assert all(2 <= categories.count(name) <= 6 for name in categories)
    assert {entry.descriptor for entry in SUBCATEGORIES.values()} == set(DESCRIPTORS)
