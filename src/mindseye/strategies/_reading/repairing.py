"""A checkpoint: detect an error, then correct it, cheapest way first."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field

from mindseye import values
from mindseye.checks import Check, Claim, cells_of, examine
from mindseye.checks.cells import confidence
from mindseye.checks.pages import Page, is_document
from mindseye.core.cells import Cell, Finding
from mindseye.core.model import traits_of
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.session import Session
from mindseye.strategies._reading.apart import about
from mindseye.strategies._reading.views import View, close_view, text_view

# Below this, a value that passed its checks is still worth another look.
DOUBTFUL = 0.7
SURE = 0.95
# What stands for the probability of a value that the model did not write.
UNSAID = 0.15
SHARPER = 2
SHORT_TEXT = 0.4
SECOND_LOOK = "second-look"


@dataclass
class Checkpoint:
    problem: Problem
    session: Session
    pages: Sequence[Page]
    checks: Sequence[Check]
    _written: dict[str, str | None] = field(default_factory=dict)

    async def passed_through(self, cells: Mapping[str, Cell], looks: int | None) -> dict[str, Cell]:
        """With `looks` None, nothing is repaired."""
        self._written = {name: cell.written for name, cell in cells.items()}
        first = {name: await self._examine(name, cell) for name, cell in cells.items()}
        best = dict(first)
        if looks is not None:
            # What the page itself mends comes first, so that a check across fields sees those mended.
            for name in first:
                best[name] = await self._from_page(name, await self._examine(name, first[name]))
                self._written[name] = best[name].written
            looked = await asyncio.gather(*(self._look(name, best[name], looks) for name in best))
            self._written = {name: cell.written for name, cell in zip(best, looked, strict=True)}
            best = {name: await self._examine(name, cell) for name, cell in zip(best, looked, strict=True)}
            best = {name: self._unless_absent(name, cell, best) for name, cell in best.items()}
        return {name: self._noted(name, first[name], best[name]) for name in cells}

    async def _examine(self, name: str, cell: Cell) -> Cell:
        """It keeps what other checks than these have found."""
        if cell.written is None:
            return cell
        new = await examine(self._claim(name, cell.written), cell.probability, self.checks, self.session)
        findings = new.findings | {key: one for key, one in cell.findings.items() if key == SECOND_LOOK}
        sure = confidence(cell.probability, findings)
        return new.model_copy(update={"findings": findings, "confidence": sure, "replaced": cell.replaced})

    def _claim(self, name: str, written: str) -> Claim:
        return Claim(self.problem, self.problem.spec(name), written, self._written, self.pages)

    async def _from_page(self, name: str, cell: Cell) -> Cell:
        """The best of a value and what its checks suggest. It takes no call of the model."""
        options = [cell]
        is_sound = cell.place and all(one.passed for key, one in cell.findings.items() if key != "labelled")
        may_be_right = is_sound and (cell.probability is None or cell.probability >= SURE)
        for check, found in cell.findings.items():
            if check == "labelled" and may_be_right:
                continue  # A rule of thumb does not overrule a model that may know better. A person decides.
            if found.suggestion and found.suggestion != cell.written:
                # The model's probability speaks for its own value, however that is spelt.
                belief = cell.probability if found.passed else UNSAID
                option = await self._examine(name, Cell(written=found.suggestion, probability=belief))
                options.insert(0 if found.passed else len(options), option)
        return max(options, key=_worth)

    async def _look(self, name: str, cell: Cell, looks: int) -> Cell:
        spec = self.problem.spec(name)
        if cell.written is None or spec.many or spec.parts:
            return cell
        claim = self._claim(name, cell.written)
        if (not claim.is_quoted and not cell.reason) or claim.is_blank:
            return cell
        asked, further = about(self.problem, name), self._further(about(self.problem, name))
        # A sharper picture is the dearest look, and adds nothing to a value in a PDF's own text.
        is_exact = any(one.page.image.page and one.lines[0].score == 1 for one in claim.sightings[:1])
        for _ in range(min(looks, 1) if is_exact else looks):
            is_doubtful = cell.reason or (cell.probability is not None and _worth(cell)[1] < DOUBTFUL)
            if not is_doubtful or (answer := await anext(further, None)) is None:
                break
            seen = next(iter(cells_of(asked, answer).values()), None)
            if seen is None or seen.written is None:
                continue
            if values.same(seen.written, cell.written or "", claim.expected.type):
                findings = cell.findings | {SECOND_LOOK: Finding(passed=True)}
                belief = max(cell.probability or 0, seen.probability or 0) or None
                return cell.model_copy(update={"findings": findings, "probability": belief})
            cell = max(cell, await self._from_page(name, await self._examine(name, seen)), key=_worth)
        return cell

    async def _further(self, problem: Problem) -> AsyncIterator[Answer]:
        """The model's answers from a close-up, and then from a sharper picture of the whole."""
        session, pages = self.session, [page for page in self.pages if not page.window]
        characters = traits_of(session.model).characters
        has_text = any(page.text for page in pages)
        if not is_document(pages) and any(thought.images for thought in session.thoughts):
            return  # A photograph was looked at closely already.
        if close := await close_view(problem, pages, characters, session):
            yield await close.ask(session)
        view = text_view(problem, pages, round(characters * SHORT_TEXT)) if has_text else View(problem, ())
        edge = session.settings.image_size
        if edge and any(max(image.width, image.height) > 1.5 * edge for image in view.problem.images):
            sharper = min(SHARPER * edge, traits_of(session.model).edge or SHARPER * edge)
            if sharper > edge:
                yield await view.ask(session.branch("sharper", image_size=sharper))

    def _unless_absent(self, name: str, cell: Cell, cells: Mapping[str, Cell]) -> Cell:
        """A model fills in a field that is not there, from nothing or from another field."""
        if cell.written is None or not cell.reason or not self.problem.fields:
            return cell
        is_borrowed = (
            "labelled" in cell.findings
            and not cell.findings["labelled"].passed
            and any(other.written == cell.written and not other.reason for other in cells.values())
        )
        if not (is_borrowed or self._claim(name, cell.written).is_blank):
            return cell
        why = f"It seems to be absent. The model wrote {cell.written}, but: {cell.reason}"
        return Cell(written=None, confidence=0.5, findings={"present": Finding(passed=False, reason=why)})

    def _noted(self, name: str, first: Cell, last: Cell) -> Cell:
        """Puts the checkpoint in the trace."""
        kind = self._claim(name, "").expected.type
        is_changed = first.written != last.written and not (
            first.written
            and last.written
            and not first.reason
            and values.same(first.written, last.written, kind)
        )
        steps = [first, last] if is_changed else [last]
        if any(step.findings for step in steps):
            text = f"{name}: " + " Repaired: ".join(map(_in_words, steps))
            self.session.note(Thought(kind="check", text=text, regions=(last.place,) if last.place else ()))
        return last.model_copy(update={"replaced": first.replaced or (first if is_changed else None)})


def _worth(cell: Cell) -> tuple[int, float]:
    failed = sum(not one.passed for one in cell.findings.values())
    return -bool(failed), 0.5 if cell.confidence is None else cell.confidence


def _in_words(cell: Cell) -> str:
    passed = ", ".join(name for name, one in cell.findings.items() if one.passed)
    outcome = f"failed. {cell.reason}" if cell.reason else f"passed ({passed})." if passed else "unchecked."
    return f"{'an empty cell' if cell.written is None else repr(cell.written)} {outcome}"
