"""What a scorer is."""

from collections.abc import Awaitable, Mapping
from types import MappingProxyType
from typing import NamedTuple, Protocol

from mindseye.core.problem import Example


class Scored(NamedTuple):
    prediction: str | None
    """The answer as read, in a form that makes equal answers equal text. None if the reply gives none."""
    score: float
    fields: Mapping[str, bool] = MappingProxyType({})
    """Which parts of the answer are right, for the report."""


Score = Scored | tuple[str | None, float] | float


class Scorer(Protocol):
    """A function or a coroutine. It may have `check(example)`, which raises `ValueError` for unfit gold."""

    def __call__(self, reply: str, example: Example, /) -> Score | Awaitable[Score]: ...
