"""The options of a question, however they were written down."""

import re
import reprlib
from collections.abc import Mapping
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from mindseye.core.problem import MAX_CHOICES
from mindseye.datasets.cells import unflatten
from mindseye.errors import InputError
from mindseye.io.tables import Row, cell_text

CHOICES_NAMES = (
    *("choices", "options", "option", "choice", "answer_choices", "answer_options", "candidates"),
    *("choice_list", "multi_choice_options", "alternatives"),
)
_OPTION_COLUMN = re.compile(r"(?:(?:option|choice|opt|answer)_?(?=[a-z]$|\d+$))([a-z]|\d+)|([a-z])")
_LABEL = r"(?:\({0}\)[.:]?\s*|{0}[).:]\s+|{0}\))"
_HOW_TO_WRITE = 'Write the options as a list, ["cat", "dog"], or as cat | dog.'


def parse_choices(cell: Any) -> tuple[str, ...]:
    """The options in a list, a mapping by letter, or a text such as `(a) x (b) y` or `x | y`."""
    value = unflatten(cell)
    if isinstance(value, Mapping):
        value = _in_label_order(value)
    if not isinstance(value, list):
        text = cell_text(value)
        value = [] if text is None else _split(text)
    options = [_option_text(option) for option in value]
    # A blank between two options stays, or the letters after it would shift.
    while options and not options[-1]:
        options.pop()
    if len(options) == 1:
        raise InputError(f"there is only one option, {reprlib.repr(options[0])}. {_HOW_TO_WRITE}")
    if len(options) > MAX_CHOICES:
        raise InputError(f"there are {len(options)} options, and the limit is {MAX_CHOICES} (A to Z).")
    return _without_labels(options)


def choices_of(row: Row) -> tuple[str, ...]:
    """The options of a row: from one cell, or from columns such as A, B, C or option_1, option_2."""
    with row.located():
        for name in CHOICES_NAMES:
            if options := row.get(name) is not None and parse_choices(row.get(name)):
                return options
        columns = option_columns(tuple(row.values))
        if columns and (beyond := columns[-1][:-1] + chr(ord(columns[-1][-1]) + 2)) in row.values:
            raise InputError(f"the columns of options skip from {columns[-1]!r} to {beyond!r}. Rename them.")
        return parse_choices([row.get(name) for name in columns])


@lru_cache(maxsize=64)
def option_columns(names: tuple[str, ...]) -> tuple[str, ...]:
    """The columns that hold one option each, in order."""
    by_label = {}
    for name in names:
        match = _OPTION_COLUMN.fullmatch(name)
        # Numbered answers, as in answer_1, are what several people answered rather than options.
        if match and not re.fullmatch(r"answer_?\d+", name):
            by_label[match[1] or match[2]] = name
    for labels in (ascii_lowercase, [str(n) for n in range(99)], [str(n) for n in range(1, 99)]):
        run = next((at for at, label in enumerate(labels) if label not in by_label), len(labels))
        if run >= 2:
            return tuple(by_label[label] for label in labels[:run])
    return ()


def split_off_choices(text: str) -> tuple[str, list[str]]:
    """A question, and the options `(A) x`, `(B) y` that it lists on lines of their own."""
    start = list(re.finditer(r"^\(A\)", text, re.MULTILINE))
    options = _labelled(text[start[-1].start() :]) if start else []
    if not options:
        return text, []
    question = re.sub(r"(?:Choices|Options):\s*$", "", text[: start[-1].start()]).strip()
    return question, [*options[:-1], options[-1].partition("\n")[0]]


def _option_text(option: Any) -> str:
    if isinstance(option, Mapping) and "text" in option:
        option = option["text"]
    if isinstance(option, list | tuple):
        return f"[{', '.join(cell_text(part) or '' for part in option)}]"
    return cell_text(option) or ""


def _in_label_order(options: Mapping[Any, Any]) -> list[Any]:
    if isinstance(options.get("text"), list):
        return list(options["text"])
    by_label = {str(label).strip("(). ").casefold(): text for label, text in options.items()}
    order = option_columns(tuple(f"option_{label}" for label in by_label))
    if len(order) != len(options):
        raise InputError(f"the options are keyed {reprlib.repr(list(options))}. Key them A, B, C and so on.")
    return [by_label[name.removeprefix("option_")] for name in order]


def _labelled(text: str) -> list[str]:
    """Split at labels that run in order from A and are all written like the first."""
    first = re.match(r"(\(?)([Aa])([).:])", text)
    if not first:
        return []
    letters = ascii_uppercase if first[2] == "A" else ascii_lowercase
    # Where options have lines of their own, "(B)" in the middle of one is part of its text.
    gap = "\n" if f"\n{first[1]}{letters[1]}{first[3]}" in text else r"[\s,;|]"
    options, rest = [], text[first.end() :]
    for letter in letters[1:]:
        parts = re.split(gap + re.escape(first[1] + letter + first[3]), rest, maxsplit=1)
        if len(parts) == 1:
            break
        options.append(parts[0].strip().rstrip(",;").removesuffix(" |"))
        rest = parts[1]
    return [*options, rest] if options else []


def _split(text: str) -> list[str]:
    if options := _labelled(text):
        return options
    if text.startswith("[") and text.endswith("]") and not re.search(r"[\[\]\"']", text[1:-1]):
        text = text[1:-1]
    elif re.match(r"""\[\s*["']|\{\s*["']""", text):
        raise InputError(f"the list of options {reprlib.repr(text)} is broken. {_HOW_TO_WRITE}")
    separator = next((mark for mark in ("\n", " | ", "|", ";", ", ", ",", " / ") if mark in text), None)
    options = text.split(separator) if separator else [text]
    if separator == "\n":
        return [option for option in options if option.strip()]
    cut_in_brackets = any(option.count("(") > option.count(")") for option in options)
    cut_in_number = separator == "," and re.search(r"\d,0\d\d", text)
    if cut_in_brackets or cut_in_number or not all(option.strip() for option in options[:-1]):
        raise InputError(f"it is not clear where the options in {reprlib.repr(text)} end. {_HOW_TO_WRITE}")
    return options


def _without_labels(options: list[str]) -> tuple[str, ...]:
    bare = []
    for letter, option in zip(ascii_uppercase, options, strict=False):
        label = re.match(_LABEL.format(letter), option, re.IGNORECASE)
        if not label or label.end() == len(option):
            return tuple(options)
        bare.append(option[label.end() :])
    return tuple(bare)
