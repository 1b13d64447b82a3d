"""The titles that stand before personal names, and tell namesakes apart."""

import regex

MRS, MISS, SIR, LADY = "mrs", "ms", "sir", "lady"
_SPELLINGS = {
    "mr": "mister monsieur herr señor sr senhor signor dhr",
    MRS: "mistress madam madame mme frau señora sra senhora signora mevrouw",
    MISS: "miss mademoiselle mlle fräulein señorita srta signorina",
    "doctor": "dr professor prof",
    "captain": "capt",
    "colonel": "col",
    "general": "gen",
    "lieutenant": "lt",
    "sergeant": "sgt",
    "reverend": "rev",
}
# Whoever has one of these may as well be a relative of the person who is named in full.
KIN_TITLES = {SIR, LADY} | set(
    "lord dame master squire farmer count countess duchess princess queen father mother aunt uncle "
    "cousin".split()
)
# A wife may go by her husband's names.
WIVES = {MRS, LADY, "countess", "duchess"}
# An office tells nobody apart: Senator Lee may be Mr Lee, and later President Lee.
OFFICES = "president senator sen rep gov governor judge chancellor minister secretary chairman"
# Each spelling in lower case, and the title that it stands for.
TITLES = {
    **{title: title for title in (*_SPELLINGS, *KIN_TITLES, "admiral", "major")},
    **{each: title for title, spellings in _SPELLINGS.items() for each in spellings.split()},
    **dict.fromkeys(OFFICES.split(), ""),
}
TITLE_CHARACTERS = 20
LONGEST_ABBREVIATION = 4
_LAST_WORD = regex.compile(r"(?r)\b(\p{L}+)( ?\.)?\s*$")


def title_before(text: str, start: int) -> str:
    """The title, as it is written, that stands just before a mention; or else nothing."""
    found = _LAST_WORD.search(text, max(0, start - TITLE_CHARACTERS), start)
    if found is None or not TITLES.get(found[1].lower()) or not found[1][0].isupper():
        return ""
    word = found[1].lower()
    is_whole = len(word) > LONGEST_ABBREVIATION or word in {*KIN_TITLES, "miss", "herr", "frau"}
    return "" if found[2] and is_whole else found[1] + "." * bool(found[2])
