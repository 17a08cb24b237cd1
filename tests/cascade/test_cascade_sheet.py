"""`predict` with a fallback."""

import pytest
from support.cascades import QUESTION, asked_about, reader, small, write_numbers
from support.sheets import column, edit, read

import mindseye
from mindseye import InputError, RunStopped
from mindseye.api.blocking import wait_for
from mindseye.api.predicting import Prediction
from mindseye.learners.lesson import Card, Lesson
from mindseye.session import Settings
from mindseye.strategies import Direct
from mindseye.testing import ScriptedModel

OPTIONS = {"review_below": 0.5, "progress": False}


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_numbers(7)


def predict(first, second=None, strategy="direct", **options):
    options = OPTIONS | options
    return mindseye.predict("pictures", QUESTION, model=first, strategy=strategy, fallback=second, **options)


def test_a_fallback_added_to_a_sheet_gets_only_its_doubtful_unchecked_rows():
    predict(small())
    assert "answered_by" not in read("answers.csv")[0]
    assert column("review").count("True") == 3
    edit(3, answer="three")
    first, big = small(), reader("big")
    made = predict(first, big)
    assert (first.requests, asked_about(big)) == ([], [0, 6])
    assert column("answer") == ["0", "1", "2", "three", "4", "5", "6"]
    assert column("answered_by") == ["big", "small", "small", "", "small", "small", "big"]
    assert set(column("review")) == {"False"}
    assert "Passed on to big: 2 of 6." in str(made)

    edit(0, checked="x")
    assert [item.answer for item in mindseye.load_data("answers.csv") if item.answer] == ["0", "three"]
    predict(first)
    assert column("answered_by") == ["big", "", "", "", "", "", ""]
    assert column("answer")[6] == "506"


def test_a_fallback_that_is_down_is_given_up_at_once_and_only_it_is_tried_again():
    def down(_):
        raise RunStopped("It is down. Check --base-url.")

    dead = ScriptedModel(down, name="big", abilities={"confidence"})
    first = small()
    first.concurrency = 1
    made = predict(first, dead)
    assert len(dead.requests) == 1
    assert (column("answer")[3], set(column("answered_by")), set(column("status"))) == (
        "503",
        {"small"},
        {"ok"},
    )
    assert column("review") == ["True", "False", "False"] * 2 + ["True"]
    assert "The fallback failed" in column("reason")[3]
    assert "It failed on 3" in str(made)
    assert "--fallback-base-url" in column("error")[3]

    first, big = small(), reader("big")
    for _ in range(2):
        predict(first, big)
        assert (first.requests, asked_about(big)) == ([], [0, 3, 6])
    assert (set(column("review")), set(column("error"))) == ({"False"}, {""})


def test_a_lessons_threshold_and_image_size_stay_with_the_first_model():
    card = Card(model="small", threshold=0.5, settings=Settings(image_size=20, system="Be exact."))
    first, big = small(), reader("big", unsure=lambda _: True)
    options = {"strategy": Lesson(Direct(), card=card), "progress": False}
    mindseye.predict("pictures", QUESTION, model=first, fallback=big, **options)
    assert (asked_about(big), set(column("review"))) == ([0, 3, 6], {"False"})
    assert [one.requests[0].image_size for one in (first, big)] == [20, None]
    assert big.requests[0].messages[0].parts == ("Be exact.",)


def test_the_cap_counts_both_models():
    prices = {"price_input": 0, "price_output": 0, "max_cost": 0.5}
    with pytest.raises(InputError, match="--fallback-price-input"):
        predict(small(), reader("big"), **prices)
    big = reader("big")
    big.concurrency = 1
    with pytest.raises(RunStopped, match="--max-cost"):
        predict(small(), big, **prices, fallback_price_input=0, fallback_price_output=1e6)
    assert len(big.requests) == 1


def test_a_dry_run_takes_all_to_be_passed_on_until_the_first_answers_are_saved():
    first, big = small(), reader("big")
    options = OPTIONS | {"question": QUESTION, "fallback": big}
    options |= {"fallback_price_input": 0, "fallback_price_output": 5000}

    def estimate():
        return wait_for(Prediction("pictures", "answers.csv", first, "direct", (), options).estimate()).total

    assert (estimate().calls, estimate().fallback_calls, first.requests) == (14, 7, [])
    predict(small())
    known = estimate()
    assert (known.calls, known.fallback_calls, big.requests) == (3, 3, [])
    assert known.money == pytest.approx(known.output_tokens * 0.005)
