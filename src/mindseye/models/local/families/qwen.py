"""Qwen-VL: one grid of any shape, with positions for time, row and column."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch

from mindseye.core.image import Image
from mindseye.core.options import BoxFormat
from mindseye.models.local import patches
from mindseye.models.local.families.family import Family, Size


class Qwen2VL(Family):
    model_types: ClassVar[tuple[str, ...]] = ("qwen2_vl",)
    decoders: ClassVar[tuple[str, ...]] = ("qwen2_vl_text", "qwen2_5_vl_text", "qwen3_vl_text")
    box_format: ClassVar[BoxFormat] = "1000"

    def passes(self, inputs: Any) -> list[dict[str, Any]]:
        return [{name: inputs[name] for name in ("pixel_values", "image_grid_thw")}]

    def positions(self, network: Any, token_ids: list[int], grids: Sequence[Any]) -> torch.Tensor:
        if not grids:
            return super().positions(network, token_ids, grids)
        row = torch.tensor([token_ids], device=network.device)
        is_image = (row == network.config.image_token_id).int()
        positions: torch.Tensor = network.model.get_rope_index(row, is_image, torch.cat(list(grids)))[0]
        return positions

    def patches(self, image: Image, token_ids: list[int], count: int, grid: Any) -> patches.Patches:
        return patches.in_rows(*(grid[0, 1:] // self.processor.image_processor.merge_size).tolist())


class Qwen25VL(Qwen2VL):
    model_types = ("qwen2_5_vl",)
    box_format = "pixels"

    def seen_size(self, size: Size) -> Size:
        from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import smart_resize

        pictures = self.processor.image_processor
        limits = pictures.size["shortest_edge"], pictures.size["longest_edge"]
        height, width = smart_resize(size[1], size[0], pictures.patch_size * pictures.merge_size, *limits)
        return width, height


class Qwen3VL(Qwen2VL):
    model_types = ("qwen3_vl", "qwen3_vl_moe")

    def features(self, output: Any) -> torch.Tensor:
        """DeepStack: features from inside the encoder are added after the decoder's first layers."""
        deep = (
            level if isinstance(level, torch.Tensor) else torch.cat(level)
            for level in output.deepstack_features
        )
        return torch.cat([super().features(output), *deep], -1)


class Qwen35(Family):
    """Most of its layers are recurrent, which the engine's caches cannot hold."""

    model_types = ("qwen3_5", "qwen3_5_moe")
    box_format = "1000"
