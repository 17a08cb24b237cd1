"""Questions about images, from a user's files, the papers' benchmarks, the hub or Python objects."""

from mindseye.core.options import AnswerFormat, DataOptions
from mindseye.datasets.answers import Gold, resolve_answer, resolve_answers
from mindseye.datasets.choices import choices_of, parse_choices
from mindseye.datasets.loading import Dataset, Source, load

__all__ = [
    "AnswerFormat",
    "DataOptions",
    "Dataset",
    "Gold",
    "Source",
    "choices_of",
    "load",
    "parse_choices",
    "resolve_answer",
    "resolve_answers",
]
