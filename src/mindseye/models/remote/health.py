"""Telling a server that is down from one that fails now and then, or only on some items."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from mindseye.errors import ModelError, RunStopped
from mindseye.models.remote.connection import Unreachable

FAILURES_BEFORE_CHECK = 8
_GO_ON = "Run the same command to go on once it works."


class Health:
    """A run of failures proves nothing, since a rerun starts with the very items that failed before.

    So the server is asked a trivial question, and is given up only if it fails that as well.
    """

    def __init__(self, url: str) -> None:
        self._url = url
        self._failures = 0
        self._last_success = -math.inf
        self._stopped_at = -math.inf
        self._reason = ""

    def succeeded(self) -> None:
        self._failures = 0
        self._last_success = time.monotonic()

    def stop(self, reason: str) -> RunStopped:
        self._stopped_at, self._reason = time.monotonic(), reason
        return RunStopped(reason)

    def raise_if_stopped(self, since: float) -> None:
        """Calls that were waiting when the server was given up end at once. Later ones try afresh."""
        if self._stopped_at > since:
            raise RunStopped(self._reason)

    def failed(self, error: ModelError, started: float) -> bool:
        """Count a call that failed after all its retries. True if the server should now be checked."""
        if isinstance(error, Unreachable) and self._last_success < started:
            raise self.stop(f"{error} Check that the server is up and that --base-url is right. {_GO_ON}")
        self._failures += 1
        return self._failures >= FAILURES_BEFORE_CHECK or isinstance(error, Unreachable)

    async def check(self, ask: Callable[[], Awaitable[object]], turn: asyncio.Lock) -> None:
        """Raises `RunStopped` if the server is down. Callers that arrive together share one check."""
        arrived = time.monotonic()
        async with turn:
            self.raise_if_stopped(arrived)
            if self._last_success > arrived:
                return
            try:
                await ask()
            except ModelError as error:
                if self._last_success < arrived:
                    reason = f"{self._url} fails even a trivial request. {error} {_GO_ON}"
                    raise self.stop(reason) from None
            self.succeeded()
