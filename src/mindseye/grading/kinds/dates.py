"""Dates. One in digits alone is compared part by part, since countries order the parts differently."""

import re

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_DAY = r"[0-3]?\d(?!\d)(?:st|nd|rd|th)?"
_GAP = r"[.,]?[ /-]?"
PATTERN = re.compile(
    rf"""(?<![\w/.-])
        (?: {_DAY}(?:\ of)?{_GAP}{_MONTH}(?:{_GAP}'?(?:\d\d){{1,2}})?
          | {_MONTH}{_GAP}(?:(?:the\ )?{_DAY}(?:{_GAP}'?(?:\d\d){{1,2}})?|\d{{4}})
          | \d{{1,4}}(?P<mark>[/.-])\d\d?(?P=mark)\d{{1,4}}
          | \d\d?[/-]\d{{1,4}} )
        (?![\w/:]|[.-]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKS = re.compile(
    r"\b(?:date[ds]?|when|day|month|expir\w+|valid|birthday|deadline|best before)\b", re.IGNORECASE
)


def is_gold(gold: str, question: str) -> bool:
    if not (date := PATTERN.fullmatch(gold)):
        return False
    return bool(date["mark"] or re.search(r"[a-zA-Z]|^0\d", gold) or _ASKS.search(question))


def same(value: str, gold: str) -> bool | None:
    (parts, ordered), (gold_parts, gold_ordered) = _read(value), _read(gold)
    if ordered == gold_ordered:
        return _same_parts(parts, gold_parts)
    known, digits = (parts, gold_parts) if ordered else (gold_parts, parts)
    day, month, *year = digits
    readings: list[Parts]
    if len(digits) == 2:
        readings = [(day, month, None), (month, day, None), (None, day, month)]
    else:
        readings = [(day, month, *year), (month, day, *year)]
    possible = {one for one in readings if (one[1] or 0) <= 12 and (one[0] or 0) <= 31}
    fitting = [one for one in possible if _same_parts(one, known)]
    # 3/4/1998 may be in March or in April.
    rivals = [one for one in possible if (one[0] is None) == (known[0] is None)]
    return False if not fitting else len(rivals) == 1 or None


Parts = tuple[int | None, ...]


def _read(text: str) -> tuple[Parts, bool]:
    """Day, month and year where their order is known. Else the numbers as they are written."""
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if name := re.search(_MONTH, text, re.IGNORECASE):
        day = numbers.pop(0) if numbers[0] <= 31 else None
        return (day, _MONTHS.index(name[0][:3].casefold()) + 1, numbers[0] if numbers else None), True
    return (
        (tuple(reversed(numbers)), True)
        if len(numbers) == 3 and numbers[0] > 999
        else (tuple(numbers), False)
    )


def _same_parts(parts: Parts, others: Parts) -> bool:
    """A year may be written without its century."""
    if len(parts) != len(others) or parts[:-1] != others[:-1]:
        return False
    year, other = parts[-1], others[-1]
    return year == other or bool(
        year is not None
        and other is not None
        and max(year, other) > 999
        and min(year, other) == max(year, other) % 100
    )
