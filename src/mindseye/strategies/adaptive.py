"""Paying for a visual thought only when the model is unsure."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Needs, Session, Strategy
from mindseye.session.nesting import Chooser
from mindseye.strategies._closer.trials import judged
from mindseye.strategies.baselines import Direct
from mindseye.strategies.zoom import Zoom


@dataclass(frozen=True)
class Adaptive(Chooser):
    """Answer at once if the answer's probability reaches `threshold`, and else by the strategy `then`.

    An answer that has no probability stands unless it fails a check.
    """

    then: Strategy = field(default_factory=Zoom)
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8

    needs = Needs(optional_tools=("read",))

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        quick = await judged(problem, await Direct()(problem, session), session)
        stands = quick.sureness >= self.threshold and bool(quick.answer.text) and not quick.answer.truncated
        if quick.confidence is None:
            step = "Answering at once" if stands else "Thinking"
            session.explain(f"{step}. The model's confidence: {quick}.")
        return quick.answer if stands else await self.then(problem, session)
