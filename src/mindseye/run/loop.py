"""The one loop, which takes items through strategies for `eval`, `predict`, `study` and `teach`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from mindseye.core.model import traits_of
from mindseye.core.problem import Example
from mindseye.core.trace import Trace
from mindseye.errors import InputError, MindseyeError
from mindseye.io.pool import work_through
from mindseye.io.progress import Progress
from mindseye.run.experiment import Experiment
from mindseye.run.pacing import ALWAYS, Pacing
from mindseye.session import Journal, Strategy
from mindseye.store import RunFolder


@dataclass(frozen=True)
class Job:
    """One item, and the strategies that have yet to answer it."""

    strategies: Mapping[str, Strategy]
    open: Callable[[], Awaitable[Example | None]]
    """Called once a worker is free. None if there turns out to be nothing to do."""
    keep: Callable[[Example, str, Trace], Awaitable[None]]
    """Gets each strategy's trace as it arrives."""
    failed: Callable[[InputError], None] | None = None
    """Takes a fault in this item's input, which would otherwise stop the loop."""

    @contextmanager
    def excusing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self.failed is None:
                raise
            self.failed(error)


class Loop:
    """Each call is saved in `folder` as it returns, and replayed from there ever after."""

    def __init__(self, experiment: Experiment, folder: RunFolder, progress: Progress) -> None:
        self.experiment, self.folder, self.progress = experiment, folder, progress
        self.journal = Journal(folder)

    async def run(self, jobs: Sequence[Job], label: str) -> None:
        """On a stop, what is under way is finished and kept before the error is raised."""
        stopped = False

        async def answer(job: Job, example: Example, name: str) -> None:
            nonlocal stopped
            try:
                with job.excusing():
                    trace = await self.experiment.trace(example, job.strategies[name], self.journal)
                    await job.keep(example, name, trace)
            except MindseyeError:
                # The pool hears of it only when the item's other strategies end.
                stopped = True
                raise
            advance()

        async def in_turn(job: Job) -> None:
            async with pacing.turn():
                if not stopped:
                    await take(job)

        async def take(job: Job) -> None:
            example = None
            with job.excusing():
                example = await job.open()
            if example is None:
                for _ in job.strategies:
                    advance()
            else:
                # All strategies of an item run together, so that they share caches.
                await work_through(job.strategies, partial(answer, job, example), len(job.strategies))

        if total := sum(len(job.strategies) for job in jobs):
            wants_more, most = traits_of(self.experiment.model).wants_more, self._most_under_way()
            pacing, together = Pacing(wants_more), (ALWAYS if wants_more else most) * len(jobs[0].strategies)
            with self.progress.stage(label, total, together) as advance:
                await work_through((job for job in jobs if not stopped), in_turn, most)

    def _most_under_way(self) -> int:
        """An item that waits for a fallback's server leaves the first model free for another."""
        model, fallback = self.experiment.model, self.experiment.fallback
        waiting = fallback.model.concurrency if fallback and "base_url" in fallback.model.settings else 0
        return model.concurrency + traits_of(model).spare_items + waiting
