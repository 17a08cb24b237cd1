import math
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import PIL.Image
import PIL.ImageChops
import PIL.ImageDraw
import PIL.ImageFont
import pytest
from matplotlib import get_data_path
from support.thinking import call, page, prepared

from mindseye.core.image import Image
from mindseye.documents import NO_TEXT
from mindseye.errors import InputError, ToolError
from mindseye.tools.networks import ppocr, reader, runtime
from mindseye.tools.read import read_tool

BILL = [("Green tea", "4.20"), ("Apple cake", "7.35"), ("Total due", "11.55")]
ROWS = [" ".join(row) for row in BILL]
RUSSIAN = [("Зелёный чай", "4,20"), ("Пирог с яблоками", "7,35"), ("Всего", "11,55")]


def write(canvas, place, text, size=26, fill="black"):
    font = PIL.ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)
    PIL.ImageDraw.Draw(canvas).text(place, text, fill, font)
    return canvas


def printed(rows):
    canvas = PIL.Image.new("RGB", (700, 60 + 45 * len(rows)), "white")
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            write(canvas, (40 + 500 * x, 30 + 45 * y), text)
    return canvas


@pytest.mark.parametrize("degrees", [0, 5])
def test_a_bill_is_read_in_rows_with_no_network(degrees, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    pixels = page(BILL).pixels().rotate(degrees, PIL.Image.Resampling.BICUBIC, fillcolor="white")
    result = call(read_tool(), Image.open(pixels))
    assert result.text.splitlines() == [" ".join(row) for row in BILL]
    assert [box.label for box in result.regions] == [cell for row in BILL for cell in row]
    assert result.regions[-1].left > 0.5 > result.regions[-2].right
    assert 5e9 < result.usage.flops < 5e10


@pytest.mark.parametrize("size", [(1, 1), (640, 480), (5000, 3), (3, 5000)])
def test_an_image_with_no_text_says_so(read, size):
    result = call(read, Image.open(PIL.Image.new("RGB", size, "white")))
    assert (result.text, result.regions) == (NO_TEXT, ())


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_page_is_read_as_the_upright_one(read, turn):
    upright = page([("Station Road Tea Rooms",), *BILL])
    result = call(read, Image.open(upright.pixels().rotate(-turn, expand=True)))
    assert (result.turn, result.images, result.text.splitlines()[1:]) == (turn, (upright,), ROWS)
    assert result.regions[-1].left > 0.5 and result.regions[-1].image == upright.digest


def test_a_page_that_was_taken_for_upright_is_turned_over_once_nothing_reads(read, monkeypatch):
    monkeypatch.setattr("mindseye.tools.networks.reader.BundledReader._turn", lambda *_: 0)
    upright = page([(f"Delivered to the door on day {number}",) for number in range(8)])
    result = call(read, Image.open(upright.pixels().rotate(180)))
    assert (result.turn, result.text.count("Delivered")) == (180, 8)


def test_a_plainly_upright_page_is_not_tested_for_a_turn(read, monkeypatch):
    monkeypatch.setattr("mindseye.tools.networks.ppocr.Networks.upside_down", None)
    assert call(read, page([("Station Road Tea Rooms",), *BILL])).text.splitlines()[1:] == ROWS


def test_readers_share_their_networks_and_a_page_reads_the_same_among_others():
    pages = [printed(BILL), printed([("Platform 9", "12:40"), ("Coach C, seat 31", "")])]
    readers = [reader.load("", "cpu") for _ in pages]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda one, pixels: one.lines(pixels), readers, pages))
    for lines, pixels in zip(together, pages, strict=True):
        alone = readers[0].lines(pixels)
        assert (
            [(line.text, line.score) for line in lines] == [(line.text, line.score) for line in alone] != []
        )
    assert ppocr.compiled.cache_info().misses == 1


def test_no_two_threads_enter_the_bindings_at_once_since_they_can_deadlock(monkeypatch):
    networks, start = ppocr.Networks(), runtime.openvino.InferRequest.start_async
    both, met = threading.Barrier(2, timeout=0.1), []

    def lingering(*arguments, **options):
        with suppress(threading.BrokenBarrierError):
            met.append(both.wait())
        start(*arguments, **options)

    monkeypatch.setattr(runtime.openvino.InferRequest, "start_async", lingering)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(networks.read, [PIL.Image.new("RGB", (96, 48))] * 2))
    assert both.broken and not met


def test_a_word_on_its_side_is_read_and_turns_no_photograph(read):
    result = call(read, Image.open(printed([("HOTEL",)]).rotate(90, expand=True)))
    assert (result.text, result.turn) == ("HOTEL", 0)


@pytest.mark.parametrize("colour", ["#a0a0a0", "#e05050"])
def test_a_watermark_hides_no_line(read, colour):
    bill = printed([("Station Road Tea Rooms",), ("Table by the window",), *BILL, ("Thank you for coming",)])
    mark = write(PIL.Image.new("RGB", bill.size, "white"), (10, 150), "SPECIMEN COPY", 64, colour)
    marked = PIL.ImageChops.darker(bill, mark.rotate(24, fillcolor="white"))
    assert "\n".join(ROWS) in call(read, Image.open(marked)).text


def test_small_print_on_a_large_sheet_is_found_across_a_seam(read):
    sheet = write(
        PIL.Image.new("RGB", (7000, 5000), "white"), (1350, 1450), "Sheet 4 of 9, north elevation", 18
    )
    assert call(read, Image.open(sheet)).text == "Sheet 4 of 9, north elevation"


def test_tick_boxes_are_told_apart(read):
    rows = ["☐ Window seat", "☒ Aisle seat", "Meal ☑ Yes ☐ No"]
    lines = call(read, Image.open(printed([(row,) for row in rows]))).text.splitlines()
    assert lines == [row.replace("☒", "☑") for row in rows]


@pytest.mark.parametrize("foreign", ["Счёт номер 5512", "Phở bò tái chín", "Vịt nướng", "Καλημέρα σας 24"])
def test_a_line_read_in_part_is_left_to_the_picture_with_one_warning(foreign, caplog):
    read, image = read_tool(), Image.open(printed([(foreign,), *BILL]))
    for _ in range(2):
        result = call(read, image)
    assert (result.text.splitlines(), result.unread) == (ROWS, 1)
    assert caplog.text.count("--ocr tesseract") == 1


def test_amounts_go_with_the_labels_that_could_not_be_read(read):
    result = call(read, Image.open(printed(RUSSIAN)))
    assert (result.text, result.unread) == (NO_TEXT, 3)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract with Russian")
@pytest.mark.parametrize("turn", [0, 90])
def test_tesseract_reads_another_script(turn):
    read = prepared(["read"], ocr="tesseract", language="rus")[0]["read"]
    result = call(read, Image.open(printed(RUSSIAN).rotate(-turn, expand=True)))
    assert (result.text.splitlines(), result.turn) == ([" ".join(row) for row in RUSSIAN], turn)


def test_a_users_reader_gets_the_layout_and_its_mistakes_are_named(tmp_path):
    (tmp_path / "mine.py").write_text(
        "def good(image):\n"
        "    return [('9.00', (300, 10, 350, 30)), ('Fee', [5, 10, 50, 30], 0.9)]\n"
        "def bad(image):\n"
        "    return 'Fee 9.00'\n"
    )
    good, bad = (prepared(["read"], ocr=f"{tmp_path}/mine.py:{name}")[0]["read"] for name in ("good", "bad"))
    assert call(good, page(BILL)).text == "Fee 9.00"
    assert good.settings != bad.settings != read_tool().settings
    with pytest.raises(ToolError, match="must return a list"):
        call(bad, page(BILL))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ocr": "teseract"}, "Unknown reader"),
        ({"language": "rus"}, "--ocr tesseract"),
        ({"ocr": "tesseract", "language": "ru"}, "apt install"),
    ],
)
def test_a_reader_that_cannot_be_had_stops_even_a_run_that_could_do_without(options, message):
    with pytest.raises(InputError, match=message):
        prepared(["auto"], **options)


FIRST_READING = """
import asyncio, sys, PIL.Image
from mindseye.core.image import Image
from mindseye.tools.read import read_tool
import mindseye.api

assert "openvino" not in sys.modules
# A socket is refused here, and so never opened, even if the code under test is wrong.
def watch(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "os.fork", "subprocess.Popen"):
        print(event)
        raise OSError(event)
sys.addaudithook(watch)
print(asyncio.run(read_tool()(Image.open(sys.argv[1]), {})).text)
assert not {"torch", "openvino_telemetry", "openvino.tools.ovc"} & set(sys.modules)
"""


def test_a_first_reading_needs_no_torch_or_bfloat16_and_writes_and_sends_nothing(tmp_path):
    printed(BILL).save(tmp_path / "bill.png")
    (home := tmp_path / "home").mkdir()
    # None of the variables by which OpenVINO knows a CI job, or a user who has opted out.
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    older_cpu = {"OV_CPU_MAX_ISA": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    bare = kept | older_cpu | {"HOME": str(home), "TMPDIR": str(home)}
    command = [sys.executable, "-c", FIRST_READING, tmp_path / "bill.png"]
    done = subprocess.run(command, env=bare, cwd=home, check=True, capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr, list(home.iterdir())) == (ROWS, "", [])


@pytest.mark.parametrize(
    ("step", "shape"), [("find", (1, 3, 320, 320)), ("read", (1, 3, 48, 320)), ("flip", (1, 3, 48, 192))]
)
def test_the_flops_charged_are_those_of_the_networks_graphs(step, shape):
    network = runtime.openvino.Core().read_model(ppocr.files()[step])
    network.reshape(list(shape))
    flops = 0
    for node in network.get_ops():
        if "Convolution" in (kind := node.get_type_name()) or kind == "MatMul":
            ends = (end.get_partial_shape() for end in (*node.input_values(), node.output(0)))
            rows, weights, output = ([max(1, edge) for edge in end.get_min_shape()] for end in ends)
            each = output[-1] if kind == "MatMul" else math.prod(weights[2 if "Group" in kind else 1 :])
            flops += 2 * each * math.prod(output if kind.endswith("Convolution") else rows)
    assert flops / math.prod(shape[2:]) == pytest.approx(ppocr.FLOPS_PER_PIXEL[step], rel=0.01)
