"""Each language's encoder, templates and default type words."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from probner.errors import ProbnerError, located
from probner.files import open_text

BUILT_IN = Path(__file__).with_name("languages.toml")
SHORT_TEXT = 100  # characters


@dataclass(frozen=True)
class Language:
    """One table of a languages file. Lists of words are strings, separated by spaces."""

    code: str
    templates: list[str]
    types: dict[str, dict[str, str]]
    background: dict[str, str] = field(default_factory=dict)
    encoder: str = "google-bert/bert-base-multilingual-cased"
    uncased_encoder: str = "google-bert/bert-base-multilingual-uncased"
    such_as: str = ""
    articles: str = ""
    plurals: list[list[str]] = field(default_factory=list)
    head_first: bool = False
    capitalised_nouns: bool = False

    def __post_init__(self) -> None:
        slots = [template.split() for template in self.templates]
        if not slots or any(
            words.count("{mention}") * words.count("{blank}") != 1 for words in slots
        ):
            raise ProbnerError("each template needs {mention} and {blank} once, as separate words")
        lists = [
            self.articles,
            *self.background.values(),
            *(t.get("words") for t in self.types.values()),
        ]
        if not all(isinstance(words, str) for words in lists):
            raise ProbnerError("articles, backgrounds and each type's words are strings of words")

    def plurals_of(self, word: str) -> list[str]:
        """What the word's plural might be; an encoder's vocabulary tells which is real."""
        forms = (re.sub(ending, plural, word, count=1) for ending, plural in self.plurals)
        return [form for form in forms if form != word]

    def looks_plural(self, word: str) -> bool:
        """Whether the word has an ending that plurals add."""
        return word.endswith(tuple(plural for ending, plural in self.plurals if ending == "$"))

    def fill(
        self, mention: list[str], blank: list[str | None], turn: int = 0, blank_first: bool = False
    ) -> list[str | None]:
        """A template's words, with its two slots filled. The templates take turns."""
        slots: dict[str, Any] = {"{mention}": mention, "{blank}": blank}
        template = self.templates[turn % len(self.templates)]
        if blank_first and self.such_as:
            template = f"{{blank}} {self.such_as} {{mention}}"
        return [word for slot in template.split() for word in slots.get(slot, [slot])]


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ProbnerError("no such file")
    with open_text(path) as stream:
        try:
            return tomllib.loads(stream.read())
        except tomllib.TOMLDecodeError as error:
            raise ProbnerError(f"this is not valid TOML: {error}") from error


def built_in_codes() -> list[str]:
    """The codes of the languages that come with probner."""
    return list(_built_in_tables())


@cache
def _built_in_tables() -> dict[str, Any]:
    return tomllib.loads(BUILT_IN.read_text(encoding="utf-8"))


def load_language(choice: "str | PathLike[str] | Language", any_code: bool = False) -> Language:
    """A language by its code, or from a TOML file with one table.

    A table with a built-in code needs only the keys that it replaces. With `any_code`, for work
    that needs no prompts, a code without a table gets the multilingual encoders.
    """
    if isinstance(choice, Language):
        return choice
    known = _built_in_tables()
    if str(choice).lower().endswith(".toml"):
        with located(choice):
            tables = read_toml(Path(choice))
            try:
                ((code, table),) = tables.items()
                return Language(code, **(known.get(code, {}) | table))
            except ProbnerError:
                raise
            except (TypeError, ValueError, AttributeError) as error:
                raise ProbnerError(f"write one table, as in {BUILT_IN} ({error})") from error
    code = re.split("[-_]", str(choice).strip().lower())[0]
    if code not in known and any_code:
        return Language(code, ["{mention} {blank}"], {})
    if code not in known:
        raise ProbnerError(
            f"no templates for the language {str(choice)!r}: set --language to one of "
            f"{', '.join(known)}, or to a TOML file of your own with a table as in {BUILT_IN}"
        )
    return Language(code, **known[code])


def detect_language(texts: Iterable[str]) -> str:
    """The code of the language of a sample of the texts.

    A few words fit many languages, so the choice for them is among the built-in ones.
    """
    from py3langid import rank

    texts = list(texts)
    sample = " ".join(
        text[: max(300, 30_000 // len(texts))] for text in texts[:: len(texts) // 300 + 1]
    )
    codes = (str(code) for code, _ in rank(sample.lower().encode(errors="replace")))
    return next(code for code in codes if len(sample) > SHORT_TEXT or code in built_in_codes())
