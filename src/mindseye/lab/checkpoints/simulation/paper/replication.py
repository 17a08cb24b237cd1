"""The paper's experiments, exactly, each beside its published result."""

import math
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from mindseye.lab.checkpoints.simulation.chain import Chain
from mindseye.lab.checkpoints.simulation.exact import Forecast, forecast, forecast_all
from mindseye.lab.checkpoints.simulation.paper import published
from mindseye.lab.checkpoints.simulation.parameters import DOMAINS
from mindseye.lab.checkpoints.simulation.sweeping import Point, break_evens, parse_axis, sweep
from mindseye.lab.checkpoints.vbp.potential import FEATURE_RANGES, generate_problems, summarise

LENGTHS = (5, 10, 20, 30, 50)
INTERVALS = (3, 5, 10)
FOCUS_DOMAINS = ("euclidean-geometry", "graph-theory", "algebra")
FOCUS_STEPS, FOCUS_INTERVAL = 20, 5
"""Table 2 and Figure 5 fit this one interval, not the best of the three."""
REPORTED = ("text", "checkpoint", "best_of_n_floor")

Row = dict[str, Any]
Grid = dict[tuple[str, int, int], Forecast]


@dataclass(frozen=True)
class Replication:
    seed: int
    grid: Grid
    tables: dict[str, list[Row]]
    sensitivity: dict[str, list[Point]]

    def lifts(self, control: str) -> list[Row]:
        """Over a control, at the best interval, for each domain and then each length."""
        best = {cell: best_interval(self.grid, *cell)[1] for cell in product(DOMAINS, LENGTHS)}
        return [
            {"domain": domain, "steps": steps, "lift": result.checkpoint - getattr(result, control)}
            for (domain, steps), result in best.items()
        ]

    def summary(self) -> dict[str, Any]:
        across = self.tables["table2"]
        effectiveness = [row["effectiveness"] for row in across]
        accuracies = [f"{name}_distance" for name in REPORTED]
        compared = {"table1": accuracies, "table2": accuracies, "table4": ["vbp_distance"]}
        return {
            "agreement": {
                name: _agreement(self.tables[name], columns)
                for name, columns in {**compared, "figure5": ["accuracy_distance"]}.items()
            },
            "effectiveness_lift_correlation": {
                "published": published.EFFECTIVENESS_LIFT_CORRELATION,
                **{
                    lift: float(np.corrcoef(effectiveness, [row[lift] for row in across])[0, 1])
                    for lift in ("lift_floor", "lift")
                },
            },
            "reversed_by_fair_control": {
                name: [
                    {"domain": row["domain"], "steps": row["steps"]}
                    for row in self.tables[name]
                    if row["lift"] < 0 < row["lift_floor"]
                ]
                for name in ("table1", "table2")
            },
        }


def paper_grid() -> Grid:
    """Every domain, length and interval."""
    cells = list(product(DOMAINS, LENGTHS, INTERVALS))
    chains = [Chain.every(DOMAINS[domain], steps, interval) for domain, steps, interval in cells]
    return dict(zip(cells, forecast_all(chains), strict=True))


def best_interval(grid: Grid, domain: str, steps: int) -> tuple[int, Forecast]:
    interval = max(INTERVALS, key=lambda interval: grid[domain, steps, interval].checkpoint)
    return interval, grid[domain, steps, interval]


def run_study(seed: int = 0) -> Replication:
    grid = paper_grid()
    axes = dict(map(parse_axis, ("base_rate=0.01:0.10:19", "detection=0.30:0.95:14")))
    sensitivity = {
        name: sweep(DOMAINS[FOCUS_DOMAINS[0]], FOCUS_STEPS, FOCUS_INTERVAL, {name: values})
        for name, values in axes.items()
    }
    tables = {
        "table1": _table_1(grid),
        "table2": _table_2(grid),
        "table3": _table_3(grid),
        "table4": _table_4(seed),
        "figure5": _quoted_sensitivity(),
    }
    return Replication(seed, grid, tables, sensitivity)


def _table_1(grid: Grid) -> list[Row]:
    rows = []
    for (domain, steps), (text, checkpoint, control) in published.TABLE_1.items():
        interval, result = best_interval(grid, domain, steps)
        # The paper funds its control from the densest interval, whichever one wins.
        as_published = replace(result, budget=grid[domain, steps, min(INTERVALS)].budget)
        rows.append(
            {
                "domain": domain,
                "steps": steps,
                "every": interval,
                **_accuracies(as_published, (text, checkpoint, control), checkpoint - control),
                **_lift("lift_text", result.checkpoint, result.text, checkpoint - text),
                **_fair(result),
            }
        )
    return rows


def _table_2(grid: Grid) -> list[Row]:
    rows = []
    for domain, (*accuracies, lift) in published.TABLE_2.items():
        result = grid[domain, FOCUS_STEPS, FOCUS_INTERVAL]
        rows.append(
            {
                "domain": domain,
                "steps": FOCUS_STEPS,
                "every": FOCUS_INTERVAL,
                "effectiveness": DOMAINS[domain].effectiveness,
                **_accuracies(result, tuple(accuracies), lift),
                **_fair(result),
            }
        )
    return sorted(rows, key=lambda row: -row["lift_floor"])


def _table_3(grid: Grid) -> list[Row]:
    rates = break_evens([grid[domain, FOCUS_STEPS, FOCUS_INTERVAL].chain for domain in DOMAINS])
    return [
        {
            "domain": domain,
            "effectiveness": parameters.effectiveness,
            "complexity": parameters.complexity,
            "effective_detection": parameters.visual_detection,
            "break_even": rate,
        }
        for (domain, parameters), rate in zip(DOMAINS.items(), rates, strict=True)
    ]


def _table_4(seed: int) -> list[Row]:
    rows = []
    for drawn in summarise(generate_problems(seed)):
        ranges = FEATURE_RANGES[drawn["domain"]]
        mean, deviation = ranges.moments()
        error = deviation / math.sqrt(drawn["problems"])
        ends = {
            f"{name}_{end}": value
            for name, pair in asdict(ranges).items()
            for end, value in zip(("min", "max"), pair, strict=True)
        }
        beside = _beside("vbp", mean, published.VBP_MEANS[drawn["domain"]], error)
        rows.append(
            {
                "domain": drawn["domain"],
                **ends,
                **beside,
                "drawn_mean": drawn["mean"],
                "drawn_sd": drawn["sd"],
            }
        )
    return rows


def _quoted_sensitivity() -> list[Row]:
    rows = []
    for (name, value, strategy), theirs in published.SENSITIVITY.items():
        parameters = DOMAINS[FOCUS_DOMAINS[0]].changed({name: value})
        ours = getattr(forecast(Chain.every(parameters, FOCUS_STEPS, FOCUS_INTERVAL)), strategy)
        beside = _beside("accuracy", ours, theirs, _error(ours))
        rows.append({"parameter": name, "value": value, "strategy": strategy, **beside})
    return rows


def _accuracies(result: Forecast, theirs: tuple[float, ...], their_lift: float) -> Row:
    row: Row = {}
    for name, their_value in zip(REPORTED, theirs, strict=True):
        row |= _beside(name, getattr(result, name), their_value, _error(getattr(result, name)))
    return row | _lift("lift_floor", result.checkpoint, result.best_of_n_floor, their_lift)


def _lift(name: str, accuracy: float, control: float, theirs: float) -> Row:
    return _beside(name, accuracy - control, round(theirs, 3), math.hypot(_error(accuracy), _error(control)))


def _fair(result: Forecast) -> Row:
    return {name: getattr(result, name) for name in ("budget", "best_of_n", "lift", "majority_vote")}


def _beside(name: str, ours: float, theirs: float, standard_error: float) -> Row:
    return {name: ours, f"{name}_published": theirs, f"{name}_distance": (theirs - ours) / standard_error}


def _error(accuracy: float) -> float:
    return math.sqrt(accuracy * (1 - accuracy) / published.TRIALS)


def _agreement(rows: list[Row], columns: list[str]) -> Row:
    distances = [abs(row[column]) for row in rows for column in columns]
    within = sum(distance <= 2 for distance in distances)
    return {"cells": len(distances), "within_2_errors": within, "largest_distance": max(distances)}
