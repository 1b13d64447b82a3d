"""Abbreviations, and whether a sentence goes on after one.

One list serves all languages, since a name takes its abbreviations abroad. A sentence goes on
after a title. After any other abbreviation it does too, unless a typical first word follows.
"""

from functools import cache

import regex

_TITLES = """
    Mr Mrs Ms Messrs Dr Drs Prof Rev Fr Gov Rep Pres Maj Capt Lt Sgt Cpl Adm Cmdr Supt Insp Mt Mts
    Ft Sra Sras Sres Srta Dra Dña Lic Ing Gral Sta Sto Avda Dhr Mevr Mw Hr Hrn Mme Mlle Mgr Ste Sig
    Dott Avv Profa Exmo Exma
""".split()
_OTHERS = """
    Hon Sen Gen Col Eng St Sr Jr Esq Inc Corp Co Cos Ltd Ltda Bros Cie Cía Cia Pty Mfg Assn Dept
    Univ Inst Intl Ave Av Blvd Rd Str Ch Th Ph Chr Wm Thos Geo Chas EE UU Gebr Hl Ala Ariz Calif
    Colo Conn Fla Ga Kan Ky Md Mich Minn Neb Nev Okla Tenn Va Vt Wis Wyo mr mrs dr drs prof st mt
    ft jr sr sra inc corp ltd dhr mevr sig dott avv v vs z bzw MR MRS DR PROF SRA ST MT FT JR INC
    CORP CO LTD BROS
""".split()
_BEFORE_NUMBERS = """
    No Nos Nr Art Fig Vol Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Okt Nov Dec Dez p pp
""".split()
_FIRST_WORDS = {
    "en": """A After All Also Although An And As At Before Both But By Each Even Everyone For From
        He Her Here His How However I If In It Its Later Many Meanwhile Most My No Nobody None Not
        Nothing Now On One Our Please She Since So Some Still That The Their Then There These They
        This Those To Today We What When Where While Who Why With Yet You Your""",
    "es": """A Además Al Aunque Como Con Cuando De Desde Después El Ella Ellos En Entonces Es Esa
        Ese Esta Este Esto Hay La Las Lo Los Luego Nadie No Para Pero Por Se Según Si Sin Su Sus
        También Tras Un Una Y Yo Él""",
    "nl": """Als Bij Daar Daarna Dan Dat De Deze Die Dit Door Een En Er Het Hij Ik In Maar Met Na
        Niemand Nu Om Ook Op Toen Uit Volgens Voor Wat We Wij Ze Zij Zijn""",
    "de": """Aber Als Am An Auch Auf Aus Bei Da Dabei Damit Danach Dann Das Dem Den Der Die Dies
        Diese Dieser Doch Dort Du Ein Eine Er Es Für Heute Ich Ihr Ihre Im In Jetzt Man Mit Nach
        Niemand Nun Sein Seine Seit Sie So Um Und Vor Was Wenn Wer Wie Wir""",
    "fr": """Alors Après Au Avec C Ce Cela Ces Cet Cette Dans De Depuis Elle Elles En Ensuite Et Il
        Ils J Je L La Le Les Mais Nous On Par Personne Pour Puis Sa Selon Ses Si Son Sur Un Une
        Vous À""",
    "pt": """A Além Ao Após As Com Como Depois De E Ela Ele Eles Em Era Essa Esse Esta Este Eu Foi
        Isso Mas Na Ninguém No Não O Os Para Por Quando Se Segundo Seu Sua Um Uma""",
    "it": """A Anche Che Come Con Da Dopo E Egli Era Gli Ha I Il In Io L La Le Lei Lo Lui Ma Nel
        Nella Nessuno Non Per Poi Quando Questa Questo Se Secondo Si Un Una È""",
}
# First words that begin a surname instead if a capital follows, as in "J. Le Carré".
_PARTICLE = r"(?:D[ae]|El|L[aeo]s?)\s++\p{Lu}"
_LEFT_EDGE = r"(?<![\p{L}\p{M}\p{N}&°@#]|[\p{L}\p{N}]['’])"


@cache
def abbreviation_pattern(language: str) -> regex.Pattern[str]:
    """A pattern that matches from the full stop of an abbreviation to the next word.

    Its `lastgroup` is "goes_on" or "ends" for what the sentence does there, or None if the text
    does not tell.
    """
    first_word = "|".join(_FIRST_WORDS.get(language, _FIRST_WORDS["en"]).split())
    lower_case = "|".join(filter(str.islower, _OTHERS + _BEFORE_NUMBERS))
    # German writes an ordinal with a full stop. In English, "I." is mostly the pronoun.
    ordinal = r"| (?<![\d][.,:/–\-])\d{1,3}" if language == "de" else ""
    pronoun = r"(?!(?<=\b(?!(?:by|of|to|with|from)\ )\p{Ll}+\sI)\.(?!\s\p{Lu}\.))"
    return regex.compile(
        rf"""
        \.(?<=[\p{{L}}\d]\.)(?<!\p{{Ll}}{{6}}\.)
        (?<!\s(?!(?:{lower_case})\.)\p{{Ll}}{{2,}}\.)      # most words, for speed
        (?: (?<={_LEFT_EDGE}(?:{"|".join(_TITLES)})\.) \s*+(?=\p{{L}}) (?P<goes_on>)
          | (?=\s*+\d) (?<={_LEFT_EDGE}(?:{"|".join(_BEFORE_NUMBERS)})\.) \s*+ (?P<goes_on>)
          | (?<={_LEFT_EDGE}
              (?: {"|".join(_TITLES + _OTHERS)}
                | (?:\p{{L}}{{1,2}}\.){{1,6}}\p{{L}}                       # U.S  Ph.D  e.g
                | (?<!\p{{L}}{{2}}-)\p{{Lu}}{pronoun if language == "en" else ""}     # an initial
                {ordinal}
              )\.)
            (?: \s++ (?= ["“„«‘`]++\s?\p{{Lu}}
                       | (?!{_PARTICLE})(?:{first_word})(?:[\s,]|['’]\p{{Ll}}) ) (?P<ends>)
              | (?: \s++(?=[^\s"”»'’.]) | (?=[,;:)/\-]|['’]s|\p{{Lu}}\p{{Ll}}) ) (?P<goes_on>)
            )?
        )
        """,
        regex.VERBOSE,
    )
