"""Whether an open answer equals the gold one."""

import asyncio
import re
from collections.abc import Iterable
from enum import Enum
from fractions import Fraction

from mindseye.core.problem import Example
from mindseye.grading import maths
from mindseye.grading.kinds import money
from mindseye.grading.numbers import asks_for_quantity, rounded, words_after_number
from mindseye.grading.open_answers import answering_sentences, new_words, read_open
from mindseye.grading.phrases import MAX_ANSWER_CHARS, Reading, read_phrase
from mindseye.grading.statements import UNSETTLED, statements
from mindseye.grading.text import plain, sentences, unwrap
from mindseye.grading.units import SCALES, convert, is_unit, unit_name

# With no stated precision, 0.333333 passes for 1/3 and 0.33 does not.
DEFAULT_PLACES = 6

_NUMBERED_THING = re.compile(r"(?!(?:not|over|under|above|below|almost|nearly) )[a-z]{3,} ([0-9]+)")


class Match(Enum):
    """How an answer stands to a gold one, from the best to the worst. A judge decides the middle two."""

    SAME = 3
    NUMBER_ALONE = 2
    """The numbers agree, and only one side says what they count."""
    UNCLEAR = 1
    DIFFERENT = 0

    @classmethod
    def of(cls, same: bool | None) -> "Match":
        return cls.UNCLEAR if same is None else cls.SAME if same else cls.DIFFERENT

    @property
    def credited(self) -> bool:
        return self in (Match.SAME, Match.NUMBER_ALONE)


def best(matches: Iterable[Match]) -> Match:
    return max(matches, key=lambda match: match.value, default=Match.UNCLEAR)


def repeats(text: str, gold: str) -> bool:
    """Whether a plain reply gives the very words of the gold answer, even words such as "I don't know"."""
    said = [text, *(statement.text for statement in statements(text)[:1])]
    expected = unwrap(plain(gold)).lower()
    return bool(expected) and any(unwrap(phrase).lower() == expected for phrase in said)


async def matches(answer: Reading, reply: str, gold: str, example: Example) -> Match:
    """`answer` was read from the plain `reply`."""
    text, question = plain(gold), example.problem.question
    if (price := money.gold_sum(text)) and (verdict := _same_sum(answer, reply, price)) is not None:
        return Match.of(verdict)
    readings = [read_phrase(text)]
    # Some sets give a whole sentence as gold. But "Life is good" on a sign does not come down to "good".
    if (core := read_open(text, question)) and (core.kind != "words" or text.endswith(".")):
        readings.append(core)
    verdicts = [await _compare(answer, reply, one, example) for one in dict.fromkeys(readings) if one]
    credited = [verdict for verdict in verdicts if verdict.credited]
    return best(credited) if credited else Match.DIFFERENT if Match.DIFFERENT in verdicts else Match.UNCLEAR


def _same_sum(answer: Reading, reply: str, gold: money.Sum) -> bool | None:
    """None where the reply names no currency for its answer."""
    sums = money.sums_in(reply[-MAX_ANSWER_CHARS:] if len(reply) > 10 * MAX_ANSWER_CHARS else reply)
    named = [one for one in sums if one.number == answer.value]
    if answer.value is None and len(set(sums)) == 1 and not UNSETTLED.search(reply):
        named = sums
    return money.same(named[-1], gold) if named else False if answer.unit == "%" else None


async def _compare(answer: Reading, reply: str, gold: Reading, example: Example) -> Match:
    question = example.problem.question
    if gold.kind == "number" and answer.text == f"{gold.text}!":
        # Against a plain number it is an exclamation, and against its value a factorial.
        return Match.SAME
    if gold.kind == "words" and answer.text != gold.text and len(reply.split()) > 2:
        said = (part for part in answering_sentences(reply, None)[:1] if len(sentences(part)) == 1)
        if any(not UNSETTLED.search(part) and new_words(part, question) == gold.text for part in said):
            return Match.SAME
    match = Match.of(await _equal(answer, gold, example))
    return _by_words(answer, gold, question) if match is Match.SAME and gold.kind == "number" else match


def _by_words(answer: Reading, gold: Reading, question: str) -> Match:
    """The numbers agree, but "12 Oak Avenue" is not "12 Oak Street"."""
    said, wanted = words_after_number(answer.written), words_after_number(gold.written)
    if said and wanted:
        return Match.SAME if said[: len(wanted)] == wanted else Match.UNCLEAR
    if len(wanted) > 1 and gold.written.split()[1][:1].isupper() and not asks_for_quantity(question):
        return Match.UNCLEAR
    unasked = [word for word in (*said[:1], *wanted[:1]) if word not in question.lower()]
    return Match.NUMBER_ALONE if unasked or answer.kind == "words" else Match.SAME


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
