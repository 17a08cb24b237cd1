"""The one thread on which every network runs.

Networks that take turns each get all the cores, and the event loop stays free to save results.
They are loaded here too: torch starts a team of threads for each thread that uses it, and with two teams
on the same cores each small operation waits for a thread to be woken.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_NAME = "mindseye-neural"


class _Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix=_NAME)
        self._unfinished: set[Future[Any]] = set()

    @property
    def pending(self) -> int:
        """The pieces of work that are under way or waiting."""
        return len(self._unfinished)

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        future = self._thread.submit(work)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future


WORKER = _Worker()


def on_worker(work: Callable[[], Result]) -> Result:
    """As `compute`, but it blocks. It may be called from the worker itself."""
    return work() if threading.current_thread().name.startswith(_NAME) else WORKER.submit(work).result()


async def compute(work: Callable[[], Result]) -> Result:
    return await asyncio.wrap_future(WORKER.submit(work))
