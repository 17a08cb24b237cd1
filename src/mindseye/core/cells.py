"""One value of an answer, and what its checks found."""

from pydantic import Field

from mindseye.core.image import Box
from mindseye.core.record import Record


class Finding(Record):
    """What one check says of one value."""

    passed: bool
    reason: str = ""
    """Why it failed, in words for the person who reviews it."""
    place: Box | None = None
    """Where the value was seen."""
    suggestion: str | None = None
    """A value to try in its place."""


class Cell(Record):
    written: str | None
    """None for a field that is absent. A list or an object is JSON, and a choice is its letter."""
    probability: float | None = None
    """The model's own, where it gives one."""
    confidence: float | None = None
    """From the checks and the probability together."""
    findings: dict[str, Finding] = Field(default_factory=dict)
    """By check. One that does not apply is left out."""
    place: Box | None = None
    """Where it is printed, on one of the problem's own images."""
    replaced: "Cell | None" = None
    """What was written first, if a repair changed it."""

    @property
    def reason(self) -> str | None:
        """Why a person should look at it, whatever its confidence. None if no check failed."""
        return " ".join(one.reason for one in self.findings.values() if not one.passed) or None


def too_unsure(confidence: float | None, review_below: float | None) -> str | None:
    """Why a cell that passed its checks still goes to review."""
    if review_below is None or (confidence is not None and round(confidence, 6) >= review_below):
        return None
    if confidence is None:
        return "It has no confidence to set against the threshold."
    return f"Its confidence, {confidence:.3g}, is below {review_below:.3g}."


class Handover(Record):
    """What a cascade did with one problem."""

    first: str
    second: str
    """The models' names."""
    cells: tuple[str, ...]
    """All that were asked for."""
    passed_on: tuple[str, ...] = ()
    answered: tuple[str, ...] = ()
    """Those of `passed_on` whose value is now the second model's."""
    reasons: dict[str, str] = Field(default_factory=dict)
    """For those of `passed_on` that still go to review, why."""
    error: str | None = None
    """Why the second model's call failed. The same command tries it again."""
    first_failed: bool = False
    """Whether the first model ended in an error, which leaves no call to replay."""

    def model_of(self, cell: str) -> str:
        return self.second if cell in self.answered else self.first

    @property
    def answered_by(self) -> str:
        """A model's name or, where each gave a part, both with their fields."""
        if not (kept := [name for name in self.cells if name not in self.answered]):
            return self.second
        if not self.answered:
            return self.first
        return f"{self.first} ({', '.join(kept)}); {self.second} ({', '.join(self.answered)})"
