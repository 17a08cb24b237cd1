"""Sweeps over one or two parameters, and the detection rate at which checkpoints break even."""

import itertools
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mindseye.errors import InputError, unknown_name
from mindseye.lab.checkpoints.simulation.chain import Chain
from mindseye.lab.checkpoints.simulation.exact import Forecast, forecast_all
from mindseye.lab.checkpoints.simulation.files import parameter_name
from mindseye.lab.checkpoints.simulation.parameters import RANGES, WHOLE, Parameters, in_range

MAX_POINTS = 2500
MAX_TOTAL_STEPS = 130_000
MAX_TOTAL_STATES = 20_000_000
SWEPT = ("steps", "every", *RANGES)
_DEFAULT_POINTS = 21
_SCANNED_RATES = 10
_HALVINGS = 14


@dataclass(frozen=True)
class Point:
    values: dict[str, float]
    forecast: Forecast
    break_even: float | None

    def figures(self) -> dict[str, float | None]:
        return {**self.values, **self.forecast.figures(), "break_even": self.break_even}


def crossings_along(name: str, points: Sequence[Point]) -> list[float]:
    """The values of one parameter at which checkpoints and the fair control change places."""
    values, lifts = [point.values[name] for point in points], [point.forecast.lift for point in points]
    return [
        left + (right - left) * before / (before - after)
        for left, right, before, after in zip(values, values[1:], lifts, lifts[1:], strict=False)
        if (before > 0) != (after > 0)
    ]


def parse_axis(text: str) -> tuple[str, list[float]]:
    """`NAME=LOW:HIGH[:POINTS]` or `NAME=A,B,C`."""
    typed, _, values = text.partition("=")
    name = parameter_name(typed)
    if name not in SWEPT:
        raise unknown_name("parameter to vary", typed, SWEPT)
    is_range, is_whole = ":" in values, name in WHOLE or name not in RANGES
    try:
        numbers = [float(part) for part in values.split(":" if is_range else ",")]
    except ValueError:
        numbers = []
    if not numbers or not all(map(math.isfinite, numbers)) or (is_range and len(numbers) > 3):
        raise InputError(
            f"Cannot read {text!r}. Write {name}=LOW:HIGH, {name}=LOW:HIGH:POINTS or {name}=A,B,C."
        )
    if is_range:
        low, high, points = (*numbers, _DEFAULT_POINTS)[:3]
        spread = np.linspace(low, high, in_range("The number of points", points, 2, MAX_POINTS, whole=True))
        numbers = [round(value) if is_whole else float(f"{value:.12g}") for value in spread.tolist()]
    return name, sorted({int(value) if is_whole and value == int(value) else value for value in numbers})


def sweep(parameters: Parameters, steps: int, every: int, axes: Mapping[str, Sequence[float]]) -> list[Point]:
    """A point for each combination of the axes' values. The last axis changes fastest."""
    in_range("The number of parameters to vary", len(axes), 1, 2, whole=True)
    in_range("The number of points", math.prod(map(len, axes.values())), 1, MAX_POINTS, whole=True)
    grid = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    chains = []
    for values in grid:
        changes = {"steps": steps, "every": every, **values}
        length, interval = changes.pop("steps"), changes.pop("every")
        chains.append(Chain.every(parameters.changed(changes), length, interval))  # type: ignore[arg-type]
    total = sum(chain.steps for chain in chains)
    in_range("Points times steps", total, 1, MAX_TOTAL_STEPS, whole=True)
    states = total * max(len(chain.after) for chain in chains)
    in_range("Points times steps times checkpoints", states, 0, MAX_TOTAL_STATES, whole=True)
    return list(map(Point, grid, forecast_all(chains), break_evens(chains)))


def break_evens(chains: Sequence[Chain]) -> list[float | None]:
    """The effective detection rate above which checkpoints beat the fair control. None if even 1 does not."""
    if any(result.underflows for result in forecast_all(chains)):
        logging.getLogger(__name__).warning(
            "Accuracies this small count as 0, so the break-even rate is unreliable. Use fewer steps."
        )
    perfect = [_with_detection(chain, 1) for chain in chains]
    rates: dict[Chain, float | None] = dict.fromkeys(perfect)
    hopeful = list(itertools.compress(rates, _winning(list(rates), [1.0] * len(rates))))
    # Redos make a better checker dearer, so the lift need not rise steadily. Find its last crossing.
    low, still_winning = np.ones(len(hopeful)), np.ones(len(hopeful), dtype=bool)
    for tenth in reversed(range(_SCANNED_RATES)):
        low[still_winning] = tenth / _SCANNED_RATES
        remaining = list(itertools.compress(hopeful, still_winning))
        still_winning[still_winning.copy()] = _winning(remaining, low[still_winning].tolist())
    high = np.where(still_winning, 0, low + 1 / _SCANNED_RATES)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        wins = _winning(hopeful, middle.tolist())
        low, high = np.where(wins, low, middle), np.where(wins, middle, high)
    rates.update(zip(hopeful, ((low + high) / 2).tolist(), strict=True))
    return [rates[chain] for chain in perfect]


def _with_detection(chain: Chain, rate: float) -> Chain:
    return replace(chain, parameters=replace(chain.parameters, detection=rate, effectiveness=1))


def _winning(chains: list[Chain], rates: list[float]) -> list[bool]:
    results = forecast_all(list(map(_with_detection, chains, rates)))
    return [result.checkpoint > result.best_of_n * (1 + 1e-12) for result in results]
