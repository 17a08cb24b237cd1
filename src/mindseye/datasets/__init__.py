"""Questions about images, from a user's files, the papers' benchmarks, the hub or Python objects."""

from mindseye.datasets.answers import AnswerFormat, Gold, resolve_answer, resolve_answers
from mindseye.datasets.choices import choices_of, parse_choices
from mindseye.datasets.loading import Dataset, load
from mindseye.datasets.options import DataOptions
from mindseye.datasets.sources import Source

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
