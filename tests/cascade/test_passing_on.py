"""What goes to the second model, and what comes back."""

import json
from dataclasses import dataclass

import pytest
from support.reading import BILL, filling_in, reading_of, sheet_of_paper

import mindseye
from mindseye import Finding, Image, InputError, ModelError, Needs, Reply, ToolResult, Usage
from mindseye.core.usage import Prices
from mindseye.learners.lesson import Card, Lesson
from mindseye.strategies import Checked, Direct
from mindseye.testing import ScriptedModel, picture, text_of

RIGHT = {"invoice_no": "HL-20417", "total": "28.80"}


def model(name, script, confidence=0.9):
    reply = Reply(text=script, confidence=confidence) if isinstance(script, str) else script
    return ScriptedModel(reply, name=name, abilities={"confidence"})


def ask(first, second, **options):
    options = {"question": "What is it?", "strategy": "direct", **options}
    return mindseye.ask(picture(), model=first, fallback=second, **options)


def on_a_server(said):
    return ScriptedModel(json.dumps(said))


def fail(_):
    raise ModelError("It broke.")


def read_bill(first, second, strategy=None):
    pages = []

    def read(image: Image) -> ToolResult:
        """Read."""
        pages.append(image)
        return reading_of(image, BILL)

    first.settings["model"], second.settings["model"] = "small", "big"
    options = {"strategy": strategy or Checked(repair=False), "tools": [read], "fallback": second}
    return mindseye.ask(sheet_of_paper(), fields="invoice_no,total:money", model=first, **options), pages


def test_an_answer_that_passes_never_reaches_the_fallback():
    big = model("big", "cat")
    result = ask(model("small", "dog"), big, review_below=0.9)
    assert (result.answer, result.answered_by, result.reasons, big.requests) == ("dog", "small", {}, [])
    assert result.cost.fallback is None


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (model("small", "dog", 0.4), {"review_below": 0.5}),
        (model("small", "dog", None), {"review_below": 0.5}),
        (model("small", ""), {}),
        (model("small", Reply(text="Well, it", stop="length")), {}),
        (model("small", fail), {}),
    ],
    ids=["unsure", "no confidence", "unparsed", "truncated", "error"],
)
def test_what_would_go_to_review_is_passed_on(first, options):
    result = ask(first, model("big", "cat"), **options)
    assert (result.status, result.answer, result.answered_by, result.reasons) == ("ok", "cat", "big", {})


@pytest.mark.parametrize(
    ("said", "passed_on"),
    [
        ({"day": "2024-05-03", "sum": "lots"}, ("sum",)),
        ({"day": None, "sum": None}, ("day", "sum")),
        ({"day": None, "sum": "4"}, ()),
        ({"day": "3/5/2024", "sum": "4"}, ()),
    ],
    ids=["misfit", "nothing found", "one absent", "ambiguous"],
)
def test_typed_fields_are_held_to_the_sheets_rule(said, passed_on):
    big = model("big", json.dumps({"day": "2020-01-01", "sum": "7"}))
    result = ask(model("small", json.dumps(said)), big, fields="day:date,sum:money")
    assert result.trace.handover.passed_on == passed_on
    assert [name for name, value in json.loads(result.answer).items() if value != said[name]] == [*passed_on]


def test_only_the_doubtful_field_is_asked_and_the_page_is_read_once():
    big = on_a_server({"invoice_no": "XX-1", "total": "28.80"})
    result, pages = read_bill(on_a_server(RIGHT | {"total": "77.15"}), big)
    assert json.loads(result.answer) == RIGHT
    assert result.answered_by == "small (invoice_no); big (total)"
    assert [("invoice" in text_of(request), "total" in text_of(request)) for request in big.requests] == [
        (False, True)
    ]
    assert (len(pages), result.cost.tool_calls, result.cost.calls, result.cost.fallback.calls) == (1, 1, 2, 1)
    assert result.cells["total"].place is not None
    assert result.cells["total"].replaced.written == "77.15"


def test_the_second_answer_is_checked_in_turn():
    result, _ = read_bill(on_a_server(RIGHT | {"total": "77.15"}), on_a_server({"total": "91.35"}))
    assert json.loads(result.answer)["total"] == "91.35"
    assert list(result.reasons) == ["total"]
    assert result.reasons["total"].endswith("The first model wrote '77.15'.")


@pytest.mark.parametrize(
    ("first", "marked"), [("50.00", ["total"]), ("77.15", [])], ids=["printed", "made up"]
)
def test_an_empty_cell_from_the_fallback_is_marked_if_the_first_value_is_on_the_page(first, marked):
    result, _ = read_bill(on_a_server(RIGHT | {"total": first}), on_a_server({"total": None}))
    assert (json.loads(result.answer)["total"], list(result.reasons)) == (None, marked)


def test_a_local_fallback_is_asked_field_by_field():
    big = filling_in(RIGHT)
    result, _ = read_bill(filling_in(RIGHT | {"total": "77.15"}), big, "auto(repair=false)")
    assert (json.loads(result.answer), len(big.requests), result.reasons) == (RIGHT, 1, {})


@dataclass(frozen=True)
class SeesAll:
    async def check(self, claim, session):
        return Finding(passed=len(claim.problem.fields) == 2, reason="A field is missing.")


def test_a_users_check_sees_all_the_fields_from_one_model():
    first = on_a_server(RIGHT | {"total": "77.15"})
    result, _ = read_bill(first, on_a_server(RIGHT), Checked(checks=(SeesAll(),), repair=False))
    assert (result.answered_by, result.reasons) == ("big", {})


@pytest.mark.parametrize(("second", "why"), [(fail, "The fallback failed"), ("", "no clear answer")])
def test_with_nothing_from_the_fallback_the_first_answer_stays_marked(second, why):
    result = ask(model("small", "dog", 0.4), model("big", second), review_below=0.5)
    assert (result.answer, result.answered_by) == ("dog", "small")
    assert "0.4, is below 0.5" in result.reasons["answer"]
    assert why in result.reasons["answer"]
    assert result.trace.is_final == (second == "")


@dataclass(frozen=True)
class Whisper:
    """Stands for an adapter or examples."""

    name, keeps = "whisper", ""

    async def answer(self, inner, problem, session):
        return await inner(problem, session.branch("taught", system="Psst."))


def test_a_lesson_and_its_threshold_are_for_the_first_model_alone():
    lesson = Lesson(Direct(), (Whisper(),), card=Card(model="small", threshold=0.8))
    small, big = model("small", "dog", 0.7), model("big", "cat", 0.6)
    result = ask(small, big, strategy=lesson, box_format="pixels")
    assert (result.answer, result.reasons) == ("cat", {})
    assert ["Psst." in text_of(one.requests[0]) for one in (small, big)] == [True, False]
    assert "below 0.75" in ask(small, big, strategy=lesson, review_below=0.75).reasons["answer"]


@dataclass(frozen=True)
class Peering:
    needs = Needs(abilities=("confidence",))

    async def __call__(self, problem, session):
        assert session.can("confidence")
        return await session.answer(problem, reason=False)


def test_a_fallback_that_lacks_what_the_strategy_needs_answers_plainly():
    assert ask(model("small", ""), ScriptedModel("cat", name="big"), strategy=Peering()).answer == "cat"


def test_the_fallback_has_its_own_image_size():
    small, big = model("small", ""), model("big", "cat")
    ask(small, big, image_size=32, fallback_image_size=48)
    assert [one.requests[0].image_size for one in (small, big)] == [32, 48]


def test_the_same_prompt_is_paid_for_on_each_model_at_its_own_prices():
    def costing(name, text, tokens):
        return model(name, Reply(text=text, usage=Usage(calls=1, input_tokens=tokens, output_tokens=10)))

    cost = ask(costing("small", "", 1000), costing("big", "cat", 3000)).cost
    assert (cost.input_tokens, cost.of_first.input_tokens, cost.fallback.input_tokens) == (4000, 1000, 3000)
    prices = Prices(input=1, output=2, fallback=Prices(input=10, output=20))
    assert cost.money(prices) == pytest.approx((1020 + 30200) / 1e6)
    assert (cost + cost.of_first).money(prices) == pytest.approx((2040 + 30200) / 1e6)
    assert cost.money(Prices(input=1, output=2)) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fallback_base_url": "http://127.0.0.1:1/v1"}, "--fallback-base-url needs --fallback"),
        ({"review_below": 0.5}, "--review-below needs --fallback"),
        ({"fallback": "big"}, "--fallback: Unknown model 'big'"),
        ({"fallback": 3}, "Bad value for --fallback"),
        ({"fallback": "hf/big", "fallback_base_url": "x"}, "--fallback-base-url is for models on a server"),
        ({"fallback": "hf/big", "fallback_price_input": 1}, "both --fallback-price-input and"),
    ],
)
def test_a_mistake_is_named_before_any_call(options, message):
    small = model("small", "dog")
    with pytest.raises(InputError, match=message):
        mindseye.ask(picture(), "What?", model=small, strategy="direct", **options)
    assert not small.requests
