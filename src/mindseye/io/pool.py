"""The one pool of workers: many jobs, a bounded number at a time."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from mindseye.errors import MindseyeError, ModelError
from mindseye.io.progress import Progress

Job = TypeVar("Job")
Result = TypeVar("Result")


async def work_through(jobs: Iterable[Job], work: Callable[[Job], Awaitable[None]], workers: int) -> None:
    """After a `MindseyeError` no job starts. It is raised once those under way, which are paid for, end."""
    queue = iter(jobs)
    stops: list[MindseyeError] = []

    async def worker() -> None:
        while not stops and (job := next(queue, None)) is not None:
            try:
                await work(job)
            except MindseyeError as stop:
                stops.append(stop)
            # Some jobs never wait, and without a pause here Ctrl-C would not be heard.
            await asyncio.sleep(0)

    tasks = [asyncio.create_task(worker()) for _ in range(workers)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
    if stops:
        raise stops[0]


async def results_of(
    jobs: Sequence[Job],
    work: Callable[[Job], Awaitable[Result]],
    workers: int,
    progress: Progress,
    label: str,
) -> tuple[list[Result | None], Counter[str]]:
    """The results in order, with None where a model call failed, and how often each failure came."""
    results: list[Result | None] = [None] * len(jobs)
    errors: Counter[str] = Counter()

    async def one(position: int) -> None:
        try:
            results[position] = await work(jobs[position])
        except ModelError as error:
            errors[str(error)] += 1
        advance()

    with progress.stage(label, len(jobs), workers) as advance:
        await work_through(range(len(jobs)), one, workers)
    return results, errors
