"""Reading, finding and comparing values of each type of field."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from mindseye.core.fields import FieldType
from mindseye.values import amounts, dates
from mindseye.values.currencies import codes_for
from mindseye.values.number_words import read_words
from mindseye.values.value import Convention, DecimalMark, Value

# No date or amount is longer.
MAX_CHARS = 100

_BOOLEANS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
# One character for another, so that a span keeps its place.
_LOOKALIKES = str.maketrans(
    "−–—‐‑’\u00a0\u2009\u202f\u066b\u066c" + "".join(map(chr, range(0xFF01, 0xFF5F))),
    "-----'   .," + "".join(map(chr, range(0x21, 0x7F))),
)
_TIME = re.compile(rf"(?<![\d.,]){dates.TIME}(?![.,]?\d)", re.IGNORECASE)


def read(
    text: str, type: FieldType | None, *, day_first: bool | None = None, decimal: DecimalMark | None = None
) -> Value | None:
    """None unless the whole text is one value of the type. The options settle only what is ambiguous."""
    if type is None or type == "text":
        return Value(text.strip()) if text.strip() else None
    return _read_typed(text, type, day_first, decimal) if (text := _tidy(text)) else None


# The checks compare each value of a page with each that is tried for a field.
@lru_cache(maxsize=4096)
def _read_typed(
    text: str, type: FieldType, day_first: bool | None, decimal: DecimalMark | None
) -> Value | None:
    if type == "boolean":
        return Value(_BOOLEANS[text.lower()]) if text.lower() in _BOOLEANS else None
    if type == "date":
        found = dates.readings(text)
        days = [found[day_first]] if day_first in found else list(dict.fromkeys(found.values()))
        return Value(days[0], days[1] if days[1:] else None) if days else None
    amount = amounts.read_amount(text.removesuffix("%").strip() if type == "number" else text, decimal)
    if amount is None and text[0].isalpha() and (count := read_words(text)) is not None:
        amount = Value(Decimal(count))
    if amount is None or type != "integer":
        return amount
    whole = [int(one) for one in (amount.value, amount.other) if isinstance(one, Decimal) and one == int(one)]
    return Value(whole[0], whole[1] if whole[1:] else None, amount.currency) if whole else None


def find(text: str, type: FieldType | None) -> list[tuple[int, int]]:
    """The spans of a line that `read` takes, in order. Text and booleans have no shape, and give none.

    `3 480.25` may be one number or two, so it gives all three spans. No other spans overlap.
    """
    if type not in ("date", "money", "number", "integer") or not re.search(r"\d", text):
        return []
    text = text.translate(_LOOKALIKES)
    spans = [day.span() for day in dates.PRINTED.finditer(text) if dates.readings(day[0])]
    if type == "date":
        return spans
    days = set(spans)
    text = dates.PRINTED.sub(lambda day: "|" * len(day[0]) if day.span() in days else day[0], text)
    text = _TIME.sub(lambda time: "|" * len(time[0]), text)
    found = [*amounts.PRINTED.finditer(text), *amounts.SPACED.finditer(text)]
    return sorted(number.span() for number in found if read(number[0], type))


def same(
    a: str,
    b: str,
    type: FieldType | None,
    *,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
) -> bool:
    """Whether two texts can be one value. Those that are none of the type are compared as text.

    3/5/2024 equals both 3 May and 5 March unless `day_first` says, but never 5/3/2024.
    """
    one, two = (read(text, type, day_first=day_first, decimal=decimal) for text in (a, b))
    if one is None or two is None or type in (None, "text"):
        return _same_text(a, b)
    if one.currency and two.currency and not codes_for(one.currency) & codes_for(two.currency):
        return False
    if type == "date" and not (str(one)[:4] in a and str(two)[:4] in b):
        one, two = _without_century(one), _without_century(two)
    if one.value == two.value:
        return True
    # A price seldom has three decimals, so 1.234 € is taken for 1234 where the other side says so.
    either_way = type == "date" or bool(codes_for(one.currency or two.currency or "") - codes_for("$"))
    if not either_way or (one.other is None) == (two.other is None):
        return False
    return one.other == two.value or two.other == one.value


def convention(texts: Iterable[str], type: FieldType | None) -> Convention:
    """What the unambiguous values of a column agree on. Use it as `read(text, type, **convention(...))`."""
    tidied = [_tidy(text) for text in texts]
    if type == "date":
        orders = {order for found in map(dates.readings, tidied) if len(found) == 1 for order in found}
        return {"day_first": orders.pop()} if len(orders) == 1 else {}
    if type in ("money", "number", "integer"):
        possible = (amounts.marks_of(text.removesuffix("%").strip()) for text in tidied if read(text, type))
        marks = {mark for found in possible if len(found) == 1 for mark in found}
        return {"decimal": marks.pop()} if len(marks) == 1 else {}
    return {}


def _tidy(text: str) -> str:
    text = " ".join(text.translate(_LOOKALIKES).split())
    return text.removesuffix(".").strip() if len(text) <= MAX_CHARS else ""


def _without_century(day: Value) -> Value:
    return Value(str(day.value)[2:], str(day.other)[2:] if day.other else None)


def _same_text(a: str, b: str) -> bool:
    """Punctuation is ignored unless it makes another value, as in 1/11/24 and 11/1/24, or (5.00) and 5.00."""
    kinds: tuple[FieldType, ...] = ("date", "money")
    return _letters(a) == _letters(b) and all(
        same(a, b, kind) for kind in kinds if read(a, kind) and read(b, kind)
    )


def _letters(text: str) -> str:
    """Without case, spaces and punctuation, but for the sign and the marks of a number."""
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    kept = (
        char
        for place, char in enumerate(text)
        if unicodedata.category(char)[0] in "LNMS"
        or (char in ".," and text[place - 1 : place].isdigit() and text[place + 1 : place + 2].isdigit())
        or (char == "-" and place == 0)
    )
    return "".join(kept) or text
