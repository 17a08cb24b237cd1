"""Let a vision-language model think with pictures, and see whether it was worth the compute.

The names of `mindseye.api`, reached from here, and `mindseye.simulation` are the public interface.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mindseye.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Names load on first use, so that the command line starts quickly.
        is_subpackage = find_spec(f"{__name__}.{name}") is not None
        if not is_subpackage and name in ("__all__", *import_module("mindseye.api").__all__):
            return getattr(import_module("mindseye.api"), name)
        raise AttributeError(f"module 'mindseye' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return import_module("mindseye.api").__all__
