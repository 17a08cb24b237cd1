"""The one thread on which every network runs.

Networks that take turns each get all the cores, and the event loop stays free to save results.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

WORKER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="mindseye-neural")


async def compute(work: Callable[[], Result]) -> Result:
    return await asyncio.wrap_future(WORKER.submit(work))
