"""Encoding each image once."""

from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.image import Image
from mindseye.core.model import Request
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage
from mindseye.models.local.cache import ByteCache
from mindseye.models.local.chat import Chat
from mindseye.neural.metering import metered


@dataclass(frozen=True)
class EncodedImage:
    key: str
    token_ids: list[int]
    """What the image's placeholder becomes: image tokens, and any marks between tiles."""
    features: torch.Tensor  # [image tokens, hidden]
    usage: Usage


class Vision:
    def __init__(self, network: Any, chat: Chat, cache_bytes: int) -> None:
        self._network, self._chat = network, chat
        self.cache: ByteCache[EncodedImage] = ByteCache(cache_bytes)

    def encode(self, image: Image, request: Request) -> EncodedImage:
        key = digest_of([image.digest, self._chat.picture_size(image, request)])
        if cached := self.cache.get(key):
            return cached
        picture = self._chat.picture(image, request)
        inputs = self._chat.process(self._chat.image_token, [picture], whole_prompt=False)
        pixels = inputs["pixel_values"].to(self._network.device, self._network.dtype)
        features, usage = metered(lambda: self._features(pixels))
        encoded = EncodedImage(key, inputs["input_ids"][0].tolist(), features, usage + Usage(images=1))
        self.cache.put(key, encoded, features.nbytes)
        return encoded

    def _features(self, pixels: torch.Tensor) -> torch.Tensor:
        # One tile already keeps a processor busy, and more at once would only take memory.
        tiled_on_processor = pixels.ndim == 5 and pixels.is_cpu  # [1, tiles, colours, height, width]
        features: list[torch.Tensor] = []
        for part in pixels.split(1, dim=1) if tiled_on_processor else [pixels]:
            features += self._network.get_image_features(pixel_values=part, return_dict=True).pooler_output
        return torch.cat(features)
