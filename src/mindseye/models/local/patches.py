"""Which part of its picture each image token stands for."""

import math
import re
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.model import AttentionMap

_TILE_MARK = re.compile(r"<row_(\d+)_col_(\d+)>")


@dataclass(frozen=True)
class Patches:
    views: tuple[torch.Tensor, ...]
    """Grids of indices into the image's tokens, the finest first. Each covers all of `window`."""
    window: tuple[float, float, float, float] = (0, 0, 1, 1)

    def spread(self, weights: torch.Tensor) -> AttentionMap:
        """Lay a weight for each token on the finest grid. A coarse token is shared among its cells."""
        rows, columns = self.views[0].shape
        total = torch.zeros(rows, columns)
        for view in self.views:
            down, across = rows // view.shape[0], columns // view.shape[1]
            total += weights[view].repeat_interleave(down, 0).repeat_interleave(across, 1) / (down * across)
        return AttentionMap(rows=total.tolist(), window=self.window)


def in_rows(rows: int, columns: int) -> Patches:
    return Patches((torch.arange(rows * columns).view(rows, columns),))


def in_tiles(tokens: int, spelled: str) -> Patches:
    """Square tiles, row by row, and then the whole picture as one more. `spelled` has the tiles' marks."""
    rows, columns = max(
        ((int(row), int(column)) for row, column in _TILE_MARK.findall(spelled)), default=(0, 0)
    )
    side = math.isqrt(tokens // (rows * columns + 1))
    *tiles, whole = torch.arange(tokens).view(-1, side, side)
    if not tiles:
        return Patches((whole,))
    mosaic = torch.stack(tiles).view(rows, columns, side, side).transpose(1, 2)
    return Patches((mosaic.reshape(rows * side, columns * side), whole))


def in_square(tokens: int, width: int, height: int, image_processor: Any) -> Patches:
    """One square grid, after any class token. The processor pads, crops or stretches the picture to it."""
    side = math.isqrt(tokens)
    seen_width, seen_height = float(width), float(height)
    if getattr(image_processor, "do_pad", False):
        seen_width = seen_height = max(width, height)
    if getattr(image_processor, "do_center_crop", False) and (
        edge := image_processor.size.get("shortest_edge")
    ):
        scale, crop = min(seen_width, seen_height) / edge, image_processor.crop_size
        seen_width, seen_height = crop["width"] * scale, crop["height"] * scale
    left, top = (1 - seen_width / width) / 2, (1 - seen_height / height) / 2
    return Patches((torch.arange(tokens)[-side * side :].view(side, side),), (left, top, 1 - left, 1 - top))
