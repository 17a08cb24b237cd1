"""Which part of its picture each image token stands for."""

import math
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.image import Image
from mindseye.core.model import AttentionMap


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
            down, across = (
                _overlaps(fine, coarse) for fine, coarse in zip((rows, columns), view.shape, strict=True)
            )
            total += down @ weights[view].float() @ across.T
        return AttentionMap(rows=total.tolist(), window=self.window)


def _overlaps(fine: int, coarse: int) -> torch.Tensor:
    """[fine, coarse]: the share of each coarse cell that lies in each fine one."""
    edges, cells = torch.arange(fine + 1)[:, None] * coarse / fine, torch.arange(coarse)
    return (edges - cells).clamp(0, 1).diff(dim=0)


def grid_like(cells: int, image: Image, spare_columns: int = 0) -> tuple[int, int]:
    """The rows and columns of so many cells whose shape is nearest to the image's."""
    grids = [(rows, cells // rows) for rows in range(1, cells + 1) if cells % rows == 0]
    return min(grids, key=lambda grid: abs((grid[1] - spare_columns) / grid[0] - image.width / image.height))


def padded_window(width: int, height: int) -> tuple[float, float, float, float]:
    left, top = ((1 - max(width, height) / edge) / 2 for edge in (width, height))
    return left, top, 1 - left, 1 - top


def in_rows(rows: int, columns: int) -> Patches:
    return Patches((torch.arange(rows * columns).view(rows, columns),))


def in_tiles(tokens: int, rows: int, columns: int) -> Patches:
    """Square tiles, row by row, and then the whole picture as one more."""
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
