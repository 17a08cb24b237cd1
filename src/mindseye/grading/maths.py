"""Equivalence of expressions, by math-verify in a process of its own.

Only a process can be stopped in the middle of 9^9^9^9, and its limits work from any thread of ours.
This file is also that process's program, so it imports nothing of mindseye.
"""

import atexit
import faulthandler
import json
import logging
import signal
import subprocess
import sys
import threading
from contextlib import suppress

CPU_SECONDS = 3


class MathsUnavailable(Exception):
    """The process did not start, which says nothing about the answer."""


class _Checker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def equivalent(self, gold: str, answer: str, places: int | None) -> bool:
        """False also where equality could not be shown in time. It blocks: call it in a thread."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            verdict = self._ask(json.dumps([gold, answer, places]))
            if not verdict:
                self._stop()
            return verdict == "true"

    def _start(self) -> None:
        self._stop()
        pipe = subprocess.PIPE
        try:
            # -P keeps this folder, which has a numbers.py, off the import path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=pipe,
                stdout=pipe,
                stderr=subprocess.DEVNULL,
                text=True,
            )
        except OSError as error:
            raise MathsUnavailable(f"The maths checker did not start: {error}.") from error
        if self._ask("") != "ready":
            self._stop()
            raise MathsUnavailable("The maths checker did not start. Check that `import math_verify` works.")

    def _ask(self, line: str) -> str:
        assert self._process and self._process.stdin and self._process.stdout
        with suppress(OSError):
            print(line, file=self._process.stdin, flush=True)
        return self._process.stdout.readline().strip()

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:
                self._process.kill()
            self._process = None


equivalent = _Checker().equivalent


def _compare(gold: str, answer: str, places: int | None) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify

    # The LaTeX reader has a grammar of its own. The default one also passes text to Python's eval.
    expected, given = (
        parse(f"${text}$", [LatexExtractionConfig()], fallback_mode="no_fallback", parsing_timeout=None)
        for text in (gold, answer)
    )
    if verify(expected, given, timeout_seconds=None):
        return True
    if places is None or not expected or not given:
        return False
    try:
        return round(float(expected[0]), places) == round(float(given[0]), places)
    except (TypeError, ValueError, OverflowError):
        return False


def _limit(seconds: int) -> None:
    """End this process after so long, even in the middle of one multiplication. Zero lifts the limit."""
    if hasattr(signal, "setitimer"):
        # CPU time, so that a busy machine changes no grade.
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _serve() -> None:
    logging.disable()
    verdicts, sys.stdout = sys.stdout, sys.stderr
    sys.stdin.readline()
    _compare(r"\frac{x}{2}", "x+1", None)
    print("ready", file=verdicts, flush=True)
    for line in sys.stdin:
        _limit(CPU_SECONDS)
        verdict = _compare(*json.loads(line))
        _limit(0)
        print(json.dumps(verdict), file=verdicts, flush=True)


if __name__ == "__main__":
    _serve()
