"""What `read` makes of a PDF's own text."""

import string

import PIL.Image
import pytest
from support.pdfs import pdf, text
from support.thinking import call, page

from mindseye.core.image import Image
from mindseye.io import pdf as pdfs
from mindseye.tools.read import users_read_tool

HEADING = text("Ferry ticket office", y=150) + text("Fare due", y=100)
PRINTED = "Ferry ticket office\nFare due 42.80"
FARE = text("42.80", x=250, y=100)
COVER = "q 1 g 240 90 80 30 re f Q\n"


def ticket(content, **options):
    return Image.open(pdf(content, size=(400, 200), **options))


def test_an_honest_page_gives_its_own_text_for_a_part_of_the_cost(read):
    rows = [(f"Crossing number {number} to Île d'Yeu", f"{number}.80") for number in range(20)]
    content = "".join(
        text(a, y=700 - 20 * y) + text(b, x=400, y=700 - 20 * y) for y, (a, b) in enumerate(rows)
    )
    result = call(read, Image.open(pdf(content)))
    assert result.text.splitlines() == [" ".join(row) for row in rows]
    assert {box.score for box in result.regions} == {1} and result.usage.flops < 15e9


@pytest.mark.parametrize(
    "content",
    [
        FARE + text("Fare due 99.10", y=50, state="1 g"),
        FARE + text("Fare due 99.10", y=50, state="0.98 g"),
        FARE + text("99.10", x=250, y=100, state="3 Tr"),
        FARE + text("99.10", y=50, state="0 0 5 5 re W n"),
        FARE + "60 40 200 30 re f\n" + text("black on black", y=50),
        FARE + text("42.80", x=250.3, y=100),
        text("99.10", x=250, y=100) + COVER + FARE,
        text("942.80", x=242.2, y=100) + "q 1 g 235 90 15 30 re f Q\n",
        "/Span << /ActualText (99.10) >> BDC\n" + FARE + "EMC\n",
    ],
    ids=["white", "faint", "unpainted", "clipped", "black", "bold", "covered", "half covered", "replaced"],
)
def test_hidden_text_does_not_win(read, content):
    assert call(read, ticket(HEADING + content)).text == PRINTED


@pytest.mark.parametrize(
    "lies",
    [
        {"4": "9"},
        {"4": "8"},
        dict(zip(string.ascii_lowercase, string.ascii_lowercase[3:] + "abc", strict=True)),
        {each: chr(0xE000 + ord(each)) for each in string.ascii_letters},
        {each: chr(0x3D0 + ord(each)) for each in string.ascii_lowercase},
    ],
)
def test_a_font_that_lies_does_not_win(read, lies):
    assert call(read, ticket((HEADING + FARE).replace("Honest", "Liar"), lies=lies)).text == PRINTED


@pytest.mark.parametrize("layer", ["over", "under"])
def test_a_scan_beside_text_is_read_and_its_false_layer_is_not(read, layer):
    scan, false = "q 400 0 0 125 0 0 cm /Scan Do Q\n", "Fare due 99.10"
    content = scan + text(false, y=60, state="3 Tr") if layer == "over" else text(false, y=60) + scan
    both = ticket(text("Ferry ticket office", y=150) + content, scan=page([("Fare due", "42.80")]).pixels())
    result = call(read, both)
    assert result.text == PRINTED
    assert result.regions[-1].xyxy(400, 200) == pytest.approx((300, 125, 337, 142), abs=6)


def test_a_field_shows_in_a_file_that_lost_its_list_of_fields(read):
    field = "<< /Subtype /Widget /FT /Tx /T (fare) /V (42.80) /DA (/Helv 14 Tf) /Rect [250 94 330 114] >>"
    assert call(read, ticket(HEADING, page="/Annots [7 0 R]", more=[field])).text == PRINTED


def test_a_page_of_text_on_its_side_is_turned(read):
    result = call(
        read, ticket(HEADING + FARE + text("Valid for one return crossing", y=50), page="/Rotate 90")
    )
    [upright] = result.images
    assert result.text.startswith(PRINTED) and (result.turn, upright.page) == (90, 1)
    assert upright.width > upright.height and {box.image for box in result.regions} == {upright.digest}


def test_small_letters_are_not_taken_for_tick_boxes(read):
    rows = (text("Office BILL", x=20 + 0.13 * row, y=20 + 15.1 * row, size=5) for row in range(8))
    assert call(read, ticket("".join(rows))).text.splitlines() == ["Office BILL"] * 8


@pytest.mark.parametrize("shift", [0, 0.2])
def test_a_thin_grey_tick_box_is_found_though_it_falls_between_pixels(read, shift):
    box = f"0.4 G 0.25 w {72 + shift} {148 + shift} 7 7 re S\n"
    assert call(read, ticket(box + text("Single", x=84, y=149, size=8))).text == "☐ Single"


def test_drawn_tick_boxes_are_written_out(read):
    boxes = "72 148 12 12 re 72 118 12 12 re S 74 124 m 78 120 l 86 134 l S\n"
    result = call(read, ticket(boxes + text("Single", x=92, y=150) + text("Return", x=92, y=120)))
    assert result.text == "☐ Single\n☑ Return"


@pytest.mark.parametrize(("state", "sizes"), [("0 Tr", [(1000, 500)] * 2), ("3 Tr", [(1667, 833)])])
def test_a_page_with_text_is_never_rendered_in_full_and_a_scan_only_once(state, sizes, monkeypatch):
    seen, render = [], pdfs.render
    for module in ("pdf", "pdf_text"):
        monkeypatch.setattr(f"mindseye.io.{module}.render", lambda *it: seen.append(it[1]) or render(*it))
    read = users_read_tool("fare", lambda pixels: [("Fare", (0, 0, 60, 30))])
    assert call(read, ticket(text("Fare", y=90, state=state))).text == "Fare"
    assert seen == sizes


def test_a_blank_page_has_no_text(read):
    assert call(read, ticket("/Scan Do", scan=PIL.Image.new("L", (9, 9), 255))).regions == ()


def test_words_that_run_from_the_right_keep_their_order():
    # A PDF holds letters as they lie, from the left. A reader that reads nothing finds no fault in them.
    arabic = dict(zip("abcdef", "يلكرعس", strict=True))
    fare = ticket(text("15.75 abc def", y=100, font="Liar"), lies=arabic)
    assert call(users_read_tool("nothing", lambda image: []), fare).text == "سعر كلي 15.75"
