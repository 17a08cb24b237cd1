"""Whether an open answer equals the gold one."""

import asyncio
from fractions import Fraction

from mindseye.core.problem import Example
from mindseye.grading import maths
from mindseye.grading.numbers import Quantity, rounded
from mindseye.grading.open_answers import Reading, read_open, read_phrase
from mindseye.grading.text import plain
from mindseye.grading.units import SCALES, convert, is_unit, unit_name

# With no stated precision, 0.333333 passes for 1/3 and 0.33 does not.
DEFAULT_PLACES = 6


async def matches(answer: Reading, gold: str, example: Example) -> bool | None:
    """None where the two differ but rules cannot tell that they mean different things."""
    text = plain(gold)
    readings = [read_phrase(text), read_open(text, example.problem.question)]
    verdicts = [await _equal(answer, expected, example) for expected in dict.fromkeys(readings) if expected]
    return True if any(verdicts) else False if False in verdicts else None


async def _equal(answer: Reading, gold: Reading, example: Example) -> bool | None:
    if answer.quantity and gold.quantity:
        return _same_quantity(answer.quantity, gold.quantity, example)
    if answer.text == gold.text:
        return True
    kinds = {answer.kind, gold.kind}
    if kinds == {"yes-no"}:
        return False
    if kinds == {"words"}:
        same = not any(map(str.isdigit, gold.text)) and answer.text.replace(" ", "") == gold.text.replace(
            " ", ""
        )
        return same or None
    if "maths" in kinds and all(
        reading.kind in ("maths", "number") or len(reading.text) <= 2 for reading in (answer, gold)
    ):
        return await asyncio.to_thread(maths.equivalent, gold.text, answer.text, example.precision) or None
    return None


def _same_quantity(answer: Quantity, gold: Quantity, example: Example) -> bool | None:
    unit = gold.unit or (unit_name(example.unit) if example.unit else None)
    values = [answer.value]
    if scale := next((size for word, size in SCALES.items() if word in (unit or "")), None):
        values.append(answer.value / scale)
    elif answer.unit and unit:
        converted = convert(answer.value, answer.unit, unit)
        if converted is None and is_unit(answer.unit) and is_unit(unit):
            return False
        if converted is None and gold.unit:
            # "2 cats" and "2 kittens": the words decide.
            return None if answer.value == gold.value else False
        values = values if converted is None else [converted]
    elif answer.unit == "%":
        values.append(answer.value / 100)
    elif unit == "%" and abs(answer.value) < 1:
        values.append(answer.value * 100)
    return any(_same_number(value, gold.value, example.precision) for value in values)


def _same_number(value: Fraction, gold: Fraction, places: int | None) -> bool:
    if places is not None:
        return rounded(value, places) == rounded(gold, places)
    repeats = any(10**200 % number.denominator for number in (value, gold))
    close = rounded(value, DEFAULT_PLACES) == rounded(gold, DEFAULT_PLACES) != 0
    # Gold that a program wrote, such as 0.30000000000000004, is off in its last digits.
    noise = gold.denominator > 10**12 and abs(value - gold) <= abs(gold) / 10**12
    return value == gold or (repeats and close) or noise
