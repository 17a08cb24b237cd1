"""Sending the first request of each kind ahead, so that the others start from what it has learnt."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from weakref import WeakKeyDictionary

from mindseye.core.model import Request
from mindseye.core.record import digest_of

# A server refuses at once. One that takes longer than this is writing a reply, so the others may follow.
PATIENCE_SECONDS = 3.0


class Scouts:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._known: set[object] = set()
        self._under_way: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[object, asyncio.Event]]
        self._under_way = WeakKeyDictionary()

    @asynccontextmanager
    async def after_the_first(self, request: Request) -> AsyncIterator[None]:
        kind, loop = _kind_of(request), asyncio.get_running_loop()
        if kind in self._known:
            if back := self._under_way.get(loop, {}).get(kind):
                with suppress(TimeoutError):
                    await asyncio.wait_for(back.wait(), self._timeout)
            yield
            return
        self._known.add(kind)
        under_way = self._under_way.setdefault(loop, {})
        back = under_way[kind] = asyncio.Event()
        # That tools are ignored shows only after a whole reply, which each of the others would pay for.
        timer = loop.call_later(self._timeout if request.tools else PATIENCE_SECONDS, back.set)
        try:
            yield
        finally:
            timer.cancel()
            under_way.pop(kind).set()


def _kind_of(request: Request) -> object:
    """Requests of one kind have the same parameters for a server to refuse."""
    schema = request.json_schema and digest_of(request.json_schema)
    return request.thinking, request.want_confidence, request.temperature > 0, bool(request.tools), schema
