"""InternVL in transformers' own format: square tiles, and then an overview."""

from typing import Any

from mindseye.core.image import Image
from mindseye.models.local import patches
from mindseye.models.local.families.family import LLAMA_LIKE, Family, by_tile


class InternVL(Family):
    model_types = ("internvl",)
    decoders = LLAMA_LIKE
    box_format = "1000"

    def passes(self, inputs: Any) -> list[dict[str, Any]]:
        return by_tile(inputs["pixel_values"], 0)

    def patches(self, image: Image, token_ids: list[int], count: int, grid: Any) -> patches.Patches:
        tiles = count // self.processor.image_seq_length - 1
        return patches.in_tiles(count, *(patches.grid_like(tiles, image) if tiles else (0, 0)))
