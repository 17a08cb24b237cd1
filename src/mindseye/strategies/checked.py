"""Visual checkpoints on real images: check each value, repair it, or leave it marked for a person."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from mindseye.checks import BUILT_IN, Check, answer_from, cells_of
from mindseye.checks.pages import close_ups_read, read_pages
from mindseye.core.fields import ANSWER
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Needs, Session, Strategy
from mindseye.session.nesting import Wrapper
from mindseye.strategies._reading.repairing import Checkpoint
from mindseye.strategies.baselines import Direct

Looks = Annotated[int, Field(ge=0, le=2)]


@dataclass(frozen=True)
class Checked(Wrapper):
    """Hold each value of an answer against the page, and repair what fails."""

    inner: Strategy = field(default_factory=Direct)
    checks: tuple[Check, ...] = ()
    """Your own, which run after the built-in ones."""
    looks: Looks = 2
    """The budget: the most further calls of the model for one value."""
    repair: bool = True

    needs = Needs(tools=("zoom",), optional_tools=("read",), all_pages=True)

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        answer = await self.inner(session.fitted(problem, self.inner), session)
        if session.withholds or not (cells := cells_of(problem, answer)):
            return answer
        pages = [] if problem.choices else await read_pages(problem, session)
        checkpoint = Checkpoint(
            problem, session, [*pages, *close_ups_read(problem, session)], (*BUILT_IN, *self.checks)
        )
        checked = await checkpoint.passed_through(cells, self.looks if self.repair else None)
        new = answer_from(problem, checked)
        if problem.fields or checked[ANSWER].written != cells[ANSWER].written:
            answer = answer.model_copy(update={"text": new.text, "probabilities": {}})
        return answer.model_copy(update={"confidence": new.confidence, "cells": new.cells})
