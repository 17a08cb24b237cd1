"""LLaVA-1.5, which sees one square, and LLaVA-OneVision, which adds a finer grid."""

from collections.abc import Callable
from typing import Any

import PIL.Image
import torch

from mindseye.core.image import Image
from mindseye.models.local import patches
from mindseye.models.local.families.family import LLAMA_LIKE, Family


class Llava(Family):
    model_types = ("llava",)
    decoders = LLAMA_LIKE


class LlavaOnevision(Family):
    model_types = ("llava_onevision",)
    decoders = LLAMA_LIKE
    depends_on_company = True

    def inputs(
        self, process: Callable[[list[PIL.Image.Image]], Any], picture: PIL.Image.Image, *, alone: bool
    ) -> Any:
        """Beside others, an image is padded to one square. So it is processed as one of two."""
        if alone:
            return process([picture])
        inputs = process([picture, picture])
        inputs["input_ids"] = inputs["input_ids"].chunk(2, 1)[0]
        inputs["pixel_values"], inputs["image_sizes"] = inputs["pixel_values"][:1], inputs["image_sizes"][:1]
        return inputs

    def passes(self, inputs: Any) -> list[dict[str, Any]]:
        return [{name: inputs[name] for name in ("pixel_values", "image_sizes", "batch_num_images")}]

    def patches(self, image: Image, token_ids: list[int], count: int, grid: Any) -> patches.Patches:
        """The overview comes first. A line-end token follows each row of the finer grid, or a lone square."""
        overview = self.processor.num_image_tokens
        [whole] = patches.in_tiles(overview, 0, 0).views
        if count == overview + 1:
            return patches.Patches((whole,), patches.padded_window(image.width, image.height))
        rows, columns = patches.grid_like(count - overview, image, spare_columns=1)
        return patches.Patches((torch.arange(overview, count).view(rows, columns)[:, :-1], whole))
