import pytest

from probner import ProbnerError
from probner.language import detect_language, load_language, resolve_types

SENTENCES = {
    "en": "The minister said that the company would open a new factory next year.",
    "es": "El ministro dijo que la empresa abrirá una nueva fábrica el año que viene.",
    "nl": "De minister zei dat het bedrijf volgend jaar een nieuwe fabriek zal openen.",
    "de": "Der Minister sagte, dass die Firma nächstes Jahr eine neue Fabrik eröffnen wird.",
    "fr": "Le ministre a déclaré que la société ouvrirait une nouvelle usine l'an prochain.",
    "pt": "O ministro disse que a empresa vai abrir uma nova fábrica no próximo ano, e não depois.",
    "it": "Il ministro ha detto che l'azienda aprirà una nuova fabbrica l'anno prossimo.",
}
PLURALS = {
    "en": "city cities",
    "es": "canción canciones",
    "nl": "school scholen",
    "de": "Stadt Städte",
    "fr": "journal journaux",
    "pt": "canção canções",
    "it": "banca banche",
}


@pytest.mark.parametrize("code", SENTENCES)
def test_each_language_is_detected_and_complete(code):
    assert detect_language([SENTENCES[code].upper()] * 3) == code
    language = load_language(f"{code.upper()}-XX")
    assert [each.label for each in resolve_types(None, language)] == ["LOC", "MISC", "ORG", "PER"]
    assert language.fill(["X"], [None]).count(None) == 1
    singular, plural = PLURALS[code].split()
    assert plural in language.plurals_of(singular)


def test_a_users_file_adds_a_language_or_changes_one(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        '[sv]\ntemplates = ["{mention} och andra {blank}"]\ntypes.PER.words = "personer"'
    )
    assert resolve_types("person", load_language(path))[0].words == ("personer",)
    path.write_text('[en]\nencoder = "other"')
    assert (load_language(path).encoder, load_language(path).articles) == ("other", "the a an")
    for content, message in (
        ("[sv]\ntemplate = 1", "write one table"),
        ('[en]\ntemplates = ["x"]', "needs {mention}"),
    ):
        path.write_text(content)
        with pytest.raises(ProbnerError, match=message):
            load_language(path)


def test_types_as_users_type_them():
    genre, firms, people = resolve_types(
        " People; music_genre,organisations,\n", load_language("en")
    )
    assert (genre.words, genre.family) == (("music genre",), None)
    assert "companies" in firms.words[0]
    assert (people.label, people.family) == ("People", "PER")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (" , ", "at least one"),
        ("band,Band", "named twice"),
        ({"A": {"word": ["x"]}}, "A.word"),
        ({"A": {"words": 3}}, "lists of text"),
        ([f"t{n}" for n in range(65)], "over the limit"),
    ],
)
def test_bad_types_are_refused(choice, message):
    with pytest.raises(ProbnerError, match=message):
        resolve_types(choice, load_language("en"))


def test_a_few_words_are_taken_for_a_built_in_language_and_a_paragraph_is_not():
    assert load_language(detect_language(["Ann"]))
    assert detect_language(["Det här är en ganska lång mening på svenska språket."] * 3) == "sv"
