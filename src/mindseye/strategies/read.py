"""A visual thought that is the text on a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from mindseye.checks.pages import Page, read_pages
from mindseye.core.model import traits_of
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Needs, Session
from mindseye.strategies._closer.trials import judged
from mindseye.strategies._reading.apart import ask_apart
from mindseye.strategies._reading.views import close_view, text_view


@dataclass(frozen=True)
class Read:
    """Show the model the best page and its text and, if it is unsure, a close-up of the question's words."""

    characters: Annotated[int, Field(ge=50, le=1_000_000)] | None = None
    """A longer text is cut to the lines that bear on the question. By default it suits the model."""
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    """No close-up is tried if the answer from the text is this probable."""

    needs = Needs(tools=("read", "zoom"), all_pages=True)

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        pages = await read_pages(problem, session)
        if not any(page.text for page in pages):
            session.explain("No text was found, so the model answered from the image alone.")
            return await session.answer(problem, reason=False)
        return await ask_apart(problem, session, lambda asked: self._one(asked, pages, session))

    async def _one(self, problem: Problem, pages: Sequence[Page], session: Session) -> Answer:
        characters = self.characters or traits_of(session.model).characters
        view = text_view(problem, pages, characters)
        if self.threshold and not session.can("confidence"):
            view = await close_view(problem, pages, characters, session, whole=True) or view
        elif self.threshold:
            plain = await judged(problem, await view.ask(session.aside()), session)
            if plain.sureness < self.threshold and (
                close := await close_view(problem, pages, characters, session, whole=plain.confidence is None)
            ):
                closer = await judged(problem, await close.ask(session.aside()), session)
                session.explain(
                    f"The model's confidence with the text: {plain}. With a close-up too: {closer}. "
                    "The surer is kept."
                )
                view = close if closer.sureness > plain.sureness or (plain.doubt and closer.doubt) else view
        return await view.ask(session)
