"""Whether an open answer equals the gold one."""

import asyncio
import re
from fractions import Fraction

from mindseye.core.problem import Example
from mindseye.grading import maths
from mindseye.grading.numbers import rounded
from mindseye.grading.open_answers import read_open
from mindseye.grading.phrases import Reading, read_phrase
from mindseye.grading.statements import statements
from mindseye.grading.text import plain, unwrap
from mindseye.grading.units import SCALES, convert, is_unit, unit_name

# With no stated precision, 0.333333 passes for 1/3 and 0.33 does not.
DEFAULT_PLACES = 6

_NUMBERED_THING = re.compile(r"(?!(?:not|over|under|above|below|almost|nearly) )[a-z]{3,} ([0-9]+)")


def repeats(text: str, gold: str) -> bool:
    """Whether a plain reply gives the very words of the gold answer, even words such as "I don't know"."""
    said = [text, *(statement.text for statement in statements(text)[:1])]
    expected = unwrap(plain(gold)).lower()
    return bool(expected) and any(unwrap(phrase).lower() == expected for phrase in said)


async def matches(answer: Reading, gold: str, example: Example) -> bool | None:
    """None where the two differ but rules cannot tell that they mean different things."""
    text = plain(gold)
    readings = [read_phrase(text)]
    # Some sets give a whole sentence as gold. But "Life is good" on a sign does not come down to "good".
    if (core := read_open(text, example.problem.question)) and (core.kind != "words" or text.endswith(".")):
        readings.append(core)
    verdicts = [await _equal(answer, expected, example) for expected in dict.fromkeys(readings) if expected]
    return True if any(verdicts) else False if False in verdicts else None


async def _equal(answer: Reading, gold: Reading, example: Example) -> bool | None:
    if answer.value is not None and gold.value is not None:
        return _same_quantity(answer.value, answer.unit, gold.value, gold.unit, example)
    if answer.text == gold.text:
        return True
    kinds = {answer.kind, gold.kind}
    if kinds == {"yes-no"}:
        return False
    if kinds == {"words"}:
        # "Book shelf" is "bookshelf", but "1 2" is not "12".
        joined = {re.sub(r"(?<![0-9]) | (?![0-9])", "", reading.text) for reading in (answer, gold)}
        return len(joined) == 1 or None
    if gold.kind == "number" and (thing := _NUMBERED_THING.fullmatch(answer.text)):
        return thing[1] == gold.text or None
    if "maths" in kinds and all(
        side.kind in ("maths", "number") or len(side.text) < 3 for side in (answer, gold)
    ):
        return await asyncio.to_thread(maths.equivalent, gold.text, answer.text, example.precision) or None
    return None


def _same_quantity(
    value: Fraction, unit: str | None, gold: Fraction, gold_unit: str | None, example: Example
) -> bool | None:
    wanted = gold_unit or (unit_name(example.unit) if example.unit else None)
    values = [value]
    if scale := next((size for word, size in SCALES.items() if word in (wanted or "")), None):
        values.append(value / scale)
    elif unit and wanted:
        if (converted := convert(value, unit, wanted)) is not None:
            values = [converted]
        elif is_unit(unit) and is_unit(wanted):
            return False
        elif gold_unit:
            # "2 cats" and "2 kittens": the words decide.
            return None if value == gold else False
    elif unit == "%":
        values.append(value / 100)
    elif wanted == "%" and abs(value) < 1:
        values.append(value * 100)
    return any(_same_number(candidate, gold, example.precision) for candidate in values)


def _same_number(value: Fraction, gold: Fraction, places: int | None) -> bool:
    if places is not None:
        return rounded(value, places) == rounded(gold, places)
    if any(10**200 % number.denominator for number in (value, gold)):
        return value == gold or rounded(value, DEFAULT_PLACES) == rounded(gold, DEFAULT_PLACES) != 0
    # Gold that a program wrote, such as 0.30000000000000004, is off in its last digits.
    return value == gold or (gold.denominator > 10**12 and abs(value - gold) <= abs(gold) / 10**12)
