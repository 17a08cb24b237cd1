"""What a check found, and how numbers that may have been rounded are compared."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from mindseye.core.record import Record
from mindseye.drawing.formula import Formula, number_in, try_formula

MAX_FINDINGS = 4
# Decimals inside a calculation may have been rounded, which moves its result by about this share.
CARRIED_ROUNDING = 2e-3


class Verdict(Record):
    status: Literal["consistent", "inconsistent", "cannot-check"]
    findings: tuple[str, ...] = ()


@dataclass
class Tally:
    findings: list[str] = field(default_factory=list)
    confirmed: int = 0

    def rule(self, holds: bool, finding: str) -> None:
        """Something that every figure obeys. Obeying it confirms no step of a derivation."""
        if not holds:
            self.findings.append(finding)

    def claim(self, holds: bool, finding: str) -> None:
        self.rule(holds, finding)
        self.confirmed += bool(holds)

    def value(self, stated: str | float | None, actual: float | None, what: str, slack: float = 0) -> None:
        """Where either is missing or is not a number, nothing is checked."""
        text = f"{stated:.12g}" if isinstance(stated, float) else stated
        number = number_in(text)
        if number is not None and actual is not None and math.isfinite(actual):
            close = abs(number - actual) <= rounding_of(text) + slack + noise(number, actual)
            self.claim(close, f"{what} is stated as {text}, but the figure gives {actual:.6g}.")

    def verdict(self) -> Verdict:
        if self.findings:
            return Verdict(status="inconsistent", findings=tuple(dict.fromkeys(self.findings))[:MAX_FINDINGS])
        return Verdict(status="consistent" if self.confirmed else "cannot-check")


def noise(*values: Any) -> float:
    return 1e-9 * max(1, *(abs(float(value)) for value in values))


def rounding(formula: Formula, value: float) -> float:
    """Whole numbers and fractions are exact. A decimal may be rounded or cut at its last digit."""
    if formula.last_place is not None:
        return 0.99 * formula.last_place if formula.last_place < 1 else 0
    return CARRIED_ROUNDING * abs(value) if "." in formula.text else 0


def rounding_of(*texts: str | None) -> float:
    formulas = filter(None, map(try_formula, texts))
    return sum(rounding(formula, number_in(formula.text) or 0) for formula in formulas)
