"""Encoding each image once, and the positions that images give a prompt's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from cachetools import LRUCache

from mindseye.core.image import Image
from mindseye.core.model import Request
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage
from mindseye.models.local.cache import ByteCache
from mindseye.models.local.chat import TILED_TYPES, Chat
from mindseye.neural.metering import metered

MODEL_TYPES = (*TILED_TYPES, "llava", "qwen2_vl", "qwen2_5_vl")
"""Architectures that put an image's features in the place of its tokens, and nowhere else."""

REMEMBERED_SHAPES = 1024


@dataclass(frozen=True)
class EncodedImage:
    key: str
    token_ids: list[int]
    """What the image's placeholder becomes: image tokens, and any marks between tiles."""
    features: torch.Tensor  # [image tokens, hidden]
    grid: torch.Tensor | None  # Qwen-VL's [1, 3]: frames, rows and columns of patches, before they are merged
    usage: Usage


class Vision:
    def __init__(self, network: Any, chat: Chat, cache_bytes: int) -> None:
        self._network, self._chat = network, chat
        self.cache: ByteCache[EncodedImage] = ByteCache(cache_bytes)
        self._flops_by_shape: LRUCache[str, float | None] = LRUCache(REMEMBERED_SHAPES)

    def encode(self, image: Image, request: Request) -> EncodedImage:
        key = digest_of([image.digest, self._chat.picture_size(image, request)])
        if cached := self.cache.get(key):
            return cached
        picture = self._chat.picture(image, request)
        inputs = self._chat.process(self._chat.image_token, [picture], whole_prompt=False)
        inputs = inputs.to(self._network.device, self._network.dtype)
        grid = inputs.get("image_grid_thw")
        features, usage = self._features(inputs["pixel_values"], grid)
        encoded = EncodedImage(key, inputs["input_ids"][0].tolist(), features, grid, usage + Usage(images=1))
        self.cache.put(key, encoded, features.nbytes)
        return encoded

    def positions(self, token_ids: list[int], images: Sequence[EncodedImage]) -> torch.Tensor:
        """[1, tokens], or [3, 1, tokens] for time, row and column where they depend on the images' shapes."""
        device, grids = self._network.device, [image.grid for image in images if image.grid is not None]
        if not grids:
            return torch.arange(len(token_ids), device=device)[None]
        row = torch.tensor([token_ids], device=device)
        is_image = (row == self._network.config.image_token_id).int()
        positions: torch.Tensor = self._network.model.get_rope_index(row, is_image, torch.cat(grids))[0]
        return positions

    def _features(self, pixels: torch.Tensor, grid: torch.Tensor | None) -> tuple[torch.Tensor, Usage]:
        # One tile already keeps a processor busy, and more at once would only take memory.
        tiled_on_processor = pixels.ndim == 5 and pixels.is_cpu  # [1, tiles, colours, height, width]
        options = {} if grid is None else {"image_grid_thw": grid}
        encode = partial(self._network.get_image_features, return_dict=True, **options)
        features, usages = [], []
        for part in pixels.split(1, dim=1) if tiled_on_processor else [pixels]:
            shape = str(part.shape if grid is None else grid.tolist())
            output, usage = metered(partial(encode, part), self._flops_by_shape.get(shape))
            self._flops_by_shape[shape] = usage.flops
            features += output.pooler_output
            usages.append(usage)
        return torch.cat(features), Usage.total(usages)
