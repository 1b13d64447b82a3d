"""E-mail addresses and URLs."""

import re
from collections.abc import Iterator

from probner.amounts.overlay import Match

# An address with neither a scheme nor "www." must end in one of these, which no word or file does.
COMMON_DOMAINS = "com org net edu gov info io eu uk de fr es it nl pt br ch at be ca au mx ar"
_LABELS = r"(?:[^\W_][\w-]{0,62}+\.){1,8}"
_PATH = r"""[^\s<>"“”«»]{1,2000}+"""
_EMAIL = re.compile(rf"(?<![\w.+%-])\w[\w.+%'-]{{0,63}}+@{_LABELS}[^\W\d_]{{2,24}}(?![\w-])")
_URL = re.compile(
    rf"(?<![\w.@/-])(?:(?i:(?:https?|ftp)://|www\.)(?=[\w\[]){_PATH}|(?P<bare>{_LABELS}"
    rf"(?:{'|'.join(COMMON_DOMAINS.split())}))(?![\w@-]|\.\w)(?:/(?:{_PATH})?)?)"
)
_SIGN_OF_URL = re.compile(r"://|\w\.[^\W\d]{2}|[wW]\.\d")
_OPENING = {")": "(", "]": "[", "}": "{"}


def find_addresses(text: str) -> Iterator[Match]:
    if "@" in text:
        yield from (Match(each.start(), each.end(), "email") for each in _EMAIL.finditer(text))
    for found in _URL.finditer(text) if _SIGN_OF_URL.search(text) else ():
        end = found.start() + _own_length(found[0])
        # "Amazon.com" may be the company.
        yield Match(found.start(), end, "url", is_firm=end != found.end("bare"))


def _own_length(url: str) -> int:
    """A URL's length without the punctuation of the sentence around it."""
    unopened = {right: url.count(right) - url.count(left) for right, left in _OPENING.items()}
    end = len(url)
    while (last := url[end - 1]) in ".,;:!?'’*…" or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return end
