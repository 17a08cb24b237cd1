"""A table of replies made elsewhere, as items and traces."""

import logging
import re
import reprlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mindseye.core.options import AnswerFormat, DataOptions
from mindseye.core.problem import Example, Problem
from mindseye.core.trace import Answer, Trace
from mindseye.core.usage import Usage
from mindseye.datasets.answers import Gold, resolve_answers
from mindseye.datasets.asked_fields import with_fields
from mindseye.datasets.items import Item
from mindseye.datasets.pictures import Pictures
from mindseye.datasets.reply_images import Found, ReplyImages
from mindseye.datasets.sanity_checks import ignored_scoring
from mindseye.datasets.spelling import with_date_order
from mindseye.datasets.table import Table
from mindseye.errors import InputError
from mindseye.io.tables import Row, read_rows

log = logging.getLogger(__name__)

MAX_STRATEGIES = 200
ONLY_STRATEGY = "replies"
"""The name of the strategy in a file that has no column for it."""

_RESPONSE = ("response", "reply", "model_response", "completion", "output", "prediction")
_FINISH = ("finish_reason", "stop_reason")
_CUT_SHORT = ("length", "max_tokens", "max_output_tokens")
_UNKNOWN = ("n/a", "na", "nan", "none", "null", "-")
# "1.000" could be one or a thousand, so it is no count.
_COUNT = (r"\d+(?:\.00?)?|\d{1,3}(?:,\d{3})+|\d(?:\.\d+)?[eE]\+?\d\d?", "a whole number, such as 1200")
_SECONDS = (r"\d+(?:\.\d+)?(?:[eE][-+]?\d\d?)?", "a number, such as 1.5")
_COSTS = {
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "reasoning_tokens": ("reasoning_tokens",),
    "image_tokens": ("image_tokens",),
    "seconds": ("seconds",),
}


@dataclass(frozen=True)
class Replies:
    examples: dict[str, Example]
    traces: dict[tuple[str, str], Trace]
    """By item and strategy."""
    choices: dict[tuple[str, str], tuple[str, ...]]
    """As each reply saw them."""
    models: frozenset[str]
    places: dict[str, str]
    scorers: dict[str, str]
    """By item, where the file names one."""

    def as_asked(self, key: tuple[str, str]) -> Example:
        example = self.examples[key[0]]
        if self.choices[key] == example.problem.choices:
            return example
        problem = example.problem.model_copy(update={"choices": self.choices[key]})
        return example.model_copy(update={"problem": problem})

    @property
    def strategies(self) -> list[str]:
        return list(dict.fromkeys(strategy for _, strategy in self.traces))


def read_replies(path: Path, answer_format: AnswerFormat, images: Path | None = None) -> Replies:
    table = Table(path, lambda: read_rows(path, ("id", "strategy", "response", "answer", "choices")))
    no_pictures, finder = Pictures(DataOptions()), ReplyImages(table, images)
    traces: dict[tuple[str, str], Trace] = {}
    positions: dict[tuple[str, str], int] = {}
    drafts: list[Example] = []
    golds: list[Gold] = []
    models: set[str] = set()
    columns: set[str] = set()
    strategies: dict[str, str] = {}
    scorers: dict[str, str] = {}
    for row in table.rows():
        item = Item(row, table, answer_format)
        columns.update(row.values)
        key = (_required(item, "id"), row.required("strategy") if "strategy" in row.values else ONLY_STRATEGY)
        if (usual := strategies.setdefault(key[1].casefold(), key[1])) != key[1]:
            raise row.error(
                f"the strategy {key[1]!r} is spelt {usual!r} in an earlier row. Use one spelling."
            )
        if len(strategies) > MAX_STRATEGIES:
            raise row.error(f"there are over {MAX_STRATEGIES} strategies. Check the column 'strategy'.")
        trace = _trace(row)
        # A retry that was appended to a log replaces the failure before it.
        if (earlier := traces.get(key)) is None or earlier.answer is None:
            traces[key], positions[key] = trace, len(drafts)
        elif trace.answer not in (None, earlier.answer):
            raise row.error(
                f"duplicate reply of strategy {key[1]!r} to item {key[0]!r}; the first is at "
                f"{golds[positions[key]].where}. Keep one, or give each sample or model a name of its own "
                "in the column 'strategy'."
            )
        golds.append(item.gold())
        drafts.append(_draft(item, golds[-1], no_pictures, finder.of(item)))
        _note_scorer(row, key[0], scorers)
        models.update(filter(None, [row.text("model")]))
    if not traces:
        raise InputError(
            f"{path} holds no replies. It needs a row with id, strategy, response and answer for each."
        )
    if repeats := len(drafts) - len(traces):
        log.warning(
            "%s: left out %d of the rows, as repeats or as failures that were retried.", path, repeats
        )
    rows = _resolve(drafts, golds, answer_format)
    merged = list(_merge(rows, [gold.where for gold in golds]).values())
    examples = {example.id: example for example in with_date_order(with_fields(merged, ()), None)}
    if all(example.answer is None for example in examples.values()):
        raise InputError(f"{path} has no gold answers to grade against. Put them in a column 'answer'.")
    choices = {key: rows[position].problem.choices for key, position in positions.items()}
    if warning := ignored_scoring(columns - {"scorer"}):
        log.warning("%s", warning)
    finder.warn()
    places = {row.id: gold.where for row, gold in zip(reversed(rows), reversed(golds), strict=True)}
    return Replies(examples, traces, choices, frozenset(models), places, scorers)


def _required(item: Item, field: str) -> str:
    return item.row.required(next(iter(item.columns(field)), field))


def _trace(row: Row) -> Trace:
    column = next((name for name in _RESPONSE if name in row.values), _RESPONSE[0])
    text, cost = row.text(column), _cost(row)
    finish = next(filter(None, map(row.text, _FINISH)), "").lower()
    error = row.get("error")
    if error and str(error).lower() not in ("false", "none", "null", "0"):
        return Trace(error=ascii(error) if not isinstance(error, str) else row.text("error"), cost=cost)
    if finish in _CUT_SHORT or row.text("status") == "truncated":
        return Trace(answer=Answer(text=text or "", truncated=True), cost=cost)
    if column not in row.values:
        row.required(column)
    # An empty text is what the model said. No value at all is a call that failed.
    if finish == "error" or (text is None and not finish and not isinstance(row.values[column], str)):
        return Trace(error="The file has no response for this item.", cost=cost)
    return Trace(answer=Answer(text=text or ""), cost=cost)


def _cost(row: Row) -> Usage:
    if isinstance(usage := row.values.get("usage"), dict):
        row = replace(row, values=usage | row.values)
    known: dict[str, float] = {}
    for field, names in _COSTS.items():
        for name in names:
            if (text := row.text(name)) is None or text.lower() in _UNKNOWN:
                continue
            spelling, example = _SECONDS if field == "seconds" else _COUNT
            value = float(text.replace(",", "")) if re.fullmatch(spelling, text, re.ASCII) else None
            if value is None or value > 1e12 or (field != "seconds" and not value.is_integer()):
                raise row.error(f"{name} is {text[:40]!r}. Give {example}, or leave it blank.")
            known.setdefault(field, value)
    return Usage.unknown(**known)


def _draft(item: Item, gold: Gold, no_pictures: Pictures, found: Found) -> Example:
    """The item as in any data file, but that the question and the images may be absent."""
    row = item.row
    # Not `prompt`, which differs from strategy to strategy.
    question = row.text("question") or ""
    kept = [*item.columns("id"), *item.columns("answer"), *item.columns("category"), *item.columns("group")]
    cells = {
        name: row.values[name] for name in (*kept, "also_accepted", "precision", "unit") if name in row.values
    }
    draft = replace(item, row=replace(row, values=cells | {"question": "?"})).example(gold, 0, no_pictures)
    problem = Problem(question=question, images=found.images, choices=gold.choices)
    return draft.model_copy(update={"problem": problem, "files": found.names})


def _note_scorer(row: Row, item_id: str, scorers: dict[str, str]) -> None:
    if (scorer := row.text("scorer")) and scorers.setdefault(item_id, scorer.lower()) != scorer.lower():
        raise row.error(
            f"item {item_id!r} has the scorer {scorer[:60]!r}, but {scorers[item_id][:60]!r} in an earlier "
            "row. Its replies can be compared only if they are scored alike."
        )


def _resolve(drafts: list[Example], golds: list[Gold], answer_format: AnswerFormat) -> list[Example]:
    """Each row's item with its answers as letters. A row that leaves out the choices has those of its id."""
    listed = {draft.id: draft.problem for draft in reversed(drafts) if draft.problem.choices}
    problems = [
        draft.problem if draft.problem.choices else listed.get(draft.id, draft.problem) for draft in drafts
    ]
    golds = [gold._replace(choices=problem.choices) for gold, problem in zip(golds, problems, strict=True)]
    answers = resolve_answers(golds, answer_format)
    resolved = []
    for draft, problem, gold, answer in zip(drafts, problems, golds, answers, strict=True):
        others = [Gold(other, gold.choices, gold.where, "letter") for other in draft.also_accepted]
        accepted = tuple(resolve_answers(others)) if others else ()
        resolved.append(
            draft.model_copy(update={"problem": problem, "answer": answer, "also_accepted": accepted})
        )
    return resolved


def _merge(rows: list[Example], places: list[str]) -> dict[str, Example]:
    """One example for each id. A blank cell takes its value from the item's other rows."""
    known: dict[str, dict[str, tuple[Any, str]]] = {}
    reworded: dict[str, str] = {}
    for example, place in zip(rows, places, strict=True):
        for name, value in (*example.problem, *example):
            if name == "problem" or value in (None, "", (), {}):
                continue
            first, first_place = known.setdefault(example.id, {}).setdefault(name, (value, place))
            if first != value and name in (*Problem.model_fields, "files"):
                reworded.setdefault(example.id, f"the {name} of item {example.id!r} ({place})")
            elif first != value:
                raise InputError(
                    f"{place}: item {example.id!r} has the {name} {reprlib.repr(value)}, but "
                    f"{reprlib.repr(first)} at {first_place}. Mend one of them, or give each its own id."
                )
    if reworded:
        log.warning(
            "%d of the items differ from row to row, such as %s. Each reply is graded against the choices "
            "of its own row, and the report shows the first.",
            *(len(reworded), next(iter(reworded.values()))),
        )
    examples = {}
    for item_id, found in known.items():
        values = {"question": ""} | {name: value for name, (value, _) in found.items()}
        problem = Problem(**{name: values.pop(name) for name in Problem.model_fields if name in values})
        examples[item_id] = Example.model_validate(values | {"problem": problem})
    return examples
