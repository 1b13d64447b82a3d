"""The words of `lexicon.toml`, which holds what CLDR lacks."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


def listed(language: str, key: str) -> list[str]:
    """A language's entries under a key such as "names.date", after those of all languages."""
    entries: list[str] = []
    for table in _tables()["all"], _tables().get(language, {}):
        *sections, last = key.split(".")
        for section in sections:
            table = table.get(section, {})
        entries += [entry.replace("_", " ") for entry in table.get(last, "").split()]
    return entries


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))
