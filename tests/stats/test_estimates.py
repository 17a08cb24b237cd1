from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mindseye.stats import ALPHA, Clusters, accuracy_interval, correlate, holm, paired_lift
from mindseye.stats.signflip import sign_flip_p


def pairs(fixed, broken, same):
    scores = np.array([1.0] * fixed + [0.0] * broken + [1.0] * same)
    against = np.array([0.0] * fixed + [1.0] * broken + [1.0] * same)
    return scores, against, np.arange(len(scores))


@given(st.integers(0, 300), st.integers(1, 300), st.integers(0, 50))
def test_independent_pairs_get_the_exact_mcnemar_test(fixed, broken, same):
    lift = paired_lift(*pairs(fixed, broken, same))
    assert lift.p == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue, rel=1e-6)
    assert lift.lift == pytest.approx((fixed - broken) / (fixed + broken + same))


@given(st.lists(st.integers(-24, 24), min_size=1, max_size=9))
def test_sign_flips_match_trying_every_sign(eighths):
    totals = [abs(np.dot(signs, eighths)) for signs in product((-1, 1), repeat=len(eighths))]
    assert sign_flip_p(np.array(eighths) / 8) == pytest.approx(np.mean(np.array(totals) >= abs(sum(eighths))))


def test_very_many_fractional_clusters_agree_with_the_t_test():
    sums = np.random.default_rng(0).uniform(-1, 1.02, 20_000)
    assert sign_flip_p(sums) == pytest.approx(stats.ttest_1samp(sums, 0).pvalue, rel=0.02)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([0.0, 1.0]), st.sampled_from([0, 0, 0, 0.25, 0.875, 1]), st.integers(0, 30)
        ),
        min_size=1,
        max_size=80,
    )
)
def test_the_interval_holds_the_lift_and_leaves_out_zero_only_when_the_test_does(items):
    scores, against, labels = map(np.array, zip(*items, strict=True))
    lift = paired_lift(scores, against, labels)
    assert -1 <= lift.low <= lift.lift <= lift.high <= 1
    assert (lift.low > 0 or lift.high < 0) == (lift.p < ALPHA)
    mirrored = paired_lift(against, scores, labels)
    assert (mirrored.low, mirrored.p) == pytest.approx((-lift.high, lift.p))


def test_pairs_that_never_differ_do_not_prove_a_lift_of_zero():
    lift = paired_lift(*pairs(0, 0, 20))
    assert lift.p == 1
    assert lift.low < -0.1 and lift.high > 0.1
    assert 0.3 < lift.noise.detectable(ALPHA) < 0.5


def test_too_few_clusters_can_show_nothing():
    assert paired_lift(*pairs(5, 0, 0)).noise.detectable(ALPHA) is None
    assert paired_lift(*pairs(6, 0, 0)).noise.detectable(ALPHA) == 1
    assert paired_lift(*pairs(6, 0, 0)).noise.detectable(ALPHA / 4) is None


def test_copies_of_an_item_add_no_evidence():
    once = pairs(7, 2, 11)
    alone, copied = paired_lift(*once), paired_lift(*(np.repeat(values, 10) for values in once))
    assert (copied.p, copied.low, copied.high) == pytest.approx((alone.p, alone.low, alone.high))


def test_items_missing_on_either_side_are_left_out():
    lift = paired_lift(np.array([1, np.nan, 1]), np.array([0, 1, np.nan]), np.arange(3))
    assert (lift.n, lift.lift) == (1, 1)
    assert paired_lift(np.array([1.0]), np.array([np.nan]), np.arange(1)) is None


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("accuracy", [0.7, 0.9, 0.97])
def test_an_average_of_samples_is_not_beaten_by_one_more_sample(accuracy, size):
    """Plain sign flips find an effect here in up to a quarter of runs, since the differences are skewed."""
    random, runs = np.random.default_rng(0), 400
    labels = np.repeat(np.arange(20), size)
    found = 0
    for _ in range(runs):
        samples = (random.random((20, 17)) < accuracy).astype(float)[labels]
        found += paired_lift(samples[:, 0], samples[:, 1:].mean(axis=1), labels).p < ALPHA
    assert found / runs <= ALPHA


def test_a_lift_called_detectable_is_found_about_four_times_in_five_and_intervals_cover_it():
    random = np.random.default_rng(0)
    lift = paired_lift(*pairs(30, 30, 240)).noise.detectable(ALPHA)
    shares = [0.1 + lift / 2, 0.1 - lift / 2, 0.8]
    found = [paired_lift(*pairs(*random.multinomial(300, shares))) for _ in range(600)]
    assert 0.72 < np.mean([one.p < ALPHA for one in found]) < 0.88
    assert np.mean([one.low <= lift <= one.high for one in found]) > 0.93


@given(st.integers(0, 40), st.integers(1, 40))
def test_independent_items_get_wilsons_interval(right, wrong):
    scores = np.array([1.0] * right + [0.0] * wrong)
    expected = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert accuracy_interval(scores, np.arange(len(scores))) == pytest.approx(tuple(expected), abs=1e-9)


def test_clusters_widen_the_interval_of_accuracy():
    scores = np.repeat([1.0, 0.0] * 10, 10)
    low, high = accuracy_interval(scores, np.repeat(np.arange(20), 10))
    assert (low, high) == pytest.approx(accuracy_interval(scores[::10], np.arange(20)), abs=0.01)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def test_clusters_join_through_a_chain():
    clusters = Clusters()
    for keys in ["a", "b", "", "c", "ab", ""]:
        clusters.add(keys)
    a, b, alone, c, bridge, other = clusters.labels()
    assert a == b == bridge
    assert len({a, alone, c, other}) == 4


def test_correlations_are_scipys():
    random = np.random.default_rng(1)
    marks = random.integers(1, 4, 200).astype(float)
    right = (random.random(200) < 0.3 + marks / 12).astype(float)
    for ranks, reference in [(True, stats.spearmanr), (False, stats.pearsonr)]:
        value, p = correlate(marks, right, np.arange(200), ranks=ranks)
        assert value == pytest.approx(reference(marks, right).statistic)
        assert p == pytest.approx(reference(marks, right).pvalue, abs=0.03)
    assert correlate(np.ones(200), right, np.arange(200), ranks=True) is None
