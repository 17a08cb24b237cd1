"""One strategy for any question: it answers at once, reads or looks closer, and then checks."""

from dataclasses import dataclass

from mindseye.checks import Check
from mindseye.checks.pages import is_document, read_pages
from mindseye.checks.vocabulary import READ_OFF
from mindseye.core.image import Box
from mindseye.core.model import traits_of
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.errors import ToolError
from mindseye.session import Needs, Session
from mindseye.strategies._closer.loop import Lead
from mindseye.strategies._closer.trials import try_with
from mindseye.strategies._reading.apart import ask_apart
from mindseye.strategies._reading.first_answer import first_answer
from mindseye.strategies.checked import Checked, Looks
from mindseye.strategies.look import Look
from mindseye.strategies.search import Search

# An image up to this size hides nothing from a model, unless it is shown smaller still.
SMALL_EDGE = 512
SLIGHT_SCALING = 1.25
# A thing that is shown at this many pixels can be made out as it is.
CLEAR_EDGE = 80


@dataclass(frozen=True)
class Auto:
    """Answer at once, read the text or look closer, as the question needs, and then check the answer."""

    checks: tuple[Check, ...] = ()
    """Your own, which run after the built-in ones."""
    looks: Looks = 2
    repair: bool = True

    needs = Needs(tools=("zoom",), optional_tools=("read", "detect"), all_pages=True)

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        if session.settings.image_size is None:
            session = session.branch("glance", image_size=traits_of(session.model).glance)
        return await Checked(_Think(), self.checks, self.looks, self.repair)(problem, session)


class _Think:
    needs = Auto.needs

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        if not problem.images:
            return await _at_once("There is no image.", problem, session)
        pages = await read_pages(problem, session)
        has_text = any(page.text for page in pages)
        if is_document(pages) or (has_text and any(page.image.page or page.reading.turn for page in pages)):
            session.explain(
                f"Reading, because {sum(len(page.text) for page in pages):,} characters were found."
            )
            return await first_answer(problem, pages, session)
        problem = session.fitted(problem, Look())
        whole = min(SMALL_EDGE, session.settings.image_size or SMALL_EDGE) * SLIGHT_SCALING
        if all(max(image.width, image.height) <= whole for image in problem.images):
            return await _at_once(
                "There is little text, and the model sees about every pixel.", problem, session
            )
        return await _look_closer(problem, session)


async def _look_closer(problem: Problem, session: Session) -> Answer:
    look = Look()
    leads = await _leads(look, problem, session)
    if leads == []:
        return await _at_once("There is little text, and nothing to enlarge was found.", problem, session)
    if leads and (edge := _shown_edge(leads[0].box, problem, session)) < CLEAR_EDGE:
        session.explain(f"Looking closer, because what is asked about is shown at only {edge:.0f} pixels.")
        # Print that small is only guessed at. Else a plain answer tells when looking changes nothing.
        return await look.among(leads, problem, session, guess=not READ_OFF.search(problem.question))
    plain = await try_with(problem, session)
    if plain.sureness >= look.threshold:
        why = (
            "The model gives no confidence, and no check fails."
            if plain.confidence is None
            else f"The model is sure ({plain.confidence:.2f}) without help."
        )
        return await _at_once(why, problem, session)
    if leads:
        session.explain("Looking closer, because the model is not known to be sure.")
        return await look.among(leads, problem, session, plain)
    session.explain("Searching, because the model is not known to be sure and there is no detector.")
    return await Search()(problem, session)


async def _leads(look: Look, problem: Problem, session: Session) -> list[Lead] | None:
    """None if there is no detector, which may come to light only when it is loaded."""
    try:
        return await look.find(problem, session) if session.has("detect") else None
    except ToolError:
        if session.has("detect"):
            raise
        return None


def _shown_edge(box: Box, problem: Problem, session: Session) -> float:
    left, top, right, bottom = box.xyxy(*problem.image_of(box).shown_size(session.settings.image_size))
    return max(right - left, bottom - top)


async def _at_once(why: str, problem: Problem, session: Session) -> Answer:
    session.explain(f"Answering at once. {why}")
    return await ask_apart(problem, session, lambda asked: session.answer(asked, reason=False))
