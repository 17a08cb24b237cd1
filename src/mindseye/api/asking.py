"""One question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

from mindseye.api.blocking import blocking
from mindseye.api.keywords import AskKeywords
from mindseye.checks import answer_from, evidence
from mindseye.core.cells import Cell
from mindseye.core.field_reading import Fields, asking_for, question_about, read_fields
from mindseye.core.image import Image, ImageLike
from mindseye.core.model import Model
from mindseye.core.options import (
    DEFAULT_MODEL,
    FallbackOptions,
    ModelOptions,
    ToolOptions,
    pick,
    refuse_unknown,
)
from mindseye.core.outcome import Status
from mindseye.core.problem import MAX_CHOICES, Example, Problem
from mindseye.core.tool import Tool
from mindseye.core.trace import Thought, Trace
from mindseye.core.usage import Prices, Usage
from mindseye.documents import pages_of
from mindseye.errors import InputError
from mindseye.registry import load_strategies
from mindseye.registry.keys import share_key
from mindseye.run.cascade import Cascade
from mindseye.run.experiment import Experiment
from mindseye.run.fallback import Fallback, fallback_from
from mindseye.run.loading import UserTool, model_from, tools_from
from mindseye.session import Journal, Needs, Settings, Strategy
from mindseye.verdict.costs import itemise


@dataclass(frozen=True)
class Result:
    problem: Problem
    trace: Trace
    prices: Prices | None = None
    """The fallback's."""

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """By field, or under `answer`."""
        return evidence.placed_cells(self.problem, self.trace)

    @property
    def answer(self) -> str | None:
        """As it was written: the letter for a choice, and JSON for fields. None unless `status` is "ok"."""
        return answer_from(self.problem, self.cells).text if self.cells else None

    @property
    def status(self) -> Status:
        return "unparsed" if self.trace.status == "ok" and not self.cells else self.trace.status

    @property
    def reasons(self) -> dict[str, str]:
        """For each cell that a person should look at, why."""
        failed = {name: cell.reason for name, cell in self.cells.items() if cell.reason}
        return failed | (self.trace.handover.reasons if self.trace.handover else {})

    @property
    def answered_by(self) -> str | None:
        """With a fallback: a model's name or, where each gave a part, both with their fields."""
        return self.trace.handover.answered_by if self.trace.handover else None

    def evidence(self) -> list[Image]:
        """The pages on which the values are printed, with each marked."""
        return evidence.marked_pages(self.problem, self.trace, self.cells)

    @property
    def thoughts(self) -> tuple[Thought, ...]:
        return self.trace.thoughts

    @property
    def cost(self) -> Usage:
        return self.trace.cost

    def _repr_html_(self) -> str:
        return self.trace._repr_html_()


def describe(result: Result) -> dict[str, Any]:
    """As `ask --json` prints it."""
    answer = result.trace.answer
    details = {"method", "reasoning", "confidence", "probabilities"}
    cells = {name: evidence.as_json(result.problem, cell) for name, cell in result.cells.items()}
    cascade = {}
    if handover := result.trace.handover:
        reasons = result.reasons
        for name, cell in cells.items():
            cell.update(review=name in reasons, reason=reasons.get(name), answered_by=handover.model_of(name))
        cascade = {
            "answered_by": handover.answered_by,
            "passed_on": list(handover.passed_on),
            "fallback_cost": itemise(result.cost.fallback or Usage(), result.prices),
            "fallback_error": handover.error,
        }
    return {
        "answer": result.answer,
        "status": result.status,
        "cells": cells,
        **cascade,
        "thoughts": [thought.model_dump(mode="json") for thought in result.thoughts],
        "cost": itemise(result.cost, None),
        "response": answer and answer.text,
        **(answer.model_dump(include=details) if answer else {}),
        "error": result.trace.error,
    }


async def solve(
    problem: Problem,
    strategies: Mapping[str, Strategy],
    model: Model,
    settings: Settings,
    tools: Mapping[str, Tool],
    fallback: Fallback | None = None,
    **options: Any,
) -> Result:
    """`strategies` holds one, under its name. `options` are further fields of the `Session`."""
    example = Example(id="question", problem=problem)
    experiment = Experiment([example], strategies, model, settings, tools, fallback=fallback)
    experiment.check()
    [strategy] = strategies.values()
    strategy = Cascade.of(strategy, fallback) if fallback else strategy
    trace = await experiment.trace(example, strategy, Journal(), **options)
    return Result(problem, trace, fallback.prices if fallback else None)


def one_strategy(strategy: str | Strategy) -> dict[str, Strategy]:
    strategies = load_strategies([strategy])
    if len(strategies) > 1:
        raise InputError("One question takes one strategy. To compare several, use `eval`.")
    return strategies


async def ask_async(
    images: ImageLike | Sequence[ImageLike],
    question: str | None = None,
    *,
    choices: Sequence[str] = (),
    fields: Fields | None = None,
    model: str | Model = DEFAULT_MODEL,
    strategy: str | Strategy = "auto",
    tools: Sequence[UserTool] = (),
    **options: Unpack[AskKeywords],
) -> Result:
    """Answer one question about pictures or documents. `options` are the flags of `ask`."""
    refuse_unknown(options, Settings, ModelOptions, ToolOptions, FallbackOptions)
    pick(FallbackOptions, options).check_fallback()
    settings = pick(Settings, options)
    problem, strategies = make_problem(images, question, choices, fields), one_strategy(strategy)
    [shared] = share_key({**options, "model": model})
    del shared["model"]
    loaded_tools, _ = await tools_from(Needs.of(*strategies.values()), tools, shared)
    fallback, loaded = await fallback_from(shared), await model_from(model, shared)
    return await solve(problem, strategies, loaded, settings, loaded_tools, fallback)


ask = blocking(ask_async)


def make_problem(
    images: Any, question: str | None, choices: Sequence[str], fields: Fields | None = None
) -> Problem:
    asked = asking_for(read_fields(fields))
    question = question or (question_about(asked["fields"]) if asked["fields"] else "")
    if not question.strip():
        raise InputError("The question is empty. Say what to ask, with -q or --fields.")
    if choices and asked["fields"]:
        raise InputError("Give either choices or --fields, not both.")
    if isinstance(choices, str) or len(choices) == 1 or len(choices) > MAX_CHOICES:
        raise InputError(f"Give from 2 to {MAX_CHOICES} choices, each on its own, or none.")
    several = isinstance(images, Sequence) and not isinstance(images, str | bytes)
    opened = tuple(page for image in (images if several else [images]) for page in pages_of(image))
    return Problem(question=question, images=opened, choices=tuple(map(str, choices)), **asked)
