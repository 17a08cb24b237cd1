"""Standing in for a model or a tool."""

from types import SimpleNamespace
from typing import Any


class Forwarding:
    """Has every attribute of what it wraps, but those that it defines itself."""

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def __getattr__(self, name: str) -> Any:
        if name == "_wrapped":  # Asked of a copy that is not yet filled in.
            raise AttributeError(name)
        return getattr(self._wrapped, name)

    def __dir__(self) -> set[str]:
        return {*super().__dir__(), *dir(self._wrapped)}


def plain_attributes(source: Any) -> SimpleNamespace:
    """Its public texts, numbers and collections, to be wrapped in another process."""
    values = {name: getattr(source, name, None) for name in dir(source) if not name.startswith("_")}
    plain = (type(None), str, int, float, dict, frozenset, set, tuple)
    return SimpleNamespace(**{name: value for name, value in values.items() if isinstance(value, plain)})
