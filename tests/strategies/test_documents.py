"""Strategies on documents of many pages."""

import io
import subprocess
import sys

import matplotlib.backends.backend_pdf
import matplotlib.figure
import pytest
from support.reading import (
    BILL,
    filling_in,
    on_a_server,
    reading_of,
    sheet_of_paper,
    tools_that_read,
    with_fields,
)
from support.thinking import question, trace_of

from mindseye import Image, Reply, ToolResult
from mindseye.core.model import Traits
from mindseye.documents import own_text, pages_of, turned
from mindseye.testing import ScriptedModel, text_of
from mindseye.tools.function import FunctionTool

FILLER = "The harbour was calm, and nothing of note happened on this day of the season."


@pytest.fixture(scope="module")
def book():
    special = {23: "The lighthouse keeper is Morag Bell.", 30: "Total | 28.80"}
    with matplotlib.backends.backend_pdf.PdfPages(file := io.BytesIO()) as pdf:
        for number in range(1, 31):
            figure = matplotlib.figure.Figure(figsize=(8, 3))
            figure.text(0.05, 0.5, special.get(number, FILLER))
            pdf.savefig(figure)
    return pages_of(file.getvalue())


def reading_own(seen):
    def rows(image):
        seen.append(image.page)
        return own_text(image).splitlines()

    return tools_that_read(rows)


@pytest.mark.parametrize("spec", ["auto", "read"])
@pytest.mark.parametrize(
    ("text", "page"), [("Who is the lighthouse keeper?", 23), ("What is written on page 17?", 17)]
)
def test_only_the_best_pages_are_read_and_the_best_is_shown(book, spec, text, page):
    model, seen = ScriptedModel("Morag Bell"), []
    trace = trace_of(spec, question(*book, text=text), model, tools=reading_own(seen))
    assert [image.page for image in model.requests[0].images if image.page] == [page]
    assert page in seen and len(seen) <= 6
    assert page in {number for thought in trace.thoughts for number in thought.pages}


def test_a_field_is_placed_on_its_own_page(book):
    problem = with_fields("total", *book)
    trace = trace_of("auto", problem, filling_in({"total": "28.80"}), tools=reading_own([]))
    assert problem.image_of(trace.answer.cells["total"].place).page == 30


@pytest.mark.parametrize("spec", ["direct", "checked(inner=direct)"])
def test_direct_sees_the_pages_that_fit_and_says_when_some_do_not(book, spec):
    model = ScriptedModel("yes")
    model.traits = Traits(pages=4)
    for size, shown in [(None, 4), (1024, 16), (512, 30)]:
        trace = trace_of(
            spec, question(*book, text="Is it calm?"), model, tools=reading_own([]), image_size=size
        )
        assert model.requests[-1].images == book[:shown]
        assert any("Only the first" in thought.text for thought in trace.thoughts) == (shown < 30)


def test_a_short_text_goes_whole_and_a_long_one_suits_the_model():
    rows = [*BILL, *[FILLER] * 60, "Signed by Morag Bell"]
    for characters, is_whole in [(24_000, True), (1500, False)]:
        model = ScriptedModel("Morag Bell")
        model.traits = Traits(characters=characters)
        trace_of("auto", question(sheet_of_paper(), text="Who signed?"), model, tools=tools_that_read(rows))
        prompt = text_of(model.requests[0])
        assert "Morag Bell" in prompt and (prompt.count(FILLER) == 60) == is_whole


def test_the_model_sees_a_turned_page_upright_and_places_map_back():
    lying = sheet_of_paper(size=(1600, 1200))
    upright = turned(lying, 90)

    def read(image: Image) -> ToolResult:
        """Read."""
        return reading_of(upright, BILL).model_copy(update={"turn": 90, "images": (upright,)})

    model = filling_in({"total": "28.80", "colour": "red"})
    tools = tools_that_read([]) | {"read": FunctionTool(read)}
    place = (
        trace_of("auto", with_fields("total,colour", lying), model, tools=tools).answer.cells["total"].place
    )
    assert model.requests[0].images == (upright,)
    assert (place.image, place.right) == (lying.digest, pytest.approx(1 - 7 / 30))


SAID = {"total": "28.80", "date": "09/03/2024", "colour": "red", "driver": "Port Ellen"}


def pictures_shown(fields, rows, spec="auto(looks=0)", model=None, tools=None):
    model = model or filling_in(SAID)
    model.traits = Traits(characters=1500)
    trace_of(spec, with_fields(fields), model, tools=tools or tools_that_read(rows))
    return [len(request.images) for request in model.requests]


def test_a_local_model_gets_no_picture_for_a_value_that_stands_by_its_label():
    assert pictures_shown("total,date", BILL) == [0, 0]
    assert pictures_shown("total,colour,driver", [*BILL, *[FILLER] * 60]) == [0, 1, 1]


def test_the_picture_stays_where_the_text_may_not_settle_it():
    def read_in_part(image: Image) -> ToolResult:
        """Read."""
        return reading_of(image, BILL).model_copy(update={"unread": 5})

    assert pictures_shown("total,colour", BILL) == [1, 1]
    assert pictures_shown(
        "total", BILL, tools=tools_that_read([]) | {"read": FunctionTool(read_in_part)}
    ) == [1]
    assert pictures_shown("total", BILL, "auto(looks=0):blank") == [1]
    assert pictures_shown("total", BILL, model=on_a_server(SAID)) == [1]


@pytest.mark.parametrize(("rivals", "is_brief"), [(0, True), (20, False)])
def test_fields_share_a_brief_text_unless_it_lacks_a_labelled_value(rivals, is_brief):
    model = filling_in(SAID | {"shop": "Harbour Lights Trading Ltd"})
    pictures_shown(
        "total,shop", [*BILL, *["Total savings on all totals | 1.00"] * rivals, *[FILLER] * 7], model=model
    )
    [text] = {text_of(request).partition("Question:")[0] for request in model.requests}
    assert "28.80" in text and "Harbour Lights" in text and (text.count(FILLER) < 7) == is_brief


def test_a_doubtful_answer_from_the_text_alone_gets_a_look_at_the_page():
    assert pictures_shown("total", BILL, "auto(looks=1)", filling_in(SAID, confidence=0.05)) == [0, 2]


@pytest.mark.parametrize(("score", "sizes"), [(1, [512, 512]), (0.9, [512, 512, 1024])])
def test_a_value_in_a_pdfs_own_text_gets_no_sharper_look(book, score, sizes):
    said = iter(["Port Ellen", "Quay Street", "Port Ellen"])
    model = ScriptedModel(
        lambda _: Reply(text="", closing_text=next(said), confidence=0.01), abilities=["steer"]
    )
    trace_of(
        "auto", with_fields("driver", book[0]), model, tools=tools_that_read(BILL, score), image_size=512
    )
    assert [request.image_size for request in model.requests] == sizes


def test_auto_imports_no_torch_until_it_needs_the_detector():
    code = (
        "import sys, mindseye; from mindseye.testing import ScriptedModel; "
        "assert mindseye.ask([], 'Sum?', model=ScriptedModel('4')).answer == '4'; "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
