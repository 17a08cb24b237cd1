"""Images as data URLs, made off the event loop and once however many calls show them."""

import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from cachetools import LRUCache

from mindseye.core.dataurl import to_data_url
from mindseye.core.image import Image

MAX_CACHED_BYTES = 128 * 2**20
# However short its URL, an entry counts for this much.
LEAST_BYTES = 2**16

_Key = tuple[str, int | None, bool]


class DataUrls:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="mindseye-encode")
        self._lock = threading.Lock()
        self._pending: dict[_Key, Future[str]] = {}
        self._ready: LRUCache[_Key, str] = LRUCache(
            MAX_CACHED_BYTES, lambda url: min(max(len(url), LEAST_BYTES), MAX_CACHED_BYTES)
        )

    async def get(self, image: Image, longest_edge: int | None, enlarge: bool) -> str:
        key = (image.digest, longest_edge, enlarge)
        with self._lock:
            if key in self._ready:
                return self._ready[key]
            if key not in self._pending:
                self._pending[key] = self._threads.submit(self._make, key, image)
            pending = self._pending[key]
        # Other calls wait for the same work, so cancelling this one must not cancel it.
        return await asyncio.shield(asyncio.wrap_future(pending))

    def _make(self, key: _Key, image: Image) -> str:
        try:
            url = to_data_url(image, key[1], key[2])
            with self._lock:
                self._ready[key] = url
            return url
        finally:
            with self._lock:
                del self._pending[key]
