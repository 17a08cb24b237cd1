import numpy as np
import pytest

from mindseye.stats import accuracy_interval, paired_lift
from mindseye.stats.strata import mean_interval, mean_lift, mean_of_sets

TRIALS = 200


def test_each_set_counts_the_same_and_one_set_is_as_ever():
    scores, sets = np.array([1, 1, 1, 0, np.nan, 0]), np.array([0, 0, 0, 0, 0, 1])
    rows = np.arange(6)
    assert mean_of_sets(scores, sets) == pytest.approx(0.375)
    assert mean_lift(scores, np.zeros(6), rows, sets).lift == pytest.approx(0.375)
    assert mean_interval(scores, rows, 0 * sets) == accuracy_interval(scores, rows)
    assert mean_lift(scores, np.zeros(6), rows, 0 * sets) == paired_lift(scores, np.zeros(6), rows)
    assert mean_lift(scores * np.nan, scores, rows, sets) is None


@pytest.mark.parametrize(
    ("sizes", "levels", "gains", "copies"),
    [
        ([6, 200], [0.5, 0.9], [0.3, -0.05], 1),
        ([20, 60, 40], [0.2, 0.5, 0.95], [0, 0, 0], 1),
        ([10, 50], [0.6, 0.6], [0.1, -0.1], 3),
    ],
)
def test_the_intervals_cover_the_truth(sizes, levels, gains, copies):
    """The copies of an item are one cluster."""
    chance, sets = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    clusters, covered = np.tile(np.arange(len(sets)), copies), np.zeros(2)
    for _ in range(TRIALS):
        before, after = (
            (chance.random(len(sets)) < np.add(levels, more)[sets]).astype(float)[clusters]
            for more in (0, gains)
        )
        low, high = mean_interval(before, clusters, sets[clusters])
        lift = mean_lift(after, before, clusters, sets[clusters])
        covered += [low <= np.mean(levels) <= high, lift.low <= np.mean(gains) <= lift.high]
    assert (covered / TRIALS > 0.92).all()


def test_the_interval_is_no_wider_than_that_of_as_many_items_in_one_set():
    scores, rows = np.tile([1.0, 0], 100), np.arange(200)
    assert mean_interval(scores, rows, rows // 100) == pytest.approx(
        accuracy_interval(scores, rows), abs=1e-3
    )
