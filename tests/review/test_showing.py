"""Pages, marks and words; typed values; and who is answered."""

import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import PIL.Image
import pytest
from support.cli import mindseye
from support.pdfs import pdf, text
from support.reading import reading_of
from support.reviewing import PRINTED, answer, cells_of, check, desk_for, draw_bills, row_of, served
from support.sheets import column, edit, paint, predict

from mindseye import Image, ToolResult
from mindseye.core.field_reading import read_fields
from mindseye.datasets.forms import Forms
from mindseye.documents import turned
from mindseye.errors import InputError
from mindseye.integrations.review.cells import typed
from mindseye.integrations.review.pictures import as_jpeg
from mindseye.testing import ScriptedModel


def words_of(page):
    return {word["text"]: word["corners"] for line in page["lines"] for word in line}


def holds(outer, inner):
    left, top, right, bottom = inner
    return outer[0] < (left + right) / 2 < outer[2] and outer[1] < (top + bottom) / 2 < outer[3]


def test_each_value_has_its_own_mark_and_reason_and_the_words_come_from_the_evidence_folder():
    draw_bills([0], (300, 400))
    answer()
    Path("bills.csv").rename("renamed.csv")
    desk = desk_for("renamed.csv")
    row = row_of(desk, "0.png")
    assert [(cell["type"], cell["reason"]) for cell in row["cells"]] == [
        ("text", None), ("date", None), ("money", "It stands beside 'Cash'.")
    ]  # fmt: skip
    page = desk.pages(row["id"]).describe(0, 0)
    words, marks = words_of(page), {mark["name"]: mark["corners"] for mark in page["marks"]}
    assert list(words) == " ".join(PRINTED).replace("|", "").split()
    assert holds(marks["total"], words["50.00"]) and holds(marks["shop"], words["Ltd"])
    assert words["Harbour"][2] < words["Lights"][0]


def test_a_pdf_opens_at_the_value_and_gives_its_own_words_where_nothing_was_read():
    Path("photos").mkdir()
    Path("photos/a.pdf").write_bytes(pdf(text("Terms"), text("The code is KX-204 today"), size=(300, 800)))
    predict(lambda request: "KX-204", question="What is the order number?", image_size=64)
    desk = desk_for("answers.csv")
    row = row_of(desk, "a.pdf")
    assert (row["pages"], row["page"], row["question"]) == (2, 1, "What is the order number?")
    for turn in (0, 90):
        page = desk.pages(row["id"]).describe(1, turn)
        assert holds(page["marks"][0]["corners"], words_of(page)["KX-204"])
        assert not holds(page["marks"][0]["corners"], words_of(page)["The"])


def test_a_page_that_was_read_on_its_side_is_shown_upright():
    def read(image: Image) -> ToolResult:
        """Read."""
        upright = turned(image, 90)
        return reading_of(upright, PRINTED).model_copy(update={"turn": 90, "images": (upright,)})

    Path("photos").mkdir()
    canvas = PIL.Image.new("RGB", (400, 300), "white")
    canvas.paste("black", (360, 0, 400, 40))
    canvas.save("photos/a.png")
    predict(lambda request: "50.00", question="What is the total amount?", strategy="read", tools=[read])
    desk = desk_for("answers.csv")
    pages = desk.pages(row_of(desk, "a.png")["id"])
    page = pages.describe(0, 0)
    assert holds(page["marks"][0]["corners"], words_of(page)["50.00"])
    shown = PIL.Image.open(io.BytesIO(as_jpeg(pages.image(0), page["turn"], whole=False)))
    assert shown.size == (300, 400) and max(shown.getpixel((10, 10))) < 50


def test_an_item_with_several_images_opens_at_the_one_that_holds_the_value():
    draw_bills([0, 1])
    item = {"id": "pair", "question": "Read it.", "images": ["bills/1.png", "bills/0.png"]}
    Path("items.jsonl").write_text(json.dumps(item))
    answer(paths="items.jsonl")
    desk = desk_for()
    row = row_of(desk, "pair")
    assert (row["pages"], row["page"], row["question"]) == (2, 1, "Read it.")
    assert desk.pages(row["id"]).describe(0, 0) | {"digest": ""} == {
        "digest": "", "turn": 0, "number": None, "isLarge": False, "marks": [], "lines": []
    }  # fmt: skip
    check(desk, row, total="1")
    assert [(row["id"], row["total"]) for row in answer(paths="items.jsonl")] == [("pair", "1.00")]


def test_the_model_that_answered_is_shown_and_its_column_stays():
    paint("photos/a.png", "green")
    predict(fallback=ScriptedModel(lambda request: "lime", name="large"), review_below=0.5)
    desk = desk_for("answers.csv")
    assert "large" in row_of(desk, "a.png")["answeredBy"]
    check(desk, "a.png")
    assert "large" in column("answered_by")[0]


def test_a_row_whose_file_is_gone_or_broken_says_so():
    draw_bills([0])
    Path("bills/1.png").write_text("no picture")
    answer()
    Path("bills/0.png").unlink()
    desk = desk_for()
    gone, broken = row_of(desk, "0.png"), row_of(desk, "1.png")
    assert gone["notes"] == ["There is no file bills/0.png."] and gone["pages"] == 1
    assert (broken["kind"], broken["pages"], len(broken["notes"])) == ("doubtful", 0, 1)
    with pytest.raises(InputError, match="gives no label"):
        check(desk, broken)


@pytest.mark.parametrize(
    ("field", "text", "value", "fault"),
    [
        ("a:money", "1.234,5 €", "1234.50", None),
        ("a:money", "12x", "12x", "'12x' is no amount. Write it like 1234.50."),
        ("a:date", "3 May 24", "2024-05-03", None),
        ("a:date", "3/5/2024", "3/5/2024", "It may be 2024-05-03 or 2024-03-05. Choose one."),
        ("a:integer", "1.5", "1.5", "'1.5' is no whole number. Write it like 12."),
        ("a:boolean", "Y", "true", None),
        ("a:bill|credit", "c", "credit", None),
        ("a:bill|bond", "b", "b", "It is none of bill, bond."),
        ("a:date[]", '["25 Dec 2024"]', '["2024-12-25"]', None),
        ("a:list", "x, y", "x, y", 'It is no list. Write it like ["…"].'),
        ("a", "  ", None, None),
        ("a", "a\0b\ud800", "a\\u0000b\\ud800", None),
        ("a", "x" * 32_001, None, "A value may have up to 32,000 characters."),
    ],
    ids=lambda one: ascii(one)[:12],
)
def test_what_is_typed_is_held_against_its_type(field, text, value, fault):
    specs = read_fields(field)
    said = typed(text, specs[0], Forms(specs, [], None))
    assert (said.value, said.fault) == (value, fault)


def test_a_value_that_misses_its_type_cannot_be_accepted_as_it_stands():
    paint("photos/a.png", "red")
    predict(lambda request: '{"total": "lots"}', question=None, fields="total:money")
    desk = desk_for("answers.csv")
    assert "no amount" in check(desk, "a.png")["faults"]["total"]["fault"]
    assert desk.state()["checked"] == 0


def test_only_the_page_itself_is_answered_and_only_with_pictures_that_the_sheet_names():
    draw_bills([0, 1])
    answer()
    Path("secret.txt").write_text("private words")
    paint("secret.png", "red")
    edit(1, "bills.csv", file="secret.txt", evidence="bills-evidence/../secret.png")
    with served() as url, httpx2.Client(base_url=url) as client:
        prefix = re.search(r'PREFIX = "(.*)"', client.get("/").text)[1]
        own, secret = (f"{prefix}/rows/{row['id']}" for row in client.get(f"{prefix}/rows").json())
        picture = client.get(f"{own}/pages/0/x.jpg")
        assert picture.headers["cross-origin-resource-policy"] == "same-origin"
        assert PIL.Image.open(io.BytesIO(picture.content)).size == (30, 40)
        others = [f"{secret}/pages/0/x.jpg", f"{own}/pages/-1/x.jpg", "/secret.png", "/bills.csv"]
        for path in [*others, f"{prefix}/rows/..%2Fsecret.png/pages/0/x.jpg", "/another/state"]:
            assert (reply := client.get(path)).status_code in (400, 404) and "private" not in reply.text
        for headers in ({"origin": "https://example.com"}, {"origin": "null"}, {"host": "example.com"}):
            assert client.get("/", headers=headers).status_code == 403
            assert client.post(f"{own}/skip", headers=headers).status_code == 403
        assert client.get(f"{prefix}/state").json()["skipped"] == 0


def test_the_command_names_what_is_wrong_before_it_listens():
    draw_bills([0])
    answer()
    Path("other.csv").write_text("name,age\nAda,36\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in [
            (["none.csv"], "There is no file none.csv"),
            (["other.csv"], "no sheet of `predict`"),
            (["bills"], "no sheet of `predict`"),
            (["bills.csv", "--port", taken.getsockname()[1]], "Give another --port"),
        ]:
            done = mindseye("review", *arguments)
            assert done.code == 2 and words in done.err


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
def test_the_command_loads_no_model_and_ends_cleanly_with_the_sheet_written():
    draw_bills([0])
    answer()
    program = (
        "import sys; from mindseye.sheet import reviewing; from mindseye.cli.main import main\n"
        "sys.modules.update(torch=None, transformers=None, onnxruntime=None)\n"
        "reviewing._QUICK_BYTES['csv'], reviewing._LOOK_SECONDS = 0, 600\n"
        "main()"
    )
    command = [sys.executable, "-c", program, "review", "bills.csv", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            url += re.search(r'PREFIX = "(.*)"', httpx2.get(url, timeout=60).text)[1]
            [row] = httpx2.get(f"{url}/rows").json()
            httpx2.post(
                f"{url}/rows/{row['id']}/check", json={"seen": row["values"], "texts": {"total": "1"}}
            )
            assert cells_of(0)["total"] == "50.00"
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert cells_of(0)["total"] == "1.00"
