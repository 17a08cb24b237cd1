"""What was read on a row's pages, and where its values stand, kept for the review page."""

from pydantic import Field

from mindseye.checks.evidence import placed_cells
from mindseye.core.image import Box, Image
from mindseye.core.problem import Problem
from mindseye.core.record import Record
from mindseye.core.trace import ToolCall, Trace
from mindseye.io.text import storable
from mindseye.sheet.answers import Answered
from mindseye.store import RunFolder
from mindseye.verdict.evidence import crops_shown

Corners = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a picture."""


class Reading(Record):
    turn: int = 0
    lines: tuple[tuple[str, Corners], ...] = ()
    """On the upright page."""


class Marks(Record):
    places: dict[str, tuple[str, Corners]]
    """For each value that was found, the digest of its image, and its place in the file's own pixels."""
    suggestions: dict[str, str] = Field(default_factory=dict)
    """What a check that failed would put in a value's place."""


def keep_sights(folder: RunFolder, problem: Problem, trace: Trace, answered: Answered) -> None:
    """The reader's calls are saved too, but under keys that only its settings give."""
    for call in (one for one in trace.calls if isinstance(one, ToolCall) and one.tool == "read"):
        if call.image and call.image in problem.images and not call.error:
            lines = tuple((line.label, corners_of(line)) for line in call.result.regions)
            folder.remember(f"reading {call.image.digest}", Reading(turn=call.result.turn, lines=lines))
    if answered.evidence:
        folder.remember(f"marks {answered.evidence}", _marks(problem, trace, answered))


def reading_of(folder: RunFolder, image: Image) -> Reading | None:
    return folder.recall(f"reading {image.digest}", Reading)


def marks_of(folder: RunFolder, evidence: str) -> Marks | None:
    """`evidence` is the name of the row's picture, which changes with its marks."""
    return folder.recall(f"marks {evidence}", Marks)


def corners_of(box: Box) -> Corners:
    return round(box.left, 5), round(box.top, 5), round(box.right, 5), round(box.bottom, 5)


def as_shares(pixels: Corners, image: Image) -> Corners:
    left, top, right, bottom = pixels
    return left / image.width, top / image.height, right / image.width, bottom / image.height


def _marks(problem: Problem, trace: Trace, answered: Answered) -> Marks:
    cells, cropped = placed_cells(problem, trace), [crop.of for crop in crops_shown(problem, trace)[-1:]]
    places = {}
    for name, found in answered.cells.items():
        place = cells[name].place if name in cells else None
        likely = [place and problem.image_of(place), *cropped, *problem.images]
        if found.box and (image := next((one for one in likely if one and one.page == found.page), None)):
            places[name] = image.digest, as_shares(found.box, image)
    suggestions = {
        name: storable(finding.suggestion)
        for name, cell in cells.items()
        for finding in cell.findings.values()
        if finding.suggestion and not finding.passed
    }
    return Marks(places=places, suggestions=suggestions)
