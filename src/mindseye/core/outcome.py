"""A graded trace, reduced to what comparisons need."""

from typing import Literal

from pydantic import Field

from mindseye.core.cells import Cell, Handover
from mindseye.core.record import Record
from mindseye.core.usage import Usage

Status = Literal["ok", "unparsed", "truncated", "error"]


class Grade(Record):
    status: Status
    prediction: str | None = None
    """The letter for a choice; else the answer as read, in a form that makes equal answers equal text."""
    correct: bool | None = None
    """None for an error, or where there is no gold answer. Unparsed and truncated replies are wrong."""
    partial: float | None = None
    """The score, where it lies between 0 and 1."""
    fields: dict[str, bool] = Field(default_factory=dict)
    """Which parts of the answer are right."""
    replaced: dict[str, bool] = Field(default_factory=dict)
    """For each cell that a repair changed, whether what was written first was right."""
    judged: bool = False
    """Whether a judge model, not a rule, decided."""
    judge_cost: Usage | None = None
    error: str | None = None

    @property
    def score(self) -> float | None:
        return None if self.correct is None else self.partial or float(self.correct)


class Outcome(Record):
    id: str
    strategy: str
    grade: Grade
    method: str | None = None
    """As in `Answer.method`."""
    confidence: float | None = None
    cells: dict[str, Cell] = Field(default_factory=dict)
    cost: Usage
    repeat_cost: Usage
    """As in `Trace.repeat_cost`."""
    handover: Handover | None = None
