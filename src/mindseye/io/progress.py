"""The progress bar, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import rich.progress
from rich.console import Console

SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(self, *, shown: bool) -> None:
        self._shown = shown

    @contextmanager
    def stage(self, label: str, total: int, together: int = 1) -> Iterator[Callable[[], None]]:
        """Gives the function to call as each of `total` results is saved.

        Up to `together` results are under way at once. A time left from fewer would be many times too long.
        """
        console = Console(stderr=True)
        if not self._shown:
            yield lambda: None
        elif console.is_terminal or console.is_jupyter:
            bar = rich.progress.Progress(
                rich.progress.TextColumn(label),
                rich.progress.BarColumn(),
                rich.progress.MofNCompleteColumn(),
                rich.progress.TimeElapsedColumn(),
                rich.progress.TextColumn("time left"),
                rich.progress.TimeRemainingColumn(),
                console=console,
                refresh_per_second=2,
                # Batches finish in waves, so a short window would swing wildly.
                speed_estimate_period=900,
                redirect_stdout=False,
            )
            with bar:
                task = bar.add_task(label, total=total)
                bar.advance(task, 1e-9)  # Starts the estimate's clock now, not at the first result.
                yield lambda: bar.advance(task)
        else:
            yield _Lines(label, total, together).advance


class _Lines:
    """For a log file, where a bar cannot be redrawn."""

    def __init__(self, label: str, total: int, together: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._enough = min(2 * together, max(together, total / 2), total)
        self._started = self._printed = time.monotonic()

    def advance(self) -> None:
        self._done += 1
        now = time.monotonic()
        if self._done in (1, self._total) or now - self._printed >= SECONDS_BETWEEN_LINES:
            self._printed = now
            line = f"{self._label} {self._done}/{self._total}"
            if self._done >= self._enough:
                left = timedelta(seconds=round((now - self._started) * (self._total / self._done - 1)))
                line += f", time left {left}"
            print(line, file=sys.stderr, flush=True)
