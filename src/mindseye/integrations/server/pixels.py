"""A bound on the pixels that requests under way may hold, since a small file can decode to a huge picture."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack

from mindseye.integrations.server.errors import Refusal


class PixelBudget:
    def __init__(self, megapixels: int) -> None:
        self._limit = self._free = megapixels * 10**6
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()

    async def take(self, images: Sequence[int], until: ExitStack) -> None:
        """Waits for room, in the order of arrival. Images that exceed the bound together get all of it."""
        if (largest := max(images, default=0)) > self._limit:
            limit = f"the server's --max-megapixels, {self._limit // 10**6}"
            raise Refusal(
                413, "image_too_large", f"An image of {largest:,} pixels is over {limit}. Scale it down."
            )
        if not (pixels := min(sum(images), self._limit)):
            return
        async with self._queue:
            while self._free < pixels:
                self._freed.clear()
                await self._freed.wait()
            self._free -= pixels
        until.callback(self._give_back, pixels)

    def _give_back(self, pixels: int) -> None:
        self._free += pixels
        self._freed.set()
