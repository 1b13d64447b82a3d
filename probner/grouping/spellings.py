"""What is left of a name without its case, punctuation, spacing, article and legal form."""

import unicodedata

import regex

Words = tuple[str, ...]

LEGAL_FORMS = set(
    "corp corporation inc incorporated co company ltd limited llc llp lp plc pty pte bhd ag gmbh "
    "kg se sa sas sarl sl spa srl nv bv ab asa oy oyj lda ltda".split()
)
# These are also ordinary words, as in "Bad Company" and "Leamington Spa".
ORDINARY_WORDS = {"company", "limited", "spa"}
# A number keeps its sign and inner marks, since "-1.5" is neither "1.5" nor "1-5".
_WORD = regex.compile(r"(?:^-(?=\d))?(?:[\p{L}\p{M}\p{N}\p{S}#]|(?<=\d)[-.,/:](?=\d))+")
_ADDRESS = regex.compile(r"(?:\w++://|www\.|[^\s@]++@)\S++")
_IGNORED = regex.compile(r"\s?['’]s$|['’\p{Cf}<>®™]")
_DOTTED = regex.compile(r"(?<![\p{L}\p{N}])\p{L}(?:\. ?\p{L}(?![\p{L}\p{N}]))+")


def words_of(spelling: str) -> Words:
    """The words in lower case. "U.S." is one word, and symbols count, as in C++."""
    if _ADDRESS.fullmatch(spelling):
        return (spelling.casefold() if "@" in spelling else spelling,)
    plain = unicodedata.normalize("NFKC", _IGNORED.sub("", spelling.casefold()))
    plain = _DOTTED.sub(lambda match: match[0].replace(".", "").replace(" ", ""), plain)
    words = _WORD.findall(plain.replace("&", " and "))
    return tuple(words[1:] if len(words) > 1 and words[0] == "the" else words) or (spelling,)


def without_legal_form(words: Words) -> Words:
    """As "san miguel" is of "san miguel corp"."""
    end = len(words)
    while end > 1 and words[end - 1] in LEGAL_FORMS:
        if end == 2 == len(words) and words[1] in ORDINARY_WORDS:
            break
        end -= 1 + (end > 2 and words[end - 2] == "and")
    return words[:end]
