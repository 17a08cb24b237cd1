"""Gold evidence: where in an item's first image its answer can be seen."""

import math
from collections.abc import Sequence
from typing import Any

from mindseye.core.image import Image
from mindseye.core.problem import Corners
from mindseye.datasets.cells import as_list, unflatten

BOX_FORM = "Give [left, top, right, bottom] in pixels, or ignore the column with --columns boxes=."
# Labels often pass the edge by a little.
OVERHANG = 1.05


def read_boxes(cell: Any, images: Sequence[Image]) -> tuple[Corners, ...]:
    """One box or a list of them. Raises `ValueError`, with the cause, for anything else."""
    if isinstance(cell, str) and cell.count(",") >= 3 and not cell.strip().startswith(("[", "(")):
        cell = f"[{cell}]"
    entries = [unflatten(entry) for entry in as_list(cell) if entry != ""]
    if not entries:
        return ()
    if not images:
        raise ValueError("the item has no image")
    listed = entries if isinstance(entries[0], list) else [entries]
    try:
        boxes = [(float(a), float(b), float(c), float(d)) for a, b, c, d in listed]
    except (TypeError, ValueError, OverflowError):
        raise ValueError("they are not lists of four numbers") from None
    image = images[0]
    for left, top, right, bottom in boxes:
        if not (math.isfinite(left + top) and left < right and top < bottom):
            raise ValueError("one has its right edge before its left, or its bottom above its top")
        if right <= 0 or bottom <= 0 or right > OVERHANG * image.width or bottom > OVERHANG * image.height:
            raise ValueError("one lies outside the image")
    if max(map(max, boxes)) <= 1:
        raise ValueError("they seem to be shares of the image")
    return tuple(boxes)
