"""Running a command as a user does, and reading what it took."""

import os
import subprocess
import sys
import time


def finish(command, **options):
    """Its output, its seconds and its peak MiB."""
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, **options)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return (
        output,
        time.monotonic() - started,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )
