"""What work costs. None means unknown, and anything added to unknown stays unknown."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field

from mindseye.core.record import Record
from mindseye.errors import MindseyeError


class Prices(Record):
    """Money for a million tokens read, a million tokens written, and one generated picture."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    picture: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    cached: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """For a million tokens that a server read from its cache. By default, the price of any others."""
    fallback: "Prices | None" = None
    """Those of a cascade's second model."""


class Usage(Record):
    calls: int | None = 0
    tool_calls: int | None = 0
    images: int | None = 0
    """Images that the model read."""
    input_tokens: int | None = 0
    """Text and image tokens together."""
    image_tokens: int | None = 0
    output_tokens: int | None = 0
    """Visible and reasoning tokens together."""
    reasoning_tokens: int | None = 0
    bought_pictures: int | None = 0
    """Pictures from a paid generator."""
    flops: float | None = 0
    seconds: float | None = 0
    cached_tokens: int | None = 0
    """The input tokens that a server says it read from its cache."""
    fallback: "Usage | None" = None
    """The part of all this that a cascade's second model did."""

    @classmethod
    def unknown(cls, **known: Any) -> "Usage":
        return cls(**{**dict.fromkeys(_FIELDS), **known})

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        rows = [part.__dict__ for part in parts]
        columns: dict[str, Any] = {name: [row[name] for row in rows] for name in _FIELDS}
        sums = {name: None if None in values else sum(values) for name, values in columns.items()}
        seconds = [row["fallback"] for row in rows if row["fallback"]]
        return cls.model_validate(sums | {"fallback": cls.total(seconds) if seconds else None})

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.total((self, other))

    def __sub__(self, other: "Usage") -> "Usage":
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in _FIELDS}
        left = {name: None if None in pair else max(0, pair[0] - pair[1]) for name, pair in pairs.items()}
        second = self.fallback - other.fallback if self.fallback and other.fallback else self.fallback
        return Usage.model_validate(left | {"fallback": second})

    def as_fallback(self) -> "Usage":
        """The same work, done by a cascade's second model."""
        return self.model_copy(update={"fallback": self.model_copy(update={"fallback": None})})

    @property
    def of_first(self) -> "Usage":
        """Without the fallback's part."""
        return (self - self.fallback).model_copy(update={"fallback": None}) if self.fallback else self

    @property
    def counts(self) -> dict[str, int | float | None]:
        return {name: getattr(self, name) for name in _FIELDS}

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens

    def money(self, prices: Prices | None) -> float | None:
        if self.fallback:
            first, second = self.of_first.money(prices), self.fallback.money(prices and prices.fallback)
            return None if first is None or second is None else first + second
        if prices is None or self.input_tokens is None or self.output_tokens is None:
            return None
        if self.bought_pictures and prices.picture is None:
            return None
        pictures = (self.bought_pictures or 0) * (prices.picture or 0)
        cached = min(self.cached_tokens or 0, self.input_tokens) if prices.cached is not None else 0
        read = (self.input_tokens - cached) * prices.input + cached * (prices.cached or 0)
        return (read + self.output_tokens * prices.output) / 1e6 + pictures


_FIELDS = tuple(name for name in Usage.model_fields if name != "fallback")


class WastedCall(MindseyeError):
    """A failure that is paid for all the same. It is also a `ModelError` or a `ToolError`."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()
