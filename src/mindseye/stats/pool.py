"""What N samples would score, averaged exactly over every way of drawing N from one item's pool."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np

from mindseye.stats.arrays import Floats


def best_score_curve(scores: Sequence[float]) -> tuple[float, ...]:
    """For N from 1 up, the mean of the best score among N samples."""
    levels = sorted({0.0, *scores})
    steps = [
        (level - below) * np.array(best_of_n_curve(sum(score >= level for score in scores), len(scores)))
        for below, level in pairwise(levels)
    ]
    return tuple(sum(steps, np.zeros(len(scores))).tolist())


@lru_cache(maxsize=4096)
def best_of_n_curve(right: int, pool: int) -> tuple[float, ...]:
    """For N from 1 to `pool`, the chance that at least one of N samples is right."""
    return tuple(1 - comb(pool - right, n) / comb(pool, n) for n in range(1, pool + 1))


def vote_curve(samples: Iterable[tuple[str | None, float]]) -> tuple[float, ...]:
    """For N from 1 up, the mean score of the commonest of N (answer, score) samples.

    A sample with no answer has no vote, and a tie is broken at random.
    """
    tally: dict[str | None, list[Any]] = defaultdict(lambda: [0, 0])
    for answer, right in samples:
        tally[answer][0] += 1
        tally[answer][1] += right
    silent = tally.pop(None, [0, 0])[0]
    return _vote_curve(tuple(sorted((votes, right) for votes, right in tally.values())), silent)


@lru_cache(maxsize=65536)
def _vote_curve(answers: tuple[tuple[int, float], ...], silent: int) -> tuple[float, ...]:
    pool = silent + sum(votes for votes, _ in answers)
    wins = np.zeros(pool + 1)
    for index, (votes, right) in enumerate(answers):
        if not right:
            continue
        rivals = tuple(count for other, (count, _) in enumerate(answers) if other != index)
        for drawn in range(1, votes + 1):
            ways = _ways_to_lose(rivals, silent, drawn)
            wins[drawn : drawn + len(ways)] += right / votes * float(comb(votes, drawn)) * ways
    return tuple(min(1.0, wins[n] / comb(pool, n)) for n in range(1, pool + 1))


def _ways_to_lose(rivals: tuple[int, ...], silent: int, leader: int) -> Floats:
    """For each number of other samples, the ways in which none beats `leader` votes. Ties count in part."""
    size = silent + sum(rivals) + 1
    ways = np.zeros((len(rivals) + 1, size))  # [rivals that tie, samples drawn]
    ways[0, : silent + 1] = [float(comb(silent, drawn)) for drawn in range(silent + 1)]
    for votes in rivals:
        before, ways = ways, np.zeros_like(ways)
        for drawn in range(min(votes, leader) + 1):
            tie = int(drawn == leader)
            ways[tie:, drawn:] += float(comb(votes, drawn)) * before[: len(ways) - tie, : size - drawn]
    shares: Floats = (ways / np.arange(1, len(ways) + 1)[:, None]).sum(axis=0)
    return shares
