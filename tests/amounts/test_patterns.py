import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probner import Entity
from probner.amounts import KINDS, Match, find_amounts, kinds_of, overlay
from probner.language import EntityType

MARKED = {
    "en": """On {Monday, Sept. 1,\n  1987|date} and {2020-05-01|date}T{10:30:00Z|time}
        {5/6/21|date}, the {1990s|date}; {first quarter of 1987|date}
        {yesterday|date} at {4:30 p.m. EST|time}
        {300 mln U.S. dlrs|money}, {$1.2 billion|money}, {£5m|money}, {1999 euros|money}
        {hundreds of millions of dollars|money} or {two hundred and fifty pounds|money}
        {5 pct|percent}, {-0.5%|percent}, {Twenty-eight per cent|percent}
        from {5|percent} to {7-1/2 percent|percent}; it rose in {1987|date} to {9%|percent}
        {2000 tonnes|quantity} at {80 km/h|quantity}; he weighs {200 pounds|quantity}
        She left in {May|date}. Brazil in {1994|date} won it, and {5 billion won|money}
        Write to {a.b@example.org|email} (see {https://example.org/a_(b)/2020|url}).
        May said that we may march. Theresa May got a letter from May's aunt, and one from May.
        He wrote to May in {April|date} and {June|date}
        2000 people, version 1.2.10, 555-2019, 300 mln shares, the fall of Rome, 3 in a row
        Blocks: 5\n\npercent, and cells: 7\tdollars""",
    "de": """Am {3. Oktober 1990|date} um {14.30 Uhr|time}: {2,5 Mio. Euro|money}, {5 €|money}
        {einundzwanzig Prozent|percent} auf {12 Kilometern|quantity}
        {morgen|date}, guten Morgen""",
    "es": """El {5 de mayo de 2020|date} a las {10|time}, {3.270 millones de pesetas|money}
        un {nueve por ciento|percent} de {treinta y cinco kilos|quantity}
        Julio vio dos nuevos goles por la mañana""",
    "fr": """Le {1er août 2016|date} à {14h30|time}, {4 millions d’euros|money}, {10 000 $|money}
        {50 %|percent} de {soixante kilomètres|quantity}; il a été 3 heures avec deux livres""",
    "it": """Il {9 maggio 1987|date} alle {10:15|time}, {ventimila euro|money}
        {1,2 per cento|percent} di {385 metri|quantity}; tre lati nuovi""",
    "nl": """Op {27 januari 2006|date} om {9.00 uur|time}, {€ 15.000|money}
        {vijfentwintig procent|percent} van {28 kilometer|quantity}; het duurt 3 uur""",
    "pt": """Em {19 de setembro de 2001|date} às {9h|time}, {R$ 2 bilhões|money}, {50 reais|money}
        {vinte e um por cento|percent} de {15 600 toneladas|quantity} no Rio de Janeiro""",
    "ja": "{2020-05-01|date} {¥500|money} {5%|percent}",
    "unknown": "{May 5|date}",
}
MARK = re.compile(r"\{([^|]*)\|(\w+)\}")


def found(text, language="en"):
    return [(text[m.start : m.end], m.kind) for m in find_amounts(text, language)]


@pytest.mark.parametrize(
    ("language", "marked"),
    [(code, line) for code, text in MARKED.items() for line in text.split("\n        ")],
)
def test_examples(language, marked):
    assert found(MARK.sub(r"\1", marked), language) == MARK.findall(marked)


@pytest.mark.parametrize(
    ("label", "words", "language", "kinds"),
    [
        ("Percentages", (), "fr", ["percent"]),
        ("E-mail address", (), "en", ["email"]),
        ("quantite", (), "fr", ["quantity"]),
        ("data", (), "it", ["date"]),
        ("data", (), "en", []),
        ("WHEN", ("dates", "times"), "en", ["date", "time"]),
        ("date", ("fruit",), "en", []),
    ],
)
def test_which_types_have_patterns(label, words, language, kinds):
    assert kinds_of(EntityType(label, words), language) == kinds


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("the Sunday Times", "Sunday Times", ["Sunday Times|name"]),
        ("5 U.S. dollars", "U.S.", ["5 U.S. dollars|money"]),
        ("on Friday", "Friday", ["Friday|date"]),
        ("a gift for May", "May", ["May|name"]),
        ("Ann left in May", "Ann", ["Ann|name", "May|date"]),
    ],
)
def test_a_match_against_a_name(text, name, expected):
    entity = Entity(text.index(name), text.index(name) + len(name), name, "name")
    entities = overlay(text, [entity], find_amounts(text, "en"))
    assert [f"{each.text}|{each.label}" for each in entities] == expected


PIECES = "1 20 1999 . , : - / $ % @ m May mai one ein mil de www. a.com http:// ) h İ ٣".split()


@given(st.lists(st.sampled_from([*PIECES, " ", " ", "\n"]), max_size=30).map("".join))
def test_matches_are_ordered_and_trimmed(text):
    for language in "en", "de", "fr":
        end = 0
        for match in find_amounts(text, language):
            written = text[match.start : match.end]
            assert end <= match.start < match.end <= len(text)
            assert written == written.strip() and match.kind in KINDS
            end = match.end


def test_the_overlay_is_not_only_for_amounts():
    assert overlay("PO-1", [], [Match(0, 4, "order")]) == [Entity(0, 4, "PO-1", "order", 0.95)]


@pytest.mark.parametrize("piece", ["1", "1,", "1 ", "one ", "ein", "a.", "a@", "$", " ", "www.)"])
def test_repetitive_text_takes_linear_time(piece):
    for language in "en", "de":
        find_amounts("", language)
        started = time.process_time()
        find_amounts(piece * (40_000 // len(piece)) + " a.com", language)
        assert time.process_time() - started < 2
