"""Telling one version of a user's code from another, so that an edit never meets old results."""

import inspect
import sys
from collections.abc import Mapping
from typing import Any

from mindseye.core.record import digest_of

FILE_DIGEST = "__mindseye_digest__"
"""The attribute that holds the digest of a module which was loaded from a user's file."""


def plain_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if isinstance(value, str | int | float)}


def _constants_beside(definition: Any) -> dict[str, Any]:
    """The upper-case texts and numbers of the module of a class or function: its prompts, above all."""
    names = getattr(sys.modules.get(definition.__module__), "__dict__", {})
    return {name: value for name, value in plain_values(names).items() if name.isupper()}


def code_digest(definition: Any) -> str:
    """Covers all of a file given by path, and less of a script, which changes for other reasons."""
    module = sys.modules.get(definition.__module__)
    if whole_file := getattr(module, FILE_DIGEST, None):
        return str(whole_file)
    function = definition.__call__ if inspect.isclass(definition) else inspect.unwrap(definition)
    enclosed = (
        plain_values(inspect.getclosurevars(function).nonlocals) if inspect.isfunction(function) else {}
    )
    try:
        text = inspect.getsource(definition)
    except (OSError, TypeError):
        # Code typed at a prompt has no file.
        code = getattr(function, "__code__", None)
        constants = [value for value in code.co_consts if not inspect.iscode(value)] if code else []
        text = repr((code and (code.co_code, code.co_names), constants))
    return digest_of([text, enclosed, _constants_beside(definition)])
