import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probner import Document, Entity, group_entities
from probner.grouping.people import is_person_label


def document(marked):
    """From text such as "Mr {Lee|PER} left"."""
    text, entities = "", []
    for plain, name, label in re.findall(r"([^{]*)(?:\{([^|]*)\|(\w+)\})?", marked):
        text += plain + name
        entities += [Entity(len(text) - len(name), len(text), name, label)] * bool(name)
    return Document(text, entities)


def grouped(*texts, **options):
    found = group_entities(map(document, texts), **options)
    return {each.name: (each.mentions, each.documents) for each in found}


def test_spellings_of_one_name():
    texts = "{SAN MIGUEL|LOC} UP. {San Miguel Corp|ORG} rose.", "{San\n  Miguel Corp|ORG} fell."
    assert group_entities(map(document, texts)) == [
        ("San Miguel Corp", "ORG", 3, 2, ["SAN MIGUEL"])
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{U.S.|LOC} {the US|LOC} {U. S.|LOC}", 1),
        ("{Procter & Gamble Co.|ORG} {Procter and Gamble's|ORG}", 1),
        ("{John F. Kennedy|PER} {J. Kennedy|PER} {President Kennedy|PER} {JFK|PER}", 1),
        ("{Vincent van Gogh|PER} {Van Gogh|PER} {Vincent|PER}", 1),
        ("{John Smith|PER} came. Mr. {Smith|PER} sat.", 1),
        ("{interleukin two|X} ({IL|X}) {IL|X}", 1),
        ("{C|X} {C++|X} {C#|X}", 3),
        ("{York|LOC} {New York|LOC}", 2),
        ("{Paris|LOC} {Paris Hilton|PER}", 2),
        ("{Washington|LOC} {Washington|PER}", 2),
        ("{Marie Curie|PER} {Pierre Curie|PER} {Curie|PER}", 3),
        ("{John Smith|PER} {John Smith Jr.|PER}", 2),
        ("{John Smith|PER} and Mrs {Smith|PER}", 2),
        ("Mr. {Bennet|PER} and {Mrs. Bennet|PER}", 2),
        ("{Emma Wood|PER}, Mr {Wood|PER} and Miss {Wood|PER}", 3),
        ("{St. George|PER} and {George|PER}", 2),
        ("{Ann Lee|PER} and {Ann|PER}", 1),
        ("{Ann|PER} and {Ann Lee|PER}", 2),
        ("{LEE|PER} QUITS. {Ann Lee|PER} left.", 1),
        ("{President Ronald Reagan|PER}, Mr {Reagan|PER}, {Reagan|PER}", 1),
        ("{Sir Walter Elliot|PER}, {Sir Walter|PER} and {Mr Elliot|PER}", 2),
        ("Capt. {Croft|PER}, {Captain Croft|PER} and Admiral {Croft|PER}", 2),
        ("{George Gordon|PER} and {Squire Gordon|PER}", 2),
        ("{Thomas Hardy|PER} and Mr {Thomas|PER}", 2),
        ("{Charles Wilcox|PER}, or {Charles|PER}, and Mr {Wilcox|PER}", 2),
        ("Mrs {Charles Musgrove|PER}, {Charles Musgrove|PER}", 2),
        ("{Mrs Charles Musgrove|PER}, {Mrs Musgrove|PER}, the {Musgroves|PER}", 3),
        ("{the late Tom Smith|PER} and {Smith|PER}", 2),
        ("{1.5%|X} {-1.5%|X} {1-5%|X} {a.b@c.org|X} {a-b@c.org|X} {A.B@c.org|X}", 5),
        ("{European Community|ORG} {European Commission|ORG} {EC|ORG}", 3),
    ],
)
def test_what_is_one_entity_in_a_document(text, expected):
    assert len(group_entities([document(text)])) == expected


def test_a_surname_belongs_to_its_own_documents_full_name():
    texts = "{Marie Curie|PER} {Curie|PER}", "{Pierre Curie|PER} {Curie|PER}", "{Curie|PER}"
    assert grouped(*texts) == {"Marie Curie": (2, 1), "Pierre Curie": (2, 1), "Curie": (1, 1)}


def test_an_abbreviation_joins_its_only_long_form_across_documents():
    texts = ["{BoE|ORG}", "{Bank of England|ORG} {BoE|ORG}"]
    assert grouped(*texts) == {"Bank of England": (3, 2)}
    assert grouped(*texts, "{Board of Education|ORG} {BoE|ORG}")["BoE"] == (1, 1)


def test_which_labels_are_people():
    labels = "PER", "Personne", "musical artists", "PersonName", "company name", "city", "paper"
    assert list(map(is_person_label, labels)) == [True] * 4 + [False] * 3
    assert grouped("{Ann Lee|pilot} {Lee|pilot}", people=["pilot"]) == {"Ann Lee": (2, 1)}


NAMES = st.lists(st.sampled_from("Ann Lee LEE Mrs A. AL Corp the . ( 's".split()), min_size=1)
MENTIONS = st.tuples(NAMES.map(" ".join), st.sampled_from(["PER", "ORG"]), st.sampled_from(" ("))


@given(st.lists(st.lists(MENTIONS, max_size=6), max_size=4))
def test_every_mention_counts_once_in_any_order_of_documents(corpus):
    documents = [document("".join(f"{{{n}|{k}}}{gap}" for n, k, gap in each)) for each in corpus]
    found = group_entities(documents)
    assert sum(each.mentions for each in found) == sum(map(len, corpus))
    assert all(1 <= each.documents <= min(each.mentions, len(corpus)) for each in found)
    assert sorted(e[1:4] for e in found) == sorted(e[1:4] for e in group_entities(documents[::-1]))


def test_memory_does_not_grow_with_the_documents():
    def peak(count):
        tracemalloc.start()
        group_entities(document("{Ann Lee|PER} of {Acme|ORG}. {Lee|PER}") for _ in range(count))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) < peak(300) + 50_000
