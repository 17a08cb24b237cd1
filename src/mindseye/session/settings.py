"""The settings that every strategy of a run shares."""

from typing import Literal

from pydantic import Field

from mindseye.core.record import Record


class Settings(Record):
    seed: int = 0
    image_size: int | None = Field(default=None, ge=16, le=16384)
    """The longest edge that the model is shown. Tools work on the original pixels."""
    enlarge: bool = False
    temperature: float = Field(default=0.0, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1, le=1_000_000)
    """The limit on each reply's reasoning and answer. None picks one that suits the model."""
    answer_by: Literal["auto", "text"] = "auto"
    """`auto` reads the answer after a cue where the model allows it; `text` always parses the reply."""
