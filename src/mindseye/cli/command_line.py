"""The command as a run folder records it."""

import re
import sys

from mindseye.io.text import without_secrets


def command_line() -> list[str]:
    """Without the user, password and query of any URL, where keys can hide."""
    return ["mindseye", *(_without_credentials(argument) for argument in sys.argv[1:])]


def _without_credentials(argument: str) -> str:
    if re.sub(r"^--[\w-]*extra-body=", "", argument).lstrip().startswith("{"):
        return without_secrets(argument)
    return re.sub(r"(https?://)(?:.*@)?([^?#]*).*", r"\1\2", argument, flags=re.IGNORECASE | re.DOTALL)
