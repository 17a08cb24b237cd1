"""The command as a run folder records it."""

import re
import sys


def command_line() -> list[str]:
    """Without the user, password and query of any URL, where keys can hide."""
    return ["mindseye", *(_without_credentials(argument) for argument in sys.argv[1:])]


def _without_credentials(argument: str) -> str:
    return re.sub(r"(https?://)(?:.*@)?([^?#]*).*", r"\1\2", argument, flags=re.IGNORECASE | re.DOTALL)
