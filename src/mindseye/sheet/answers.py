"""From a trace to the values of its row, and a picture that shows where they stand."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import PIL.Image
from pydantic import Field

from mindseye.checks.evidence import as_json, marked_pages, placed_cells
from mindseye.core.cells import Handover
from mindseye.core.image import Image, file_bytes
from mindseye.core.outcome import Status
from mindseye.core.problem import Problem
from mindseye.core.record import Record
from mindseye.core.trace import Trace
from mindseye.io.files import replacing
from mindseye.io.text import storable
from mindseye.sheet import own_text
from mindseye.verdict.evidence import crops_shown

_GAP = 16


class Found(Record):
    """One value."""

    written: str | None = None
    """A choice is its text."""
    confidence: float | None = None
    reason: str | None = None
    """Which checks it failed."""
    page: int | None = None
    box: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom, in pixels of the picture or page."""


class Answered(Record):
    status: Status
    cells: dict[str, Found] = Field(default_factory=dict)
    error: str | None = None
    evidence: str | None = None
    """The name of a picture in the evidence folder."""
    handover: Handover | None = None

    @property
    def is_final(self) -> bool:
        """False where the same command tries again."""
        return self.status != "error" and not (self.handover and self.handover.error)


def read_trace(problem: Problem, trace: Trace, evidence: Path) -> Answered:
    """It also saves a picture, whose path starts with `evidence`."""
    handover = trace.handover
    if handover:
        reasons = {name: storable(why) for name, why in handover.reasons.items()}
        error = handover.error and storable(handover.error)
        handover = handover.model_copy(update={"reasons": reasons, "error": error})
    return _read(problem, trace, evidence).model_copy(update={"handover": handover})


def _read(problem: Problem, trace: Trace, evidence: Path) -> Answered:
    if trace.answer is None:
        return Answered(status="error", error=trace.error and storable(trace.error))
    if trace.answer.truncated:
        return Answered(status="truncated", error="The reply was cut short. Raise --max-tokens.")
    if not (cells := placed_cells(problem, trace)):
        reply = storable(trace.answer.text[:2000])
        return Answered(status="unparsed", error=f"The reply gives no clear answer: {reply}")
    cells = {name: own_text.placed(problem, name, cell) for name, cell in cells.items()}
    # Where no value was found in the text, the model's last crop is the best that can be shown.
    pages = marked_pages(problem, trace, cells)
    crop = None if pages else next(reversed(crops_shown(problem, trace)), None)
    texts = dict(zip(problem.letters, problem.choices, strict=True))
    found = {}
    for name, cell in cells.items():
        seen = as_json(problem, cell)
        if cell.written and not seen["box"]:
            seen["page"] = crop.of.page if crop else _only_page(problem, trace)
            seen["box"] = crop and [round(edge) for edge in crop.window]
        found[name] = Found(
            written=cell.written and storable(texts.get(cell.written, cell.written)),
            confidence=cell.confidence and round(cell.confidence, 6),
            reason=cell.reason and storable(cell.reason),
            page=seen["page"],
            box=seen["box"],
        )
    if pages:
        return Answered(status="ok", cells=found, evidence=_save(_stacked(pages), evidence, "jpg"))
    return Answered(
        status="ok", cells=found, evidence=crop and _save(file_bytes(crop.picture), evidence, "png")
    )


def _only_page(problem: Problem, trace: Trace) -> int | None:
    shown: list[int | None] = [page for thought in trace.thoughts for page in thought.pages]
    pages = shown or [one.page for one in problem.images]
    return pages[0] if len(set(pages)) == 1 else None


def _stacked(pages: Sequence[Image]) -> bytes:
    """One below another, so that a row has one picture."""
    size = max(page.width for page in pages), sum(page.height + _GAP for page in pages) - _GAP
    whole, top = PIL.Image.new("RGB", size, "grey"), 0
    for page in pages:
        whole.paste(page.pixels(), (0, top))
        top += page.height + _GAP
    whole.save(encoded := io.BytesIO(), "JPEG", quality=85)
    return encoded.getvalue()


def _save(content: bytes, start: Path, ending: str) -> str:
    target = start.with_name(f"{start.name}-{hashlib.sha256(content).hexdigest()[:10]}.{ending}")
    with replacing(target) as path:
        path.write_bytes(content)
    return target.name
