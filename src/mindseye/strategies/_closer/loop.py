"""The one loop of the strategies that look closer. Each has its own way to find where to look."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable
from dataclasses import dataclass

from mindseye.core.image import Box
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.core.usage import Usage
from mindseye.documents import NO_TEXT
from mindseye.documents.relevance import excerpt, stems
from mindseye.grading import normal_form
from mindseye.session import Session
from mindseye.strategies._closer.trials import Trial, could_be_confirmed, try_with

CLOSE_UP = "A close-up of a part of image {number}."
NOTHING_TO_ENLARGE = "No part of image {number} stood out, so the model saw no close-up of it."
# The reader finds a few large characters best in a small picture.
READ_EDGE = 160
CLOSE_UP_CHARACTERS = 300
LIKELY = 0.5


@dataclass(frozen=True)
class Lead:
    """A place to look."""

    box: Box
    margin: float = 0
    promise: float = 1.0
    """The belief that it shows what is asked about."""
    usage: Usage | None = None
    """What it cost to find."""


async def look_closer(
    leads: AsyncIterable[Lead],
    problem: Problem,
    session: Session,
    *,
    threshold: float | None = None,
    read: bool = False,
    reason: bool = False,
    rival: Trial | None = None,
    guess: bool = False,
) -> Answer:
    """With no `threshold`, the model is shown a close-up of every lead.

    With one, it tries each until an answer is that sure, and the surest stands. `rival` is a trial that
    was made before: once a close-up gives the same answer as it, more looking would change nothing.
    With `guess` the plain answer is such a rival, which is asked for only when it could save a trial.
    """
    shown: list[Thought] = []
    trials: list[Trial] = []
    async for lead in leads:
        thoughts = await _thoughts_of(lead, problem, session, read)
        if threshold is None:
            shown += thoughts
            continue
        if trials and trials[-1].doubt and not await could_be_confirmed(problem, thoughts, session):
            continue
        trials.append(trial := await try_with(problem, session, thoughts, lead.promise))
        if lead.promise > LIKELY and trial.sureness >= threshold:
            break
        if guess and rival is None and trial.confidence is not None:
            rival = await try_with(problem, session, promise=0)
        if rival and _agree(problem, trial, rival):
            break
    if tried := [*([rival] if rival else []), *trials]:
        # Of equals the last is the closest, but checks that all fail leave the finder's first choice.
        ranked = [*trials, *tried] if all(trial.doubt for trial in tried) else reversed(tried)
        shown = list(max(ranked, key=lambda trial: trial.worth).thoughts)
    if len(tried) > 1:
        kept = "The surest is kept." if shown else "The model was surer without any."
        session.explain(f"The model's confidence with each close-up: {'; '.join(map(str, trials))}. {kept}")
    elif trials and trials[0].confidence is None:
        session.explain(f"The model's confidence with the close-up: {trials[0]}.")
    elif threshold is not None and not trials:
        session.explain("Nothing stood out, so the model saw no close-up.")
    return await session.answer(problem, [session.note(thought) for thought in shown], reason=reason)


async def each_of(leads: Iterable[Lead]) -> AsyncIterator[Lead]:
    for lead in leads:
        yield lead


async def close_up(problem: Problem, lead: Lead, session: Session, edge: int | None = None) -> Thought:
    image = problem.image_of(lead.box)
    box, size = list(lead.box.xyxy(1, 1)), edge or session.settings.image_size
    crop = await session.use("zoom", image, box=list(box), margin=lead.margin, image_size=size)
    return Thought(
        kind="zoom",
        text=CLOSE_UP.format(number=problem.images.index(image) + 1),
        images=crop.images,
        regions=(lead.box,),
        usage=crop.usage + (lead.usage or Usage()),
    )


async def _thoughts_of(lead: Lead, problem: Problem, session: Session, read: bool) -> list[Thought]:
    thoughts = [await close_up(problem, lead, session)]
    if read and session.has("read"):
        small = await close_up(problem, lead, session, READ_EDGE)
        reading = await session.use_if_there("read", small.images[0])
        if reading and reading.text not in ("", NO_TEXT) and _bears_on_choices(reading.text, problem):
            text = excerpt(reading.text, problem.question, CLOSE_UP_CHARACTERS)
            thoughts.append(Thought(kind="text", text=text, usage=reading.usage))
    return thoughts


def _bears_on_choices(text: str, problem: Problem) -> bool:
    """A reader takes a triangle for an A, and a small model then picks that letter."""
    wanted = set(stems(" ".join([problem.question, *problem.choices])))
    return not problem.choices or not wanted.isdisjoint(stems(text))


def _agree(problem: Problem, one: Trial, other: Trial) -> bool:
    first, second = (normal_form(trial.answer.text, problem) for trial in (one, other))
    return first is not None and first == second
