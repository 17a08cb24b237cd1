"""Numbers as people write them, kept exact."""

import math
import re
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import dropwhile, takewhile

from mindseye.grading.units import SCALES, is_unit, unit_name

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
_ONE_TO_NINE = "|".join(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONE_TO_NINE}))?|{_SMALL.replace(' ', '|')})\b"
_IN_WORDS = rf"\b{_BELOW_100}(?:[ ]hundred(?:(?:[ ]and)?[ ]{_BELOW_100})?)?"
_DECIMAL = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+"
NUMBER = re.compile(
    rf"""(?<![\w.^])(?P<sign>[-+]\ ?|minus\ |negative\ )?[$€£¥]?
        (?: (?:(?P<whole>[0-9]+)(?:\ |(?=\\)))?
            (?: (?P<top>{_DECIMAL})\ ?/\ ?(?P<bottom>{_DECIMAL})
              | \\[dtc]?frac\ ?(?:\{{\ ?(?P<over>-?(?:{_DECIMAL}))\ ?\}}|(?P<over_digit>[0-9]))
                            \ ?(?:\{{\ ?(?P<under>-?(?:{_DECIMAL}))\ ?\}}|(?P<under_digit>[0-9])) )
          | (?P<decimal>{_DECIMAL})
            (?: (?:e|\ ?(?:\\times|\\cdot|[×x*])\ ?10\^\{{?)(?P<exponent>[-+]?[0-9]{{1,2}})(?![0-9])\}}? )?
          | (?P<words>{_IN_WORDS})
        )""",
    re.IGNORECASE | re.VERBOSE,
)
# Words after a number that make it part of something else: "two thirds", "5 squared", "3 or more".
_NOT_A_UNIT = re.compile(
    r"(?:or|pi|squared|cubed|sqrt|factorial|half|halves|(?:third|quarter|fourth|fifth|sixth|eighth|tenth)s?)\b"
)
_FUNCTION_WORD = re.compile(
    r"(?:in(?= )|of|on|at|as|is|are|and|to|for|with|because|since|total|which|that)\b"
)
_ASKS_FOR_QUANTITY = re.compile(
    r"\bhow (?:many|much|old|long|far|tall|high)\b"
    r"|\b(?:number of|count|amount|sum|fraction|probability|ratio)\b",
    re.IGNORECASE,
)
_DEGREES = re.compile(r"\^ ?\{? ?\\circ ?\}?|\\degree")


def asks_for_quantity(question: str) -> bool:
    return _ASKS_FOR_QUANTITY.search(question[-2000:]) is not None


def words_after_number(phrase: str) -> list[str]:
    """In the singular, up to the first that starts another clause. A unit is not among them."""
    rest = phrase[number.end() :] if (number := NUMBER.search(phrase)) else ""
    words = re.findall(r"[^\W\d]+", re.split("[,(]", rest)[0].lower())
    words = list(takewhile(lambda word: not _FUNCTION_WORD.match(f"{word} "), words))
    counted = dropwhile(
        lambda word: word in (*SCALES, "square", "sq", "cubic", "circ") or is_unit(word), words
    )
    return [word.removesuffix("s") for word in counted]


def read_quantity(phrase: str) -> tuple[Fraction, str | None] | None:
    """The number that a phrase starts with, and its unit or the thing counted. Only words may follow."""
    phrase = _DEGREES.sub("°", phrase.replace("{,}", ","))
    match = NUMBER.match(phrase)
    if match is None or (value := _value(match)) is None:
        return None
    rest = phrase[match.end() :]
    scale, _, after = rest.strip().partition(" ")
    if scale.lower() in SCALES:
        value, rest = value * SCALES[scale.lower()], f" {after}"
    if not rest.strip():
        return value, None
    words = rest.lower().split()
    for length in (3, 2, 1):
        unit = " ".join(words[:length]).rstrip(",")
        if is_unit(unit) and not (unit == "in" and len(words) > 1):
            return (value, unit_name(unit)) if _only_words(" ".join(words[length:])) else None
    if rest[0] not in " ," or not _only_words(rest) or _NOT_A_UNIT.match(" ".join(words)):
        return None
    if rest[0] == "," or words[0][0] == "(" or _FUNCTION_WORD.match(" ".join(words)):
        return value, None
    return (
        (value, unit_name(words[0].rstrip(",")))
        if len(words[0]) > 1 or (rest.strip().isupper() and rest[0] == " ")
        else None
    )


def write_number(value: Fraction) -> str:
    """A decimal where that is exact, else a fraction in lowest terms."""
    if value.denominator == 1:
        return str(value.numerator)
    if 10**30 % value.denominator:
        return str(value)
    with localcontext(prec=1000):
        return f"{Decimal(value.numerator) / value.denominator:f}"


def rounded(value: Fraction, places: int) -> Fraction:
    """Halves go away from zero, as they do at school."""
    step = Fraction(10) ** -max(-30, min(places, 30))
    return math.floor(abs(value) / step + Fraction(1, 2)) * step * (-1 if value < 0 else 1)


def _only_words(text: str) -> bool:
    return not re.search(r"[0-9\\^=+*/<>√π]", text) and not any(
        number[0].lower() != "one" for number in NUMBER.finditer(text)
    )


def _value(match: re.Match[str]) -> Fraction | None:
    def part(*names: str) -> Fraction:
        return Fraction(next((match[name] for name in names if match[name]), "0").replace(",", ""))

    if match["words"]:
        value = Fraction(0)
        for word in re.split("[- ]", match["words"].casefold()):
            value = value * 100 if word == "hundred" else value + _WORDS.get(word, 0)
    elif match["decimal"]:
        value = part("decimal") * Fraction(10) ** int(match["exponent"] or 0)
    elif bottom := part("bottom", "under", "under_digit"):
        value = part("whole") + part("top", "over", "over_digit") / bottom
    else:
        return None
    return -value if (match["sign"] or "+")[0] != "+" else value
