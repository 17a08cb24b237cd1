"""`eval` with a fallback: what it runs, and what it reports."""

import random

import numpy as np
import pytest
from support.cascades import asked_about, is_hard, number_in, reader, small, write_numbers

import mindseye
from mindseye import ModelError
from mindseye.stats import paired_lift
from mindseye.testing import ScriptedModel

CASCADE = "cascade(direct,below=0.5)"
PRICES = {"price_input": 1, "price_output": 1, "fallback_price_input": 10, "fallback_price_output": 10}
OPTIONS = {"strategies": "direct", "out": "run", "progress": False}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(first, second, **options):
    options = OPTIONS | {"review_below": 0.5} | options
    return mindseye.evaluate("numbers.jsonl", model=first, fallback=second, **options)


def test_the_cascade_stands_beside_each_model_alone_and_passing_on_at_random():
    mindseye.evaluate(write_numbers(60), model=small(), **OPTIONS)
    first, big = small(), reader("big")
    run = evaluate(first, big, **PRICES)
    assert (first.requests, asked_about(big)) == ([], list(range(60)))

    [cascade] = run.summary.cascades
    assert (cascade.passed_on, cascade.cells_to_review) == (pytest.approx(1 / 3), 0)
    ways, one = cascade.ways, cascade.ways["first"].cost
    assert [way.score for way in ways.values()] == pytest.approx([2 / 3, 1, 7 / 9, 1])
    assert [way.cost / one for way in ways.values()] == pytest.approx([1, 10, 13 / 3, 13 / 3])
    assert [way.lift and way.lift.verdict for way in ways.values()] == ["helps", "no evidence", "helps", None]
    assert run.summary.advised == CASCADE
    for text in (str(run), run.report().read_text()):
        assert "passed on 33% of the items" in " ".join(text.split())
    by = {(row["strategy"], row["id"]): row["answered_by"] for row in run.rows()}
    assert [by[name, item] for name in ("direct", "fallback(direct)", CASCADE) for item in "01"] == [
        *("small", "small", "big", "big", "big", "small")
    ]


def test_without_prices_only_the_second_models_tokens_are_a_cost():
    write_numbers(9)
    summary = evaluate(small(), reader("big")).summary
    ways = summary.cascades[0].ways
    assert [way.cost / ways["second"].cost for way in ways.values()] == pytest.approx([0, 1, 1 / 3, 1 / 3])
    assert summary.advised == CASCADE


def test_doubts_that_say_nothing_do_no_better_than_chance():
    write_numbers(12)
    [cascade] = evaluate(reader("small", is_hard, lambda number: number % 2), reader("big")).summary.cascades
    lift = cascade.ways["random"].lift
    assert (lift.lift, lift.verdict) == (pytest.approx(0), "no evidence")


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_passing_on_by_lot_is_seldom_called_better_or_worse_than_random(share):
    chance, items, tries = np.random.default_rng(0), 60, 150
    false = 0
    for _ in range(tries):
        first, second, passed = (chance.random(items) < rate for rate in (0.5, 0.85, share))
        expected = first + passed.mean() * (second.astype(float) - first)
        false += paired_lift(np.where(passed, second, first) * 1.0, expected, np.arange(items)).p < 0.05
    assert false <= 0.05 * tries


def test_failed_calls_of_the_fallback_are_left_out_and_tried_again():
    write_numbers(12)
    failing = set(random.Random(0).sample(range(12), 6)) | {3}

    def flaky(request):
        if number_in(request) in failing:
            raise ModelError("It broke.")
        return reader("big").script(request)

    run = evaluate(small(), ScriptedModel(flaky, name="big", abilities={"confidence"}))
    assert (run.summary.cascades[0].left_out, run.summary.strategies[CASCADE].errors) == (len(failing), 0)
    assert run.trace("3", CASCADE).answer.text == "503"
    first, big = small(), reader("big")
    run = evaluate(first, big)
    assert (first.requests, asked_about(big)) == ([], sorted(failing))
    assert (run.summary.cascades[0].left_out, run.summary.strategies[CASCADE].accuracy) == (0, 1)


def test_a_run_goes_on_where_the_fallback_stood_in_for_a_failed_call():
    def broken(_):
        raise ModelError("It broke.")

    write_numbers(3)
    evaluate(ScriptedModel(broken, name="small", abilities={"confidence"}), reader("big"))
    assert evaluate(small(), reader("big")).summary.errors == 0


def test_another_threshold_costs_nothing_and_another_fallback_takes_the_place_of_the_last(caplog):
    write_numbers(6)
    evaluate(small(), reader("big"))
    first, big = small(), reader("big")
    assert evaluate(first, big, review_below=0.95).summary.cascades[0].passed_on == 1
    assert (first.requests, big.requests, len(mindseye.open_run("run").summary.cascades)) == ([], [], 2)

    evaluate(first, reader("bad", wrong=lambda _: True))
    [cascade] = mindseye.open_run("run").summary.cascades
    assert (cascade.second, cascade.ways["second"].score, first.requests) == ("bad", 0, [])
    assert "with big as the fallback give way" in caplog.text
    evaluate(first, big)
    assert big.requests == []


def test_controls_stay_with_the_first_model():
    write_numbers(4)
    prices = {"fallback_price_input": 10, "fallback_price_output": 10}
    run = evaluate(small(), reader("big"), strategies="direct,cot", controls=True, max_samples=2, **prices)
    assert (run.summary.unit, {match.strategy for match in run.summary.controls}) == ("tokens", {"cot"})
    assert len(run.summary.cascades) == 2


def test_a_dry_run_says_that_the_fallback_answers_every_item():
    first, big = small(), reader("big")
    estimate = mindseye.estimate(write_numbers(6), model=first, fallback=big, **OPTIONS, **PRICES)
    calls = {name: (row.calls, row.fallback_calls) for name, row in estimate.strategies.items()}
    assert calls == {"direct": (6, 0), "fallback(direct)": (6, 6), "cascade(direct)": (0, 0)}
    assert estimate.total.money == pytest.approx(11 * estimate.strategies["direct"].money)
    assert "big also answers every item alone" in str(estimate)
    assert first.requests == big.requests == []
