"""Values are held against the page, repaired from it, or left marked."""

import json
from dataclasses import dataclass

import PIL.Image
import pytest
from support.reading import BILL, filling_in, on_a_server, sheet_of_paper, tools_that_read, with_fields
from support.thinking import question, trace_of

from mindseye import Finding, Image, Reply
from mindseye.strategies import Auto, Checked
from mindseye.testing import ScriptedModel, text_of

PAGE = sheet_of_paper()
MODELS = pytest.mark.parametrize("model", [filling_in, on_a_server])


def cells(fields, model, rows=BILL, spec="auto", image=PAGE):
    trace = trace_of(spec, with_fields(fields, image), model, tools=tools_that_read(rows))
    assert trace.error is None
    return trace.answer.cells


def asked(text, reply, rows=BILL, spec="auto", **more):
    model = ScriptedModel(reply)
    return trace_of(spec, question(PAGE, text=text, **more), model, tools=tools_that_read(rows)), model


@MODELS
def test_right_values_pass_and_have_their_place(model):
    said = {"date": "09/03/2024", "total": "28.80", "invoice_number": "HL-20417"}
    found = cells("date:date,total:money,invoice_number", model(said))
    assert {name: (cell.written, cell.reason) for name, cell in found.items()} == {
        name: (text, None) for name, text in said.items()
    }
    assert found["total"].place.top == pytest.approx(7 / 30) and found["total"].confidence > 0.8


@pytest.mark.parametrize("wrong", ["50.00", "24.00"])
def test_a_label_overrules_only_a_model_that_is_known_to_be_unsure(wrong):
    assert cells("total", filling_in({"total": wrong}))["total"].written == "28.80"
    for model in (filling_in({"total": wrong}, 0.99), on_a_server({"total": wrong})):
        cell = cells("total", model)["total"]
        assert (cell.written, cell.reason) == (wrong, "The page gives 28.80 as the total.")


@MODELS
@pytest.mark.parametrize(
    ("field", "wrong", "right"),
    [
        ("total", "2880", "28.80"),
        ("date:date", "HL-20417", "09/03/2024"),
        ("date:date", "09/03/2021", "09/03/2024"),
        ("shop", "Harbor Lights", "Harbour Lights Trading Ltd"),
        ("invoice_number", "HL-20471", "HL-20417"),
    ],
)
def test_a_wrong_value_is_repaired_from_the_page(model, field, wrong, right):
    name = field.split(":")[0]
    cell = cells(field, model({name: wrong}))[name]
    assert (cell.written, cell.reason, cell.replaced.written) == (right, None, wrong)
    assert cell.replaced.reason


def test_a_date_is_handed_on_as_it_is_printed():
    cell = cells("date:date", on_a_server({"date": "2024-09-03"}))["date"]
    assert (cell.written, cell.replaced) == ("09/03/2024", None)


def test_without_repair_a_wrong_value_stays_and_is_marked():
    cell = cells("total", filling_in({"total": "50.00"}), spec="auto(repair=false)")["total"]
    assert (cell.written, cell.reason) == ("50.00", "The page gives 28.80 as the total.")


@MODELS
def test_a_field_that_is_not_printed_is_not_filled_from_another(model):
    said = {"date": "09/03/2024", "due_date": "09/03/2024", "customer": "Port Ellen", "iban": "GB29 1234"}
    found = cells(",".join(said), model(said))
    assert (found["due_date"].written, found["date"].reason) == (None, None)
    assert all(found[name].reason for name in ("due_date", "customer", "iban"))
    assert cells("due_date:date", model(said))["due_date"].reason


@MODELS
def test_a_blank_page_and_a_photograph_give_no_unmarked_value(model):
    said = {"shop": "shop1", "date": "2020-01-01", "total": "100.00", "buyer": "Ann"}
    blank = Image.open(PIL.Image.new("RGB", (600, 600), "white"))
    assert [cell.written for cell in cells(",".join(said), model(said), [], image=blank).values()] == [
        None
    ] * 4
    photograph = cells(",".join(said), model(said), [], image=sheet_of_paper(size=(500, 500)))
    assert all(cell.reason for cell in photograph.values())


def test_a_field_that_the_model_finds_absent_is_empty_and_unmarked():
    cell = cells("total,tip", on_a_server({"total": "28.80", "tip": None}))["tip"]
    assert (cell.written, cell.reason) == (None, None)


def test_the_two_sides_of_a_range_are_told_apart():
    rows = [*BILL, "Stay: 01/02/2024 - 08/02/2024"]
    found = cells(
        "start_date,end_date", filling_in(dict.fromkeys(["start_date", "end_date"], "01/02/2024")), rows
    )
    assert [cell.written for cell in found.values()] == ["01/02/2024", "08/02/2024"]


def test_every_value_of_a_list_is_checked():
    assert cells("prices:money[]", on_a_server({"prices": ["24.00", "4.80"]}))["prices"].reason is None
    assert "7.77" in cells("prices:money[]", on_a_server({"prices": ["24.00", "7.77"]}))["prices"].reason


def test_an_address_is_found_over_several_lines():
    cell = cells("address", on_a_server({"address": "14 Quay Street, Port Ellen"}))["address"]
    assert (cell.reason, cell.place.top, cell.place.bottom) == (None, 1 / 30, pytest.approx(2.8 / 30))


@pytest.mark.parametrize(
    ("text", "reply", "more"),
    [
        ("How many lines are there?", "11", {}),
        ("What is the sum of the tax and the cash?", "54.80", {}),
        ("Is it paid?", "yes", {}),
        ("What colour is the paper?", "white", {}),
        ("Who paid?", "B", {"choices": ("a man", "a woman")}),
    ],
)
def test_an_answer_that_is_not_meant_to_be_printed_does_not_fail(text, reply, more):
    trace, model = asked(text, reply, **more)
    assert (trace.answer.text, trace.answer.cells["answer"].reason, len(model.requests)) == (reply, None, 1)


def test_a_misread_plate_takes_the_printed_span():
    trace, _ = asked("What is on the number plate?", "KB7 X219", ["KB07 XZ19"], spec="checked(inner=direct)")
    assert trace.answer.text == "KB07 XZ19"
    [check] = [thought for thought in trace.thoughts if thought.kind == "check"]
    assert "not printed" in check.text and "Repaired" in check.text


def test_the_evidence_is_the_place_with_the_right_label():
    rows = ["Deposit | 28.80", *BILL]
    assert cells("total", filling_in({"total": "28.80"}), rows)["total"].place.top == pytest.approx(8 / 30)


def test_the_evidence_for_a_question_is_beside_its_words():
    trace, _ = asked("How much came before tax, as the subtotal?", "24.00")
    assert trace.answer.cells["answer"].place.top == pytest.approx(5 / 30)


def test_looking_gets_dearer_and_stops_when_it_changes_nothing():
    def looks(script, spec="auto"):
        trace, model = asked("Who signed it?", script, spec=spec)
        return trace.answer.cells["answer"], [(len(one.images), one.image_size) for one in model.requests]

    replies = iter(["Zed", "Quux", "Port Ellen"])
    assert looks(lambda request: next(replies))[1] == [(1, 1536), (2, 1536)]
    assert looks("Zed")[1] == [(1, 1536), (2, 1536)] and looks("Zed", "auto(looks=0)")[1] == [(1, 1536)]

    replies = iter(["Zed", "Quux", "Port Ellen"])
    model = ScriptedModel(lambda request: next(replies))
    problem = question(PAGE, text="Who signed it?")
    trace = trace_of("auto", problem, model, tools=tools_that_read(BILL), image_size=512)
    assert [one.image_size for one in model.requests] == [512, 512, 1024]
    assert (trace.answer.text, trace.answer.cells["answer"].reason) == ("Port Ellen", None)


def test_a_crop_that_reads_otherwise_marks_the_value():
    tools = tools_that_read(lambda image: BILL if image == PAGE else ["23.80"], score=0.9)
    trace = trace_of("auto", with_fields("total", PAGE), filling_in({"total": "28.80"}), tools=tools)
    assert "It reads 23.80" in trace.answer.cells["total"].reason


@dataclass(frozen=True)
class AddsUp:
    async def check(self, claim, session):
        if claim.name == "total":
            adds_up = claim.value_of("subtotal") + claim.value_of("tax") == claim.value
            return Finding(passed=adds_up, reason="" if adds_up else "It does not add up.")
        return None


@pytest.mark.parametrize("strategy", [Auto(checks=(AddsUp(),)), Checked(checks=(AddsUp(),))])
@pytest.mark.parametrize(("tax", "reason"), [("4.80", None), ("5.80", "It does not add up.")])
def test_a_users_check_sees_the_other_fields(strategy, tax, reason):
    rows = [row.replace("4.80", tax) for row in BILL]
    model = on_a_server({"subtotal": "24.00", "tax": tax, "total": "28.80"})
    assert cells("subtotal:money,tax:money,total:money", model, rows, strategy)["total"].reason == reason


def test_fields_share_one_prefix_and_each_has_its_own_probability():
    model = filling_in({"date": "09/03/2024", "total": "28.80"})
    trace = trace_of("auto", with_fields("date,total"), model, tools=tools_that_read(BILL))
    assert len({text_of(one).split("Question:")[0] for one in model.requests}) == 1 < len(model.requests)
    assert json.loads(trace.answer.text) == {"date": "09/03/2024", "total": "28.80"}
    assert [thought.kind for thought in trace.thoughts] == ["note", "note", "text", "check", "check"]


def test_no_repair_brings_back_what_an_ablation_withheld():
    trace, _ = asked("What is the total?", Reply(text="50.00"), spec="auto:blank")
    assert trace.answer.text == "50.00"


def test_a_line_that_the_reader_is_sure_of_is_not_read_again():
    tools = tools_that_read(BILL, score=0.99)
    trace = trace_of("auto", with_fields("total"), filling_in({"total": "28.80"}), tools=tools)
    assert trace.answer.cells["total"].findings["reread"].passed
    assert [call.tool for call in trace.calls if hasattr(call, "tool")] == ["read"]
