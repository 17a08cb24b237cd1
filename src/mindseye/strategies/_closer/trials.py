"""Telling a good answer from a doubtful one: by the model's confidence or, with none, by the checks.

Only the replies decide which, never what a server has shown to other items, so a replay takes the same path.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mindseye.checks import BUILT_IN, Claim, Fits, cells_of, examine
from mindseye.checks.pages import Page, close_ups_read, read_pages
from mindseye.checks.vocabulary import WORKED_OUT
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.session import Session

# What stands for the confidence of an answer that failed a check. It is still better than no answer.
DOUBTED = 0.01


@dataclass(frozen=True)
class Trial:
    """Thoughts, and the answer that the model gives with them."""

    thoughts: Sequence[Thought]
    answer: Answer
    promise: float = 1.0
    """The belief that the thoughts show what is asked about."""
    doubt: str | None = None
    """Why an answer with no confidence failed its checks."""

    @property
    def confidence(self) -> float | None:
        return self.answer.confidence if self.answer.text and not self.answer.truncated else 0.0

    @property
    def sureness(self) -> float:
        """With no confidence, an answer stands unless a check fails: another could not be shown better."""
        if self.confidence is not None:
            return self.confidence
        return DOUBTED if self.doubt else 1.0

    @property
    def worth(self) -> float:
        return self.promise * self.sureness

    def __str__(self) -> str:
        if self.confidence is not None:
            return f"{self.confidence:.2f}"
        return (
            f"none, and a check fails ({self.doubt.rstrip('.')})"
            if self.doubt
            else "none, and no check fails"
        )


async def try_with(
    problem: Problem, session: Session, thoughts: Sequence[Thought] = (), promise: float = 1.0
) -> Trial:
    """Asking the same again as the final answer costs nothing more."""
    answer = await session.aside().answer(problem, thoughts, reason=False)
    return await judged(problem, answer, session, thoughts, promise)


async def judged(
    problem: Problem, answer: Answer, session: Session, thoughts: Sequence[Thought] = (), promise: float = 1.0
) -> Trial:
    trial = Trial(thoughts, answer, promise)
    if trial.confidence is not None:
        return trial
    return Trial(thoughts, answer, promise, await _doubt(problem, answer, thoughts, session))


async def could_be_confirmed(problem: Problem, thoughts: Sequence[Thought], session: Session) -> bool:
    """Whether there is any print that an answer with these thoughts could be found in."""
    return any(page.text for page in await _evidence(problem, thoughts, session))


async def _doubt(
    problem: Problem, answer: Answer, thoughts: Sequence[Thought], session: Session
) -> str | None:
    if not (cells := cells_of(problem, answer)):
        return "The reply gives no answer."
    pages = await _evidence(problem, thoughts, session)
    written = {name: cell.written for name, cell in cells.items()}
    for name, value in written.items():
        if value is not None:
            claim = Claim(problem, problem.spec(name), value, written, pages)
            # Where nothing can be read every answer would fail alike, which tells none from another.
            cell = await examine(claim, None, BUILT_IN if pages else (Fits(),), session)
            if cell.reason:
                return cell.reason
    return None


async def _evidence(problem: Problem, thoughts: Sequence[Thought], session: Session) -> list[Page]:
    """The pages and close-ups as read, unless they are illegible or the answer is not a printed one."""
    if problem.choices or (not problem.fields and WORKED_OUT.search(problem.question.strip())):
        return []
    for image in (image for thought in thoughts for image in thought.images):
        await session.use_if_there("read", image)
    pages = [*await read_pages(problem, session), *close_ups_read(problem, session)]
    return [] if any(page.is_read_in_part for page in pages) else pages
