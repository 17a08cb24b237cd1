from collections import Counter
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindseye.stats import best_of_n_curve, vote_curve

pools = st.lists(st.sampled_from(["A", "A", "B", "C", "D", None]), min_size=1, max_size=8)


def over_subsets(score, pool):
    return [fmean(map(score, combinations(pool, n))) for n in range(1, len(pool) + 1)]


def plurality(subset):
    votes = Counter(answer for answer in subset if answer)
    leaders = [answer for answer in votes if votes[answer] == max(votes.values())]
    return leaders.count("A") / len(leaders) if leaders else 0


@given(pools)
def test_the_vote_is_the_mean_over_every_subset(pool):
    curve = vote_curve((answer, answer == "A") for answer in pool)
    assert curve == pytest.approx(over_subsets(plurality, pool))


@given(pools)
def test_best_of_n_is_the_mean_over_every_subset(pool):
    curve = best_of_n_curve(pool.count("A"), len(pool))
    assert curve == pytest.approx(over_subsets(lambda subset: "A" in subset, pool))


def test_two_right_answers_split_their_votes():
    assert vote_curve([("car", True), ("auto", True), ("bus", False), ("bus", False)])[-1] == 0


def test_a_large_pool():
    curve = vote_curve((answer, answer == "A") for answer in "A" * 60 + "B" * 40 + "C" * 28)
    assert (curve[0], curve[-1]) == pytest.approx((60 / 128, 1))
