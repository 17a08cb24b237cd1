"""What a user can say about how to read their data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import get_args

from mindseye.core.errors import unknown_name
from mindseye.datasets.answers import AnswerFormat


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The data's own column for a field, as in `{"question": "prompt"}`. An empty name means none."""
    images: str | PathLike[str] | None = None
    """The folder that image names are relative to. By default, that of the data file."""
    split: str | None = None
    subset: str | None = None
    """Which files or configurations of a folder or hub data set to read, separated by commas."""
    benchmark: str | None = None
    """The format to read the data in, or `none`. By default it is recognised by its columns."""
    answer_format: AnswerFormat = "auto"
    allow_urls: bool = False

    def __post_init__(self) -> None:
        if self.answer_format not in get_args(AnswerFormat):
            raise unknown_name("answer format", self.answer_format, get_args(AnswerFormat))
