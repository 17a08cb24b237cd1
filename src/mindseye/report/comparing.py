"""Scores, and families of paired comparisons that are corrected together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from mindseye.report import wording
from mindseye.report.scoresheet import Scoresheet
from mindseye.report.summary import Comparison, Kind, Score, Slice, Verdict
from mindseye.stats import ALPHA, Floats, Indices, Lift, accuracy_interval, holm, paired_lift


@dataclass(frozen=True)
class Pair:
    strategy: str
    against: str
    kind: Kind
    lift: Lift | None


def score(scores: Floats, clusters: Indices, tested: Floats | None = None) -> Score:
    """An item is right if its score is 1. `tested` are the scores for the mean, if they are others."""
    right = np.where(np.isnan(scores), np.nan, scores == 1)
    n, correct = int((~np.isnan(right)).sum()), int(np.nansum(right))
    low, high = accuracy_interval(right, clusters) or (None, None)
    tested = scores if tested is None else tested
    ends = accuracy_interval(tested, clusters)
    return Score(
        n=n,
        correct=correct,
        accuracy=correct / n if n else None,
        low=low,
        high=high,
        score=float(np.nanmean(tested)) if ends else None,
        score_low=ends and ends[0],
        score_high=ends and ends[1],
    )


def against_baseline(results: Scoresheet, rows: Indices | slice = slice(None)) -> list[Pair]:
    if (baseline := results.baseline) is None:
        return []
    scores = {name: results.tested(column.scores)[rows] for name, column in results.strategies.items()}
    return [
        Pair(name, baseline, "baseline", paired_lift(own, scores[baseline], results.clusters[rows]))
        for name, own in scores.items()
        if name != baseline
    ]


def judge_family(pairs: Iterable[Pair]) -> list[Comparison]:
    """Verdicts for the pairs that have items in common, with Holm's correction over all of them."""
    tested = [(pair, pair.lift) for pair in pairs if pair.lift is not None]
    adjusted = holm([lift.p for _, lift in tested])
    return [_judge(pair, lift, p, len(tested)) for (pair, lift), p in zip(tested, adjusted, strict=True)]


def _judge(pair: Pair, lift: Lift, p_adjusted: float, family: int) -> Comparison:
    verdict: Verdict = "no evidence"
    note = None
    if pair.kind == "upper bound" and lift.lift < 0:
        note = "An oracle picks by the gold answer, so falling short of it is no evidence of harm."
    elif p_adjusted < ALPHA:
        verdict = "helps" if lift.lift > 0 else "hurts"
    elif lift.p < ALPHA:
        note = (
            "The interval leaves out zero, but that does not survive the correction for "
            f"{wording.count(family, 'comparison')}."
        )
    return Comparison(
        strategy=pair.strategy,
        against=pair.against,
        kind=pair.kind,
        p_adjusted=p_adjusted,
        verdict=verdict,
        detectable=lift.detectable(family),
        note=note,
        **{name: value for name, value in vars(lift).items() if name != "noise"},
    )


def slices(
    results: Scoresheet, parts: Mapping[str, Indices], measure: Floats | None = None
) -> tuple[Slice, ...]:
    """The parts' comparisons make one family, apart from that of the whole run."""
    pairs = {
        name: [pair for pair in against_baseline(results, rows) if pair.lift] for name, rows in parts.items()
    }
    comparisons = iter(judge_family(pair for part in pairs.values() for pair in part))
    return tuple(
        Slice(
            name=name,
            items=len(rows),
            strategies={
                strategy: score(
                    column.scores[rows], results.clusters[rows], results.tested(column.scores)[rows]
                )
                for strategy, column in results.strategies.items()
            },
            comparisons=tuple(next(comparisons) for _ in pairs[name]),
            mean=None if measure is None else float(measure[rows].mean()),
        )
        for name, rows in parts.items()
    )
