"""Several answers at once, as a JSON object."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mindseye.core.problem import Example, Problem
from mindseye.grading.rules import by_rules
from mindseye.grading.scorers.scorer import Scored
from mindseye.grading.wrappers import without_reasoning
from mindseye.io.json_text import json_values
from mindseye.io.tables import column_name

_ABSENT = ("", "null", "none", "n/a")


@dataclass(frozen=True)
class Fields:
    """The share of the gold object's fields that are right, each by the rules of `auto`."""

    def check(self, example: Example) -> None:
        gold_fields(example)

    async def __call__(self, reply: str, example: Example) -> Scored:
        gold = gold_fields(example)
        if (said := said_fields(reply, list(gold))) is None:
            return Scored(None, 0.0, dict.fromkeys(gold, False))
        right = {key: await _is_right(key, said[key], wanted) for key, wanted in gold.items()}
        return Scored(json.dumps(said, ensure_ascii=False), sum(right.values()) / len(right), right)


def said_fields(reply: str, keys: Sequence[str]) -> dict[str, Any] | None:
    """From the reply's last JSON object, whose keys may be spelt otherwise."""
    objects = [value for value in json_values(without_reasoning(reply)) if isinstance(value, dict)]
    if not objects:
        return None
    given = {column_name(key): value for key, value in objects[-1].items()}
    return {key: objects[-1].get(key, given.get(column_name(key))) for key in keys}


def gold_fields(example: Example) -> dict[str, Any]:
    gold = next(json_values(example.answer or ""), None)
    if (
        example.problem.choices
        or not (example.answer or "").startswith("{")
        or not isinstance(gold, dict)
        or not gold
    ):
        raise ValueError('it takes a JSON object, such as {"total": "4.20"}, with finite numbers')
    return gold


def with_fields(examples: Sequence[Example]) -> list[Example]:
    """Each problem asks for the keys of its gold object. One with none asks for those of the others."""
    keys = {}
    for example in examples:
        with suppress(ValueError):
            keys[example.id] = tuple(gold_fields(example))
    usual = next(iter(keys.values()), ())
    return [
        one.model_copy(update={"problem": one.problem.model_copy(update={"fields": keys.get(one.id, usual)})})
        for one in examples
    ]


async def _is_right(key: str, said: Any, gold: Any) -> bool:
    value, wanted = _text(said), _text(gold)
    if wanted.lower() in _ABSENT or value.lower() in _ABSENT:
        return wanted.lower() in _ABSENT and value.lower() in _ABSENT
    if isinstance(gold, dict | list):
        return value == wanted
    asked = Problem(question=f"What is the {column_name(key).replace('_', ' ')}?")
    _, match = await by_rules(value, Example(id=key, problem=asked, answer=wanted))
    return match.credited


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True)
