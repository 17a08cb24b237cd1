"""From a trace to its grade."""

import json

from mindseye.core.model import Model
from mindseye.core.outcome import Grade
from mindseye.core.problem import Example, Problem
from mindseye.core.trace import Trace
from mindseye.errors import ModelError
from mindseye.grading.choices import read_choice
from mindseye.grading.judge import ask_judge
from mindseye.grading.matching import matches, repeats
from mindseye.grading.maths import MathsUnavailable
from mindseye.grading.open_answers import read_open
from mindseye.grading.text import plain, unwrap
from mindseye.session import Journal, Session

# Raise this with any change that can alter a grade: stored grades are then made again.
RULES_VERSION = 1


def normal_form(text: str, problem: Problem) -> str | None:
    """The letter of the choice that a reply picks, or its open answer in a form that votes can count.

    None where the reply gives no clear answer.
    """
    if problem.choices:
        return (
            text if text in problem.letters else read_choice(plain(text), problem.question, problem.choices)
        )
    reading = read_open(plain(text), problem.question)
    return reading.text if reading else None


class Grader:
    """Grades by rule. A `judge` decides the open answers that rules cannot; `journal` saves its calls."""

    def __init__(self, judge: Model | None = None, journal: Journal | None = None) -> None:
        self._judge = judge
        self._journal = journal or Journal()
        self.name = f"rules {RULES_VERSION}"
        if judge is not None:
            self.name += f", judge {json.dumps(dict(judge.settings), sort_keys=True)}"

    async def grade(self, example: Example, trace: Trace) -> Grade:
        """A judge's failed call gives an error grade. `RunStopped` passes through, as from any model."""
        if trace.answer is None:
            return Grade(status="error", error=trace.error)
        wrong = None if example.answer is None else False
        if trace.answer.truncated:
            return Grade(status="truncated", correct=wrong)
        if example.answer is not None and not example.problem.choices:
            return await self._grade_open(
                example, (example.answer, *example.also_accepted), trace.answer.text
            )
        prediction = normal_form(trace.answer.text, example.problem)
        if prediction is None:
            return Grade(status="unparsed", correct=wrong)
        correct = None if example.answer is None else prediction in (example.answer, *example.also_accepted)
        return Grade(status="ok", prediction=prediction, correct=correct)

    async def _grade_open(self, example: Example, golds: tuple[str, ...], reply: str) -> Grade:
        text = plain(reply)
        reading = read_open(text, example.problem.question)
        prediction = reading.text if reading else None
        if any(repeats(text, gold) for gold in golds):
            return Grade(status="ok", prediction=prediction or unwrap(text).lower(), correct=True)
        try:
            verdicts = [await matches(reading, gold, example) for gold in golds] if reading else [None]
        except MathsUnavailable as error:
            return Grade(status="error", error=str(error))
        if any(verdicts) or None not in verdicts or self._judge is None or not text:
            return Grade(status="ok" if reading else "unparsed", prediction=prediction, correct=any(verdicts))
        session = Session(self._judge, journal=self._journal)
        try:
            correct = await ask_judge(session, example, text)
        except ModelError as error:
            cost = session.spent if session.calls else None
            return Grade(status="error", error=f"The judge failed: {error}", judge_cost=cost)
        return Grade(
            status="ok" if reading or correct else "unparsed",
            prediction=prediction,
            correct=correct,
            judged=True,
            judge_cost=session.spent,
        )
