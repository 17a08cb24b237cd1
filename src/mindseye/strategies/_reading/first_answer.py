"""`auto`'s first answer on a document, for which the picture is left out where the text settles it."""

from collections.abc import Sequence

from mindseye.checks import Claim
from mindseye.checks.labelled import FITS
from mindseye.checks.pages import Page
from mindseye.checks.rivals import rivals
from mindseye.core.fields import ANSWER
from mindseye.core.model import traits_of
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.session import Session
from mindseye.strategies._reading.apart import ask_apart
from mindseye.strategies._reading.views import View, fits_whole, text_view

# Shares of the model's budget that are enough to show values by their labels: at least, and for each.
BRIEF, BRIEF_EACH = 0.28, 0.1


async def first_answer(problem: Problem, pages: Sequence[Page], session: Session) -> Answer:
    """On a local model a picture costs as much as a page of text. A doubtful value still gets a close-up."""
    characters, names = traits_of(session.model).characters, problem.fields or (ANSWER,)
    may_leave_out = session.can("steer") and not session.withholds
    labelled = {name: value for name in names if may_leave_out and (value := _by_label(problem, name, pages))}
    # Fields share the reading of a short text only if all of their prompts start alike.
    if (is_shared := fits_whole(pages, characters)) and len(labelled) < len(names):
        labelled = {}
    if labelled:
        what = ", ".join(labelled) if problem.fields else "the answer"
        session.explain(f"The text has a label for {what}, so the model is first shown no picture for that.")

    async def ask(asked: Problem) -> Answer:
        name = None if asked.fields and not asked.about else asked.about or ANSWER
        if name not in labelled:
            return await text_view(asked, pages, characters).ask(session)
        whose, values = (problem, [*labelled.values()]) if is_shared else (asked, [labelled[name]])
        thoughts = _brief_text(whose, values, pages, characters)
        return await View(asked.model_copy(update={"images": ()}), thoughts).ask(session)

    return await ask_apart(problem, session, ask)


def _by_label(problem: Problem, name: str, pages: Sequence[Page]) -> str | None:
    """The value that the labels give, if all of the print could be read."""
    claim = Claim(problem, problem.spec(name), "", pages=pages)
    if claim.spec.many or claim.spec.parts or not claim.expected.name or not claim.is_quoted:
        return None
    if any(not page.text or page.is_read_in_part for page in pages):
        return None
    fits = rivals(claim.expected, pages)
    return max((value for value in fits if fits[value] >= FITS), key=fits.__getitem__, default=None)


def _brief_text(
    problem: Problem, values: Sequence[str], pages: Sequence[Page], characters: int
) -> Sequence[Thought]:
    """The values do not choose the lines, or the model could only agree with the check that gave them."""
    share = min(1, max(BRIEF, BRIEF_EACH * len(values)))
    brief = text_view(problem, pages, round(characters * share), cut=1).thoughts
    shown = " ".join(word for thought in brief for word in thought.text.split())
    has_all = all(" ".join(value.split()) in shown for value in values)
    return brief if has_all else text_view(problem, pages, characters).thoughts
