"""From a gold answer as written (a letter, an index or an option's text) to the option's letter."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from string import ascii_uppercase
from typing import NamedTuple

from mindseye.core.options import AnswerFormat
from mindseye.errors import InputError
from mindseye.io.tables import cell_text

_MEANING = {
    "letter": "as a letter",
    "text": "as an option's text",
    "index0": "counting from 0",
    "index1": "counting from 1",
}
_LETTER = re.compile(
    r"(?:(?:option|choice|answer)[ _:]*)?(?:[(\[]([a-z])[)\]][.:]?|([a-z])(?:[).:]|\s+-|$))\s*(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)")
_SYNONYMS = {"true": "yes", "false": "no"}

Readings = dict[str, str]
"""The letter that an answer stands for, under each format in which it makes sense."""


class Gold(NamedTuple):
    answer: object
    choices: Sequence[str]
    where: str = ""
    format: AnswerFormat = "auto"
    """The format that the source is known to use. It is tried first."""

    def error(self, message: str) -> InputError:
        place = f"{self.where}: " if self.where else ""
        return InputError(f"{place}the answer {reprlib.repr(cell_text(self.answer))} {message}")


def resolve_answer(
    answer: object, choices: Sequence[str], answer_format: AnswerFormat = "auto"
) -> str | None:
    """The letter of one answer, its text if there are no choices, or None if it is blank."""
    return resolve_answers([Gold(answer, choices)], answer_format)[0]


def resolve_answers(
    golds: Sequence[Gold], answer_format: AnswerFormat = "auto", *, later: Iterable[Gold] = ()
) -> list[str | None]:
    """As `resolve_answer`, for the answers of one file: one that is clear settles those that are not.

    `later` holds the rest of the file, and is read only if some answer can be read in two ways.
    """
    readings = [_readings(gold, answer_format) for gold in golds]
    evidence = [(gold, found) for gold, found in zip(golds, readings, strict=True) if found]
    if any(len(set(found.values())) > 1 for _, found in evidence):
        more = ((gold, _readings(gold, answer_format)) for gold in later)
        evidence = [(gold, found) for gold, found in chain(evidence, more) if found]
    formats = _formats_by_kind(evidence)
    return [
        _settle(gold, found, formats[_kind(gold)]) if found else cell_text(gold.answer)
        for gold, found in zip(golds, readings, strict=True)
    ]


def _loose(text: str) -> str | Decimal:
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().replace("−", "-").split())
    return Decimal(plain) if _NUMBER.fullmatch(plain) else plain.removesuffix(".")


def _position_of_text(text: str, choices: Sequence[str]) -> int | None:
    if text in choices:
        return choices.index(text)
    options = [_loose(choice) for choice in choices]
    for wanted in (_loose(text), _SYNONYMS.get(text.casefold())):
        if wanted in options:
            # "Co" and "CO" are two options, and "co" is neither.
            alike = {choice for choice, option in zip(choices, options, strict=True) if option == wanted}
            return options.index(wanted) if len(alike) == 1 else None
    return None


def _position_of_letter(text: str, choices: Sequence[str]) -> int | None:
    if not (match := _LETTER.fullmatch(text)):
        return None
    position = ascii_uppercase.index((match[1] or match[2]).upper())
    fits = position < len(choices) and (not match[3] or _loose(match[3]) == _loose(choices[position]))
    return position if fits else None


def _readings(gold: Gold, answer_format: AnswerFormat) -> Readings:
    text = cell_text(gold.answer)
    if text is None or not gold.choices:
        return {}
    positions = {"letter": _position_of_letter(text, gold.choices)}
    if positions["letter"] is None or text in gold.choices or not text.isupper() or answer_format == "text":
        positions["text"] = _position_of_text(text, gold.choices)
    if index := re.fullmatch(r"(\d{1,2})(?:\.0*)?", text):
        positions |= {"index0": int(index[1]), "index1": int(index[1]) - 1}
    found = {
        name: ascii_uppercase[position]
        for name, position in positions.items()
        if position is not None and 0 <= position < len(gold.choices)
    }
    known = gold.format if answer_format == "auto" else answer_format
    if known in found:
        return {known: found[known]}
    if found and answer_format == "auto":
        return found
    options = ", ".join(
        f"{a}: {reprlib.repr(b)}" for a, b in zip(ascii_uppercase, gold.choices, strict=False)
    )
    if answer_format == "auto":
        raise gold.error(f"is not one of the options ({options}). Give one option's letter or text.")
    raise gold.error(f"fits no option {_MEANING[answer_format]} ({options}). Check --answer-format.")


def _kind(gold: Gold) -> str:
    text = cell_text(gold.answer) or ""
    return "number" if _NUMBER.fullmatch(text) else "letter" if len(text) == 1 else "other"


def _formats_by_kind(evidence: list[tuple[Gold, Readings]]) -> dict[str, set[str]]:
    """The formats that fit the whole file. Letters may be mixed with texts, but numbers mean one thing."""
    overall = set(_MEANING)
    for _, found in evidence:
        overall &= found.keys()
    formats = {kind: overall or set(_MEANING) for kind in ("number", "letter", "other")}
    if overall:
        return formats
    narrowed_by = ""
    for gold, found in evidence:
        kind = _kind(gold)
        fitting = formats[kind] & found.keys()
        if kind == "number" and not fitting:
            raise gold.error(
                f"fits only {' or '.join(_MEANING[name] for name in found)}, unlike {narrowed_by}. "
                "Check both, write letters, or name the format with --answer-format."
            )
        if kind == "number" and fitting != formats[kind]:
            narrowed_by = f"the answer {cell_text(gold.answer)} ({gold.where})"
        formats[kind] = fitting
    return formats


def _settle(gold: Gold, found: Readings, formats: set[str]) -> str:
    open_readings = {name: letter for name, letter in found.items() if name in formats} or found
    letters = set(open_readings.values())
    if len(letters) == 1:
        return letters.pop()
    ways = " and ".join(f"option {letter} {_MEANING[name]}" for name, letter in open_readings.items())
    flags = " or ".join(f"--answer-format {name}" for name in open_readings)
    raise gold.error(f"is ambiguous: it is {ways}. Say which with {flags}.")
