"""A thread that keeps the sheet up to date while something else goes on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def now_and_then(work: Callable[[], float], first_pause: float) -> Iterator[None]:
    """`work` gives the seconds until its next turn. One that is under way at the end is waited for."""
    ending = threading.Event()

    def repeat() -> None:
        pause = first_pause
        while not ending.wait(pause):
            pause = work()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()
