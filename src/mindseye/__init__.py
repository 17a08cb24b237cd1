"""Let a vision-language model think with pictures, and see whether it was worth the compute.

The public interface is the names here, and those of `strategies`, `controls` and `simulation`.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mindseye.api import *  # noqa: F403
    from mindseye.integrations.server.serving import serve as serve
else:

    def __getattr__(name: str) -> object:
        # Names load on first use, so that the command line starts quickly.
        if name == "__all__":
            return __dir__()
        if name == "serve":
            return import_module("mindseye.integrations.server.serving").serve
        if find_spec(f"{__name__}.{name}") is None and name in __dir__():
            return getattr(import_module("mindseye.api"), name)
        raise AttributeError(f"module 'mindseye' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("mindseye.api").__all__, "serve"]
