import random
import textwrap
import time
from itertools import accumulate, pairwise

import pytest

from probner.corpus import segmentation
from probner.corpus.segmentation import split

PROSE = (
    "The ferry left Las Palmas at noon with Captain Rosa Maria Vidal on the bridge, and by dusk "
    "Mr. Henry Oduya of the West African Shipping Council had told everyone aboard about his years "
    "in Port Harcourt. Nobody from the New Zealand delegation had the heart to stop him, though "
    "Anna Louise Berg was seen to yawn as they passed Cape Blanco."
)


def words_of(text, language="en", at_hyphens=True):
    starts, ends, *_ = split(text, language, at_hyphens)
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def sentences_of(text, language="en"):
    starts, ends, lengths, _ = split(text, language, at_hyphens=True)
    return [text[starts[a] : ends[b - 1]] for a, b in pairwise(accumulate(lengths, initial=0))]


@pytest.mark.parametrize("at_hyphens", [False, True])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("At https://a.example/Big-Cats?x=1&y=Z.", "At https://a.example/Big-Cats?x=1&y=Z ."),
        ("(www.a.example/Io_(moon)), a.example/X!", "( www.a.example/Io_(moon) ) , a.example/X !"),
        ("<Jo.Lund-Berg+x@mail.example>.", "< Jo.Lund-Berg+x@mail.example > ."),
        ("@Red_Kite7: hi @ann's #Lima", "@Red_Kite7 : hi @ann 's # Lima"),
        ("_Ida Wells_, __Lima__ *Bonn* a_b", "_ Ida Wells _ , __ Lima __ * Bonn * a_b"),
        ("Lima🎈Bonn🇵🇪🇩🇪Ida👍🏽 Ⓜ️Rome1️⃣", "Lima 🎈 Bonn 🇵🇪 🇩🇪 Ida 👍🏽 Ⓜ️ Rome 1️⃣"),
        ("Ida'll, I’m, he'd've, WE'RE, isn’t", "Ida 'll , I ’m , he 'd 've , WE 'RE , is n’t"),
        ("3M O'Dowd L'Oréal M&S's O'Malley", "3M O'Dowd L'Oréal M&S 's O'Malley"),
        ("Lima,Bonn Graz[12] 1,000.5", "Lima , Bonn Graz [ 12 ] 1,000.5"),
        ("Mt. Etna, Acme Inc., J.-L. Picard", "Mt. Etna , Acme Inc. , J.-L. Picard"),
        ("Mr.Oduya left Lima.Bonn:Graz", "Mr. Oduya left Lima . Bonn : Graz"),
        ("Acme Corp. hired Ida B. Wells.", "Acme Corp. hired Ida B. Wells ."),
        ("She left the CIA. Few knew.", "She left the CIA . Few knew ."),
        ("She left Acme Inc. Nobody knew.", "She left Acme Inc . Nobody knew ."),
        ("U.K.-China talks on the B-52", "U.K. - China talks on the B-52"),
    ],
)
def test_words(text, expected, at_hyphens):
    assert words_of(text, at_hyphens=at_hyphens) == expected


@pytest.mark.parametrize(
    ("text", "without", "with_flag"),
    [
        ("Lima-Quito", "Lima-Quito", "Lima - Quito"),
        ("Lima-based", "Lima - based", "Lima - based"),
        ("V-neck e-book", "V - neck e - book", "V-neck e-book"),
        ("9-Lives MiG-29's", "9 - Lives MiG-29 's", "9-Lives MiG-29 's"),
        ("AT&T-Sprint", "AT&T-Sprint", "AT&T - Sprint"),
        ("pro-U.N. Val-d'Or", "pro - U.N. Val - d' Or", "pro - U.N. Val - d' Or"),
    ],
)
def test_hyphens(text, without, with_flag):
    assert [words_of(text, at_hyphens=flag) for flag in (False, True)] == [without, with_flag]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Mrs. Ames saw Ft. Knox and St. Paul.", "So did I.", "He stayed on Elm St."]),
        ("en", ["He joined the U.S. Navy.", "It sent him to the U.K.", "Then he quit."]),
        ("en", ["A. A. Milne took vitamin C.", "He sold Acme Ltd.", "The buyer was I. M. Pei."]),
        ("en", ["See https://a.example/x?Y=1!Z now.", "It is short."]),
        ("es", ["La Sra. Ortega y D. Luis viven en EE. UU. desde mayo.", "Nadie lo sabe."]),
        ("nl", ["Dhr. Smit en mevr. De Wit zagen J. van Dam in St. Anna.", "Het regende."]),
        ("de", ["Der 1. FSV Mainz traf O. Scholz in St. Gallen.", "Er wurde 3.", "Dann ging er."]),
        ("de", ["Es endete 2:1.", "Bremen jubelte 1999.", "Kiel nicht."]),
        ("fr", ["M. Le Gall lit J.-M. Roux et Mme. Blanc.", "Il pleut."]),
        ("pt", ["O Sr. Lopes e a Dra. Reis vivem em S. Paulo.", "Ela canta."]),
        ("it", ["Il dott. Neri e G. Verdi sono a S. Marino.", "Poi partono."]),
    ],
)
def test_a_sentence_ends_outside_names(language, sentences):
    assert sentences_of(" ".join(sentences), language) == sentences


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Ida Wells", "Lise Meitner"],
        ["With best wishes,", "Ida Wells", "Head of Sales", "Acme Inc.", "Boston"],
        ["Many thanks,", "Ida Wells", "Acme Tools Ltd."],
        ["Ida Wells", "4 Kiln Road", "Leeds"],
        ["To do:", "- write to Ida Wells", "- Lima is next.", "2. Bonn comes last."],
        ["## A week in the Lake District", "Keswick was wet."],
        ["Subject: Our trip to the Azores", "Ida Wells has the tickets."],
        ["Ida: are you still in Lima", "Lise: no, I am in Bonn."],
        ["Notes From Lima", "Peru is dry."],
        ["ACME &lt;AC> BUYS A STAKE IN BOLT CORP", "Acme said it paid in cash."],
        ["stuck again in Leeds", "Messi is on fire today", "so tired of Ryanair", "Go Spurs"],
        ["FLOODS HIT NORTHERN PERU", "LULA FLIES TO CHINA", "NOKIA CUTS MORE JOBS"],
    ],
)
def test_lines_that_stand_alone(lines, newline):
    found = sentences_of(newline.join(lines))
    assert " ".join(found) == " ".join(lines)
    assert not any("\n" in sentence for sentence in found)


def test_cells_stand_alone():
    assert sentences_of("Ida\tLima\nLise\tBonn") == ["Ida", "Lima", "Lise", "Bonn"]
    assert sentences_of("| Ida Wells | Lima |") == ["|", "Ida Wells |", "Lima |"]


@pytest.mark.parametrize(
    "text",
    [
        "We had lunch with Lise\nMeitner on Friday.",
        "The letter was from Mr.\r\nOduya himself.",
        "Wir fuhren mit Herrn Karl\nMay nach Dresden.",
        "- Book the rooms for the visitors from Sri\n  Lanka",
        "THE GOODS ARE SOLD BY NORTH\nSTAR TOOLS AS THEY ARE.",
    ],
)
def test_two_lines_of_prose_are_one_sentence(text):
    assert sentences_of(text) == [text]


@pytest.mark.parametrize(("newline", "indent"), [("\n", ""), ("\r\n", ""), ("\n", "\t  ")])
@pytest.mark.parametrize("width", range(30, 100, 3))
def test_wrapping_changes_no_sentence(width, newline, indent):
    text = newline.join(indent + line for line in textwrap.wrap(PROSE, width))
    assert [" ".join(each.split()) for each in sentences_of(text)] == sentences_of(PROSE)


def test_prose_is_told_from_the_lines_around_it():
    body = textwrap.fill(PROSE, 70)
    found = sentences_of(f"Dear Ida,\n{body}\nYours ever\nLise Meitner\nBerlin")
    assert found == ["Dear Ida,", *sentences_of(body), "Yours ever", "Lise Meitner", "Berlin"]


def test_the_short_first_line_of_wire_copy_runs_on():
    lead = "Northern Star\n  Tools Inc said it had sold its plant in Ohio to a group of\n  banks."
    assert sentences_of(f"PLANT IS SOLD\n  {lead}") == ["PLANT IS SOLD", lead]


@pytest.mark.parametrize("seed", range(20))
def test_words_are_ordered_and_hold_all_letters_and_no_spaces(seed):
    rng = random.Random(seed)
    pieces = [
        *"Ida Mr. U.S. J. 1. the The é 東 's n't l' http:// a.org www. 🇵🇪 👍🏽".split(),
        *"-_*@#&|.,!\"'()\t\r\n\n      \xa0\u200d\u0301\ufe0f\u2028\x00\ud800",
    ]
    for _ in range(200):
        text = "".join(rng.choices(pieces, k=rng.randrange(30)))
        starts, ends, lengths, _ = split(text, rng.choice(["en", "de", "fr"]), rng.random() < 0.5)
        edges = [0, *(edge for pair in zip(starts, ends, strict=True) for edge in pair), len(text)]
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        assert edges == sorted(edges), text
        assert all(word.split() == [word] for word in words), text
        assert list(filter(str.isalnum, "".join(words))) == list(filter(str.isalnum, text)), text
        assert all(lengths) and sum(lengths) == len(words), text


def test_a_long_line_is_split_as_its_parts_are():
    part = f'{PROSE} "Stop. Please stop," she said. '
    repeats = 5 * segmentation.WINDOW // len(part)
    assert sentences_of(part * repeats) == sentences_of(part) * repeats


@pytest.mark.parametrize("piece", ["It rained. ", "“So (it. ", "雨が降る。", "🇵🇪", "a_", "A."])
def test_time_is_linear_in_the_length_of_a_line(piece):
    def seconds(characters):
        started = time.process_time()
        split(piece * (characters // len(piece)), "en")
        return time.process_time() - started

    assert seconds(200_000) < 30 * seconds(20_000) + 0.1
