"""`auto`'s first answer on a document, for which the picture is left out where the text settles it."""

from collections.abc import Sequence

from mindseye.checks import Claim
from mindseye.checks.labelled import FITS
from mindseye.checks.pages import Page
from mindseye.checks.printed import UNREAD
from mindseye.checks.rivals import rivals
from mindseye.core.fields import ANSWER
from mindseye.core.model import traits_of
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session
from mindseye.strategies._reading.apart import ask_apart
from mindseye.strategies._reading.views import View, fits_whole, text_view

# The share of the model's budget for a value that stands by its label, which few lines are enough to show.
BY_LABEL = 0.45


async def first_answer(problem: Problem, pages: Sequence[Page], session: Session) -> Answer:
    """On a local model a picture costs as much as a page of text. A doubtful value still gets a close-up."""
    characters, names = traits_of(session.model).characters, problem.fields or (ANSWER,)
    may_leave_out = session.can("steer") and not session.withholds
    settled = {name for name in names if may_leave_out and _is_labelled(problem, name, pages)}
    # Fields share a whole text only if all of their prompts start alike.
    if (is_whole := fits_whole(pages, characters)) and len(settled) < len(names):
        settled = set()
    if settled:
        what = "the answer" if not problem.fields else ", ".join(name for name in names if name in settled)
        session.explain(f"The text has a label for {what}, so the model is first shown no picture for that.")

    async def ask(asked: Problem) -> Answer:
        if (asked.about or ANSWER) not in settled or (asked.fields and not asked.about):
            return await text_view(asked, pages, characters).ask(session)
        view = text_view(asked, pages, characters if is_whole else round(characters * BY_LABEL))
        return await View(asked.model_copy(update={"images": ()}), view.thoughts).ask(session)

    return await ask_apart(problem, session, ask)


def _is_labelled(problem: Problem, name: str, pages: Sequence[Page]) -> bool:
    """Whether all was read, and a value of its kind is printed where the page's labels would have it."""
    claim = Claim(problem, problem.spec(name), "", pages=pages)
    if claim.spec.many or claim.spec.parts or not claim.expected.name or not claim.is_quoted:
        return False
    if any(not page.text or page.reading.unread > UNREAD * len(page.lines) for page in pages):
        return False
    return max(rivals(claim.expected, pages).values(), default=0) >= FITS
