"""Starting items no sooner than a model has use for them, so that they finish in order."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

# One has the model while the other is opened, checked or saved.
ALWAYS = 2
SECONDS_BETWEEN_ASKING = 0.1
# Under this share of one core, the items under way are waiting for something else, such as a judge.
IDLE = 0.1


class Pacing:
    """Items that share a CPU advance in step, so with many under way none finishes for a long time."""

    def __init__(self, wants_more: Callable[[], bool] | None) -> None:
        self._wants_more = wants_more
        self._places, self._next_in_line = asyncio.Semaphore(ALWAYS), asyncio.Lock()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        has_place = await self._wait(self._wants_more) if self._wants_more else False
        try:
            yield
        finally:
            if has_place:
                self._places.release()

    async def _wait(self, wants_more: Callable[[], bool]) -> bool:
        """For a free place, or else until the model wants an item beyond those, or the CPU is idle."""
        async with self._next_in_line:
            while True:
                used = time.process_time()
                with suppress(TimeoutError):
                    async with asyncio.timeout(SECONDS_BETWEEN_ASKING):
                        return await self._places.acquire()
                if wants_more() or time.process_time() - used < IDLE * SECONDS_BETWEEN_ASKING:
                    return False
