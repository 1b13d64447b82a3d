"""Times of day: "4:30 p.m.", "1200 GMT", "14h30", "five o'clock", "noon"."""

from collections.abc import Iterator

from probner.amounts.cldr import Cldr
from probner.amounts.expressions import END, GAP, any_of, any_word, before, compiled, cue
from probner.amounts.lexicon import listed
from probner.amounts.overlay import Match

HOUR = r"(?:2[0-4]|[01]?\d)"
MINUTE = r"[0-5]\d"
AM_OR_PM = r"[ap](?:\. ?m\b\.?|m)"


class Times:
    """Finds the times of one language."""

    def __init__(self, language: str, cldr: Cldr) -> None:
        def words(key: str) -> str:
            return any_word(listed(language, key))

        zone = rf"(?-i:{any_of(listed(language, 'time.zones'))})"
        period = any_word([*cldr.parts_of_day(), *listed(language, "time.periods")])
        clock, hours = words("time.clock"), words("time.hours")
        # Outside English, a plain "am" is a word, as in "5 am Montag".
        marker = AM_OR_PM if language == "en" else rf"(?=[ap]\.|(?-i:[AP]M)){AM_OR_PM}"
        marked = rf"{GAP}?(?:{marker}|{clock}(?:{GAP}{period})?|(?:{hours}{GAP})?{period}){END}"
        spelled = any_word(cldr.spelled(range(1, 13)))
        in_digits = (
            rf"{HOUR}(?:[:.]{MINUTE}(?::{MINUTE})?)?{marked}"
            rf"|{HOUR}:{MINUTE}(?::{MINUTE}(?:\.\d{{1,9}})?Z?)?(?:{GAP}?{hours})?"
            rf"|{HOUR} ?{hours} ?{MINUTE}(?:{marked})?|{HOUR}\.{MINUTE}{GAP}?{hours}"
            rf"|{HOUR}\.?{MINUTE}(?={GAP}{zone}{END})"
            rf"|(?P<hour>{HOUR}(?:\.{MINUTE})?(?:{GAP}?{hours})?)"
        )
        in_words = rf"{spelled}(?={GAP}){marked}|(?P<word>{spelled}{GAP}{hours})"
        alone = rf"(?<!-)(?-i:{any_of(listed(language, 'time.words'))})"
        self._pattern = compiled(
            rf"(?:(?<!\w)|(?<=\dT))(?=\w)(?<!\d[.,:])(?:{in_digits}|{in_words}|{alone})"
            rf"(?![\w%]|[.,:]\d)(?:{GAP}{zone}{END})?"
        )
        self._cue = cue(listed(language, "time.cues"))
        self._bare_cue = cue(listed(language, "time.bare_cues"))
        self._word_after = compiled(rf"{GAP}\w{{4}}")

    def find(self, text: str) -> Iterator[Match]:
        for found in self._pattern.finditer(text):
            start, end = found.span()
            if not found["hour"] and not found["word"]:
                yield Match(start, end, "time")
            elif found[0][-1].isalpha():
                if before(self._cue, text, start) or before(self._bare_cue, text, start):
                    yield Match(start, end, "time")
            elif before(self._bare_cue, text, start) and not self._word_after.match(text, end):
                yield Match(start, end, "time", is_firm=False)  # but not "a las 10 personas"
