"""Strategies on a server that gives no log-probabilities, where the checks steer them."""

import PIL.Image
import pytest
from support.reading import BILL, sheet_of_paper, tools_that_read
from support.thinking import middle, plain_tools, question, scene, trace_of

from mindseye import Box, Image, ToolResult, Traits
from mindseye.testing import ScriptedModel, text_of
from mindseye.tools.function import FunctionTool

RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)
STREET = scene(at=(1500, 200, 1540, 240), size=(2000, 1000))
SIGN = "What does the sign say?"


def silent(script):
    """It is asked for its confidence, as any server is, and gives none."""
    return ScriptedModel(script, abilities=["confidence"])


def notes(trace):
    return " ".join(thought.text for thought in trace.thoughts if thought.kind == "note")


def three_signs(printed):
    """The reader finds on each sign what `printed` has for its colour."""
    canvas = PIL.Image.new("RGB", (1000, 1000), "white")
    for index, colour in enumerate([RED, GREEN, BLUE]):
        canvas.paste(colour, (100 + 300 * index, 100, 150 + 300 * index, 150))

    def detect(image: Image, objects: list[str], min_score: float, draw: bool) -> ToolResult:
        """Find."""
        places = [{"left": x, "right": x + 0.05, "score": 1 - x} for x in (0.1, 0.4, 0.7)]
        return ToolResult(regions=[Box(image=image.digest, top=0.1, bottom=0.15, **one) for one in places])

    tools = tools_that_read(lambda image: printed.get(middle(image), []))
    return Image.open(canvas), tools | {"detect": FunctionTool(detect)}


@pytest.mark.parametrize(
    ("asked", "printed", "tried", "kept"),
    [
        (SIGN, {RED: ["BAKERY"]}, [RED], RED),
        (SIGN, {RED: ["HOTEL"], GREEN: ["FLORIST"]}, [RED, GREEN], GREEN),
        (SIGN, {BLUE: ["LIBRARY"]}, [RED, BLUE], BLUE),
        (SIGN, {RED: ["HOTEL"], GREEN: ["EXIT"], BLUE: ["TAXI"]}, [RED, GREEN, BLUE], RED),
        (SIGN, {}, [RED], RED),
        ("What colour is the sign?", {GREEN: ["FLORIST"]}, [RED], RED),
    ],
    ids=["passes", "second passes", "one has no print", "all fail", "none has print", "no check applies"],
)
def test_look_tries_another_close_up_only_where_a_check_can_tell_them_apart(asked, printed, tried, kept):
    said = {RED: "BAKERY", GREEN: "FLORIST", BLUE: "LIBRARY"}
    model = silent(lambda request: said[middle(request.images[-1])])
    image, tools = three_signs(printed)
    trace = trace_of("look", question(image, text=asked), model, tools=tools)
    assert [middle(request.images[-1]) for request in model.requests] == tried
    assert trace.answer.text == said[kept]
    assert "close-up: none" in notes(trace)


def test_with_no_reader_no_answer_is_doubted_for_not_being_printed():
    image, tools = three_signs({})
    del tools["read"]
    for spec in ("look", "adaptive"):
        model = silent("BAKERY")
        trace_of(spec, question(image, text=SIGN), model, tools=tools)
        assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("asked", "choices", "quick", "thinks"),
    [
        ("What is the total?", (), "28.80", False),
        ("What is the total?", (), "99.10", True),
        ("What is the total?", (), "50.00", True),
        ("Which is it?", ("a bill", "a letter"), "A", False),
        ("Which is it?", ("a bill", "a letter"), "Hard to tell.", True),
    ],
    ids=["printed", "not printed", "another field", "a choice", "no choice"],
)
def test_adaptive_thinks_only_about_answers_that_fail_a_check(asked, choices, quick, thinks):
    model = silent(lambda request: "thought" if "step by step" in text_of(request) else quick)
    problem = question(sheet_of_paper(), text=asked, choices=choices)
    trace = trace_of("adaptive(then=think)", problem, model, tools=tools_that_read(BILL))
    assert (trace.answer.text, len(model.requests)) == (("thought", 2) if thinks else (quick, 1))
    assert notes(trace).startswith("Thinking" if thinks else "Answering at once")


def sees_red(request):
    has_red = RED in {colour for _, colour in request.images[-1].pixels().getcolors(2**24)}
    if "Someone asks" in text_of(request):
        return "A" if has_red else "B"
    return "red" if has_red and len(request.images) > 1 else "white"


@pytest.mark.parametrize(
    ("script", "answer", "parts"), [(sees_red, "red", 3), ("B", "B", 2), ("Hm", "Hm", 2)]
)
def test_search_follows_yes_or_no_and_answers_once(script, answer, parts):
    model = silent(script)
    trace = trace_of("search", question(STREET), model, tools={"zoom": plain_tools()["zoom"]}, image_size=256)
    *asked, _ = ("Someone asks" in text_of(request) for request in model.requests)
    assert (trace.answer.text, asked) == (answer, [True] * parts)
    assert "follows its yes or no" in notes(trace)


def test_search_goes_on_to_another_part_when_a_check_fails_and_keeps_to_its_budget():
    canvas = PIL.Image.new("RGB", (1200, 400), RED)
    canvas.paste(GREEN, (600, 0, 1200, 400))
    tools = tools_that_read(lambda image: ["FLORIST"] if image.width < 1200 else [])

    def script(request):
        if "Someone asks" in text_of(request):
            return "A"
        return "FLORIST" if middle(request.images[-1]) == GREEN else "HOTEL"

    problem = question(Image.open(canvas), text=SIGN)
    answers = [trace_of(f"search(budget={n})", problem, silent(script), tools=tools).answer for n in (1, 2)]
    assert [answer.text for answer in answers] == ["HOTEL", "FLORIST"]


@pytest.mark.parametrize(("first", "images"), [("28.80", [1]), ("99.10", [1, 2])])
def test_read_shows_its_close_up_when_the_answer_from_the_text_fails_a_check(first, images):
    model = silent(lambda request: first if len(request.images) == 1 else "28.80")
    problem = question(sheet_of_paper(), text="What is the total?")
    trace = trace_of("read", problem, model, tools=tools_that_read(BILL))
    assert (trace.answer.text, [len(request.images) for request in model.requests]) == ("28.80", images)


@pytest.mark.parametrize(
    ("image", "tools", "shown"),
    [
        (STREET, ("detect", "zoom"), 2),
        (scene(at=(100, 100, 700, 600), size=(2000, 1000)), ("detect", "zoom"), 1),
        (STREET, ("zoom",), 1),
    ],
    ids=["too small to see", "large", "no detector"],
)
def test_auto_asks_once_where_no_check_could_compare_two_answers(image, tools, shown):
    model, kit = silent("red"), {name: plain_tools()[name] for name in tools}
    trace_of("auto", question(image), model, tools=kit, image_size=512)
    assert [len(request.images) for request in model.requests] == [shown]


def test_a_second_look_is_no_larger_than_a_server_uses():
    model = silent(lambda request: f"99.1{len(request.images)}")
    model.traits = Traits(edge=2000)
    problem = question(sheet_of_paper(size=(2480, 3509)), text="What is the total?")
    trace_of("auto", problem, model, tools=tools_that_read(["Thank you for your visit"] * 5))
    assert {request.image_size for request in model.requests} == {1536, 2000}
