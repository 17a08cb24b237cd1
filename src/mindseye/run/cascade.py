"""A cascade: the first model answers, and what would have gone to review goes to the second.

Each model works in a session of its own, on one journal. So the first makes the calls that it makes alone,
and a tool's result is there for both.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mindseye.checks import answer_from
from mindseye.checks.evidence import placed_cells
from mindseye.core.cells import Cell, Handover, too_unsure
from mindseye.core.field_reading import question_about
from mindseye.core.fields import ANSWER
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Call, ModelCall, Thought, Trace, charge
from mindseye.datasets.forms import Forms
from mindseye.learners.lesson import Lesson
from mindseye.learners.settling import checks_in
from mindseye.run.fallback import Fallback
from mindseye.session import Needs, Session, Strategy
from mindseye.session.nesting import Wrapper, with_each_held
from mindseye.store.facts import SavedCascade
from mindseye.strategies import Direct, Taught
from mindseye.verdict.ablations import base_of

_FAILED = "The fallback failed, and is tried again the next time."
_UNCLEAR = "The fallback gave no clear answer."
_QUOTED_CHARACTERS = 80


@dataclass(frozen=True)
class OnFallback(Wrapper):
    """`inner`, on the second model alone. `Experiment.trace` knows it, and gives it that model."""

    inner: Strategy
    setup: Mapping[str, Any]
    """`Fallback.setup`, so that saved results are those of this second model."""

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await self.inner(problem, session)

    async def trace(self, problem: Problem, session: Session, fallback: Fallback) -> Trace:
        own = replace(session, model=fallback.model, settings=fallback.settings, thoughts=[], made={})
        trace = await own.run(_for_fallback(self.inner, fallback), problem)
        calls = tuple(map(_as_fallback, trace.calls))
        return trace.model_copy(update={"calls": calls, "cost": charge(calls)})


@dataclass(frozen=True)
class Cascade(OnFallback):
    """`inner` on the first model, and then on the second for the cells that are in doubt."""

    first_below: float | None = None
    second_below: float | None = None
    """The thresholds on each model's confidence."""
    name: str = ""
    """That of `inner`, in a run that has it alone too."""

    @classmethod
    def of(cls, inner: Strategy, fallback: Fallback) -> "Cascade":
        taught, given = inner.card.threshold if isinstance(inner, Lesson) else None, fallback.review_below
        return cls(inner, fallback.setup, taught if given is None else given, given)

    async def trace(self, problem: Problem, session: Session, fallback: Fallback) -> Trace:
        first = await session.run(self.inner, problem)
        cells, names = placed_cells(problem, first), problem.fields or (ANSWER,)
        doubts = doubts_about(problem, {} if fallback.is_guessed(first) else cells, self.first_below)
        handover = Handover(
            first=str(session.model.settings["model"]),
            second=fallback.name,
            cells=names,
            first_failed=first.status == "error",
        )
        if not doubts:
            return first.model_copy(update={"handover": handover})

        # A user's check may hold one field against another, so it has to see them all from one model.
        passed_on = names if checks_in(self.inner) else tuple(name for name in names if name in doubts)
        asked = _only(problem, passed_on)
        session.explain(_why_passed_on(problem, doubts, fallback.name))
        start, listener = len(session.thoughts), session.on_thought
        relay = None if listener is None else lambda thought: listener(_moved(thought, start))
        second = await super().trace(asked, replace(session, on_thought=relay), fallback)

        taken = {name: cell for name, cell in placed_cells(asked, second).items() if name in passed_on}
        kept = _FAILED if second.status == "error" else _UNCLEAR
        reasons = {name: f"{why} {kept}" for name, why in doubts.items() if name not in taken}
        merged = cells | {name: _in_place_of(cells.get(name), cell) for name, cell in taken.items()}
        for name, why in (_dropped(cells, taken) | doubts_about(problem, merged, self.second_below)).items():
            if name in taken:
                reasons[name] = why + _first_said(problem, cells.get(name), taken[name])
        done = {"passed_on": passed_on, "answered": tuple(taken), "reasons": reasons, "error": second.error}
        calls = _joined(first.calls, second.calls)
        return Trace(
            thoughts=(*session.thoughts, *(_moved(thought, start) for thought in second.thoughts)),
            calls=calls,
            answer=_answer(problem, second.answer, merged) if second.answer and taken else first.answer,
            error=None if taken else first.error,
            cost=charge(calls),
            handover=handover.model_copy(update=done),
        )


def beside_each_alone(cascades: Mapping[str, Cascade]) -> dict[str, Strategy]:
    """Each cascade with its strategy on either model alone. An ablation is a test, and stays as it is."""
    strategies: dict[str, Strategy] = {name: one.inner for name, one in cascades.items()}
    for name, one in cascades.items():
        if not base_of(name):
            # Another threshold is another comparison, which the folder's 5% has to count.
            below = "" if one.second_below is None else f",below={one.second_below:g}"
            strategies[f"fallback({name})"] = OnFallback(untaught(one.inner), one.setup)
            strategies[f"cascade({name}{below})"] = replace(one, name=name)
    return strategies


def saved_cascades(strategies: Mapping[str, Strategy]) -> dict[str, SavedCascade]:
    return {
        name: SavedCascade(first=one.name, second=f"fallback({one.name})", review_below=one.second_below)
        for name, one in strategies.items()
        if isinstance(one, Cascade)
    }


def doubts_about(problem: Problem, cells: Mapping[str, Cell], review_below: float | None) -> dict[str, str]:
    """Why the sheet would mark each cell.

    A date such as 3/5/2024 is left out, since the other rows settle it and no model can.
    """
    if not any(cell.written for cell in cells.values()):
        nothing = "Nothing was found." if cells else "There is no clear answer."
        return {
            name: (name in cells and cells[name].reason) or nothing for name in problem.fields or (ANSWER,)
        }
    forms, doubts = Forms(problem.specs, [], None), {}
    for name, cell in cells.items():
        _, misfits, _ = forms.shown(cell.written, problem.spec(name))
        if why := cell.reason or " ".join(misfits) or too_unsure(cell.confidence, review_below):
            doubts[name] = why
    return doubts


def untaught(strategy: Strategy) -> Strategy:
    """Without any lesson. Its adapter, examples and weights were all chosen for the first model."""
    if isinstance(strategy, Lesson | Taught):
        return untaught(strategy.inner)
    return with_each_held(strategy, untaught)


def _for_fallback(strategy: Strategy, fallback: Fallback) -> Strategy:
    """A part that needs what this model lacks, such as its attention, gives way to a plain answer."""

    def within_reach(part: Strategy) -> Strategy:
        part = with_each_held(part, within_reach)
        return part if fallback.model.abilities >= set(Needs.of(part).abilities) else Direct()

    return within_reach(untaught(strategy))


def _only(problem: Problem, names: Collection[str]) -> Problem:
    if len(names) >= len(problem.fields):
        return problem
    fields = tuple(name for name in problem.fields if name in names)
    is_ours = problem.question == question_about(problem.fields)
    return problem.model_copy(
        update={
            "question": question_about(fields) if is_ours else problem.question,
            "fields": fields,
            "specs": tuple(spec for spec in problem.specs if spec.name in names),
        }
    )


def _why_passed_on(problem: Problem, doubts: Mapping[str, str], model: str) -> str:
    reasons = (f"{name}: {why}" if problem.fields else why for name, why in doubts.items())
    return " ".join([f"Passed on to {model}.", *reasons])


def _in_place_of(first: Cell | None, second: Cell) -> Cell:
    """As after a repair, it keeps what was written first."""
    if first is None or first.written == second.written:
        return second
    return second.model_copy(update={"replaced": first.replaced or first})


def _dropped(first: Mapping[str, Cell], second: Mapping[str, Cell]) -> dict[str, str]:
    """No check can fail an empty cell, so one that replaces a value which is on the page is for a person."""
    printed = (name for name, cell in first.items() if cell.written and cell.place)
    return {
        name: "The fallback finds none." for name in printed if name in second and not second[name].written
    }


def _first_said(problem: Problem, first: Cell | None, second: Cell) -> str:
    if first is None or not first.written or first.written == second.written:
        return ""
    text = dict(zip(problem.letters, problem.choices, strict=True)).get(first.written, first.written)
    return f" The first model wrote {text[:_QUOTED_CHARACTERS]!r}."


def _answer(problem: Problem, second: Answer, cells: Mapping[str, Cell]) -> Answer:
    together = answer_from(problem, cells)
    whole = {"text": together.text, "confidence": together.confidence} if problem.fields else {}
    return second.model_copy(update={"cells": together.cells, **whole})


def _moved(thought: Thought, by: int) -> Thought:
    return thought.model_copy(update={"parents": tuple(parent + by for parent in thought.parents)})


def _as_fallback(call: Call) -> Call:
    """Its cost is at the second model's prices, and it shares no work with the first model's calls."""
    if not isinstance(call, ModelCall):
        return call
    shared = {f"fallback {key}": usage.as_fallback() for key, usage in call.reply.shared.items()}
    reply = call.reply.model_copy(update={"usage": call.reply.usage.as_fallback(), "shared": shared})
    return call.model_copy(update={"reply": reply})


def _joined(first: Sequence[Call], second: Sequence[Call]) -> tuple[Call, ...]:
    """A tool that both models used ran once."""
    return (*first, *(call for call in second if call not in first))
