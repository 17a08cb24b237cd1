"""Whether a strategy's crops held the gold evidence, which tells a bad look from a bad reading."""

from collections.abc import Iterator

import numpy as np

from mindseye.core.image import Box
from mindseye.core.problem import Corners, Example
from mindseye.core.trace import ToolCall, Trace
from mindseye.report.comparing import score
from mindseye.report.scoresheet import Scoresheet
from mindseye.report.summary import Evidence
from mindseye.store import RunFolder

# A crop holds a box if this share of the box lies in it.
HELD = 0.9
_CROPPING_TOOLS = ("zoom", "tile")


def evidence_of(folder: RunFolder, sheet: Scoresheet, strategy: str) -> Evidence | None:
    """None if the data has no boxes, or the strategy made no crop."""
    column = sheet.strategies[strategy]
    held = np.full(len(sheet.rows), np.nan)
    cropped = 0
    for example in sheet.boxed:
        row = sheet.rows[example.id]
        if column.status[row] not in (None, "error") and (trace := folder.trace(example.id, strategy)):
            windows = list(_crops(example, trace))
            cropped += bool(windows)
            held[row] = any(_holds(window, box) for window in windows for box in _gold(example))
    if not cropped:
        return None
    items, hits = int((held >= 0).sum()), int((held == 1).sum())
    return Evidence(
        items=items,
        cropped=cropped,
        held=hits,
        share=hits / items,
        with_box=score(column.scores[held == 1], sheet.clusters[held == 1]),
        without_box=score(column.scores[held == 0], sheet.clusters[held == 0]),
    )


def _crops(example: Example, trace: Trace) -> Iterator[Corners]:
    """The windows, in pixels of the first image, of the crops that the thoughts show."""
    first = example.problem.images[0]
    windows: dict[str, Corners] = {first.digest: (0, 0, first.width, first.height)}
    for call in trace.calls:
        if isinstance(call, ToolCall) and call.tool in _CROPPING_TOOLS:
            for image, region in zip(call.result.images, call.result.regions, strict=False):
                if region.image in windows:
                    windows.setdefault(image.digest, _within(windows[region.image], region))
    for thought in trace.thoughts:
        yield from (windows[one.digest] for one in thought.images if one.digest in windows and one != first)


def _within(window: Corners, region: Box) -> Corners:
    x, y, x_end, y_end = window
    left, top, right, bottom = region.xyxy(x_end - x, y_end - y)
    return x + left, y + top, x + right, y + bottom


def _gold(example: Example) -> Iterator[Corners]:
    image = example.problem.images[0]
    for left, top, right, bottom in example.boxes:
        yield max(0, left), max(0, top), min(right, image.width), min(bottom, image.height)


def _holds(window: Corners, box: Corners) -> bool:
    width = min(window[2], box[2]) - max(window[0], box[0])
    height = min(window[3], box[3]) - max(window[1], box[1])
    return min(width, height) > 0 and width * height >= HELD * (box[2] - box[0]) * (box[3] - box[1])
