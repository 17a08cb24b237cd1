"""Makes each distinct call once, however many strategies want it and however often a run restarts."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from mindseye.core.record import Record

Result = TypeVar("Result", bound=Record)


class CallStore(Protocol):
    def recall(self, key: str, kind: type[Result]) -> Result | None: ...

    def remember(self, key: str, result: Record) -> None: ...


class _Memory:
    def __init__(self) -> None:
        self._results: dict[str, Any] = {}

    def recall(self, key: str, kind: type[Result]) -> Result | None:
        return self._results.get(key)

    def remember(self, key: str, result: Record) -> None:
        self._results[key] = result


class Journal:
    def __init__(self, store: CallStore | None = None) -> None:
        self._store: CallStore = store or _Memory()
        self._in_flight: dict[str, asyncio.Event] = {}

    async def once(self, key: str, kind: type[Result], call: Callable[[], Awaitable[Result]]) -> Result:
        """Failures are not kept, so whoever asks next tries again."""
        while (pending := self._in_flight.get(key)) is not None:
            await pending.wait()
        if (saved := self._store.recall(key, kind)) is not None:
            return saved
        self._in_flight[key] = asyncio.Event()
        try:
            result = await call()
            self._store.remember(key, result)
            return result
        finally:
            self._in_flight.pop(key).set()
