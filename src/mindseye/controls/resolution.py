"""Spending the compute on a larger image."""

from collections.abc import Sequence

from mindseye.controls.control import Control, Measured
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session

# Models read a smaller image at about this size anyway, so doubling it would change nothing.
SMALLEST_BASE_EDGE = 512
LARGEST_EDGE = 4096


class Resolution(Control):
    """A direct answer with the longest edge so many times larger. At 1 it is `direct` itself."""

    name = "resolution"
    settings = (1, 2, 4, 8)

    def plan(self, measured: Measured) -> Sequence[float]:
        return super().plan(measured) if any(problem.images for problem in measured.problems) else ()

    async def run(self, problem: Problem, session: Session, setting: float) -> Answer:
        if setting > 1 and problem.images:
            edge = max(SMALLEST_BASE_EDGE, *(max(image.width, image.height) for image in problem.images))
            cap = session.image_size or edge
            shown = cap if session.settings.enlarge and session.settings.image_size else min(edge, cap)
            size = max(shown, min(round(shown * setting), LARGEST_EDGE))
            session = session.branch(f"resolution-{setting}", image_size=size, enlarge=True)
        return await session.without_thinking().answer(problem, reason=False)

    def describe(self, setting: float) -> str:
        return f"{setting:.3g}x the edge"
