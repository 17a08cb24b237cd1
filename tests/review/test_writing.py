"""What the page decides reaches the sheet, and stays there whoever else writes it."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font
from support.reviewing import answer, cells_of, check, desk_for, draw_bills, row_of
from support.sheets import colour_of, column, edit, paint, predict, read, write

import mindseye
from mindseye import datasets
from mindseye.core.options import DataOptions
from mindseye.errors import InputError
from mindseye.integrations.review.desk import Desk
from mindseye.sheet import reviewing, saving
from mindseye.sheet.reviewing import OpenSheet
from mindseye.testing import ScriptedModel


@pytest.fixture
def desk():
    draw_bills(range(3))
    answer()
    return desk_for()


def labels(name="bills.csv"):
    return {one.id: json.loads(one.answer) for one in datasets.load(Path(name)).examples}


@pytest.mark.parametrize("name", ["bills.csv", "bills.xlsx", "bills.jsonl", "bills.parquet"])
def test_changes_are_in_the_sheet_at_once_and_are_labels_that_predict_keeps(name):
    draw_bills(range(3))
    answer(name)
    desk = desk_for(name)
    check(desk, "0.png", total="EUR 1,028.8", day="")
    check(desk, "1.png", shop="=1+1")
    assert [cells_of(number, name)["checked"].lower() for number in range(3)] == ["true", "true", "false"]
    assert cells_of(0, name)["reason"] is None
    wanted = {
        "bills/0.png": {"shop": "Harbour Lights Ltd", "day": None, "total": "1028.80"},
        "bills/1.png": {"shop": "=1+1", "day": "2024-03-25", "total": "28.80"},
    }
    assert labels(name) == wanted
    assert [row["shop"] for row in answer(name, shop="Other")] == ["Harbour Lights Ltd", "=1+1", "Other"]
    assert labels(name) == wanted
    if name.endswith("csv"):
        assert column("shop", name)[1] == "'=1+1"
    if name.endswith("xlsx"):
        assert openpyxl.load_workbook(name).active["B3"].data_type == "s"


def test_a_workbook_keeps_a_persons_columns_formats_and_sums():
    draw_bills(range(2))
    answer("bills.xlsx")
    book = openpyxl.load_workbook("bills.xlsx")
    sheet = book.active
    sheet["R1"], sheet["R2"], sheet["A4"], sheet["D4"] = "double", "=D2*2", "Sum", "=SUM(D2:D3)"
    sheet["B2"].font = Font(italic=True)
    book.create_sheet("notes")["A1"] = "mine"
    book.save("bills.xlsx")
    assert sheet["D2"].fill.fgColor.rgb == saving.TINT

    desk = desk_for("bills.xlsx")
    assert desk.state()["rows"] == 2
    check(desk, "0.png", total="28.8")
    book = openpyxl.load_workbook("bills.xlsx")
    sheet = book["answers"]
    assert [sheet[at].value for at in ("D2", "R2", "D4")] == [28.8, "=D2*2", "=SUM(D2:D3)"]
    assert sheet["B2"].font.italic and book["notes"]["A1"].value == "mine"
    assert sheet["D2"].fill.fgColor.rgb != saving.TINT


@pytest.mark.parametrize("name", ["bills.csv", "bills.jsonl"])
def test_undo_puts_the_row_back_as_it_was_also_in_a_later_process(name):
    draw_bills(range(2))
    answer(name)
    before, desk = cells_of(0, name), desk_for(name)
    first = check(desk, "0.png", total="1")["number"]
    second = check(desk, "0.png", shop="")["number"]
    desk = desk_for(name)
    desk.undo(second)
    assert (cells_of(0, name)["shop"], cells_of(0, name)["total"]) == ("Harbour Lights Ltd", "1.00")
    desk.undo(first)
    assert cells_of(0, name) | {"mindseye": ""} == before | {"mindseye": ""}
    assert desk.undo(first)["id"] is None
    assert answer(name, shop="Other")[0]["shop"] == "Other"
    assert row_of(desk_for(name), "0.png")["values"]["shop"] == "Other"


@pytest.mark.parametrize("restorer", ["review", "predict"])
def test_a_spreadsheet_that_saves_its_older_copy_loses_nothing(desk, restorer):
    older = read("bills.csv")
    check(desk, "0.png", total="28.80")
    check(desk, "1.png")
    older[0]["shop"] = "Harbour"
    write("bills.csv", [row | {"note": "seen"} for row in reversed(older)])
    desk._open.sync() if restorer == "review" else answer()
    assert labels()["bills/0.png"] == {"shop": "Harbour", "day": "2024-03-25", "total": "28.80"}
    assert list(labels()) == ["bills/1.png", "bills/0.png"]
    assert column("note", "bills.csv") == ["seen"] * 3


def test_a_later_edit_in_a_spreadsheet_stands_and_a_deleted_row_starts_afresh(desk):
    check(desk, "0.png", total="1")
    check(desk, "1.png", total="2")
    edit(0, "bills.csv", total="3.00")
    write("bills.csv", read("bills.csv")[::2])
    answer()
    desk._open.sync()
    assert (row_of(desk, "0.png")["kind"], cells_of(0)["total"]) == ("corrected", "3.00")
    assert (row_of(desk, "1.png")["kind"], cells_of(1)["total"]) == ("drawn", "28.80")


def test_rows_that_an_older_copy_never_had_come_back_with_their_labels_but_a_new_sheet_has_none(desk):
    older = read("bills.csv")
    draw_bills([3, 4])
    answer()
    desk._open.sync()
    check(desk, "4.png", total="4")
    write("bills.csv", older)
    assert [(row["total"], row["checked"]) for row in answer()[3:]] == [("28.80", False), ("4.00", True)]
    Path("bills.csv").unlink()
    assert not any(row["checked"] for row in [*answer(), *answer()])


def test_a_cell_that_was_corrected_in_two_ways_is_shown_until_it_is_settled(desk, caplog):
    older = read("bills.csv")
    check(desk, "1.png", total="1", shop="Mine")
    older[1]["total"] = "2.00"
    write("bills.csv", older)
    answer()
    assert "corrected in two ways: 1" in caplog.text
    desk = desk_for()
    row = desk.row(desk.state()["next"][0])
    assert (row["kind"], row["values"]["shop"], row["values"]["total"]) == ("conflict", "Mine", "2.00")
    assert [cell["conflict"] for cell in row["cells"]] == [None, None, {"value": "1.00"}]
    check(desk, row)
    assert row_of(desk_for(), "1.png")["kind"] == "corrected" and cells_of(1)["total"] == "2.00"


def test_two_tabs_on_one_row_are_merged_by_cell(desk):
    shown = row_of(desk, "0.png")
    check(desk, shown, total="1")
    assert check(desk, shown, shop="Mine")["row"]["values"] == {
        "shop": "Mine",
        "day": "2024-03-25",
        "total": "1.00",
    }
    assert check(desk, shown, total="2")["row"]["kind"] == "conflict"


def test_what_a_person_saw_and_accepted_outlasts_a_predict_in_between(desk):
    shown = row_of(desk, "1.png")
    draw_bills([3])
    answer(shop="Other")
    assert check(desk, shown)["state"]["rows"] == 4
    assert column("shop", "bills.csv") == ["Other", "Harbour Lights Ltd", "Other", "Other"]


@pytest.mark.parametrize("writer", ["review", "predict"])
def test_a_save_in_the_middle_of_a_write_is_not_overwritten(desk, monkeypatch, writer):
    def interrupted(*arguments):
        monkeypatch.setattr(saving, "_save_csv", save_csv)
        edit(2, "bills.csv", shop="From the spreadsheet")
        save_csv(*arguments)

    save_csv = saving._save_csv
    monkeypatch.setattr(saving, "_save_csv", interrupted)
    if writer == "review":
        check(desk, "0.png", shop="Mine")
        desk._open.sync()
    else:
        answer(shop="Mine")
    assert (cells_of(0)["shop"], cells_of(2)["shop"]) == ("Mine", "From the spreadsheet")


def test_a_large_sheet_is_written_behind_the_change_and_a_kill_loses_nothing(desk, monkeypatch):
    monkeypatch.setitem(reviewing._QUICK_BYTES, "csv", 0)
    assert not check(desk, "0.png", total="1")["state"]["isWritten"]
    assert cells_of(0)["total"] == "50.00"
    with Path("bills-evidence/.run/decided-bills.csv.jsonl").open("a") as log:
        log.write('\n{"number": 12, "ro')
    sheet = OpenSheet(Path("bills.csv"))
    with sheet.kept_in_step():
        check(Desk(sheet), "1.png", total="2")
    assert column("total", "bills.csv") == ["1.00", "2.00", "28.80"]
    assert len(desk_for()._open.decisions.standing) == 2


@pytest.mark.parametrize("damage", ["", "file,shop\n", None])
def test_a_sheet_that_is_damaged_or_gone_is_left_alone_until_it_is_back(desk, damage):
    whole = Path("bills.csv").read_bytes()
    Path("bills.csv").unlink() if damage is None else Path("bills.csv").write_text(damage)
    assert "bills.csv" in check(desk, "0.png", total="1")["state"]["fault"]
    assert (Path("bills.csv").read_text() if Path("bills.csv").exists() else None) == damage
    Path("bills.csv").write_bytes(whole)
    desk._open.sync()
    assert desk.state()["fault"] is None and cells_of(0)["total"] == "1.00"


def test_a_row_whose_file_was_replaced_is_a_label_again_once_it_is_accepted(desk):
    check(desk, "1.png")
    shutil.copy("bills/2.png", "bills/1.png")
    assert "has changed" in row_of(desk, "1.png")["notes"][0]
    answer()
    check(desk, "2.png")
    assert row_of(desk, "1.png")["kind"] == "doubtful" and cells_of(1)["reason"]
    check(desk, "1.png")
    answer()
    assert cells_of(1)["reason"] is None and "bills/1.png" in labels()


def test_a_released_sheet_is_reviewed_and_then_goes_on_with_its_question():
    shutil.copytree(Path(__file__).parents[1] / "sheet" / "released", ".", dirs_exist_ok=True)
    desk = desk_for("answers.csv")
    row = row_of(desk, "b.tiff, page 2")
    assert row["pages"] == 1 and desk.pages(row["id"]).describe(0, 0)["number"] == 2
    check(desk, row, answer="navy")
    given = datasets.load(Path("answers.csv"), DataOptions(question="Which colour?")).examples
    assert [(one.id, one.answer) for one in given] == [("photos/b.tiff#page=2", "navy")]
    rows = predict(lambda request: "pink")[0].rows
    assert [row["answer"] for row in rows if row["checked"]] == ["navy"]
    assert {row["answer"] for row in rows if not row["checked"]} == {"pink"}


def test_a_sheet_without_its_evidence_folder_keeps_its_question(desk):
    shutil.rmtree("bills-evidence")
    sheet = OpenSheet(Path("bills.csv"))
    with sheet.kept_in_step():
        check(Desk(sheet), "0.png", shop="Mine")
    assert answer()[0]["shop"] == "Mine"


def test_not_there_for_one_question_is_kept_and_is_a_label():
    paint("photos/a.png", "red")
    paint("photos/b.png", "green")
    predict()
    desk = desk_for("answers.csv")
    check(desk, "a.png", answer="")
    check(desk, "b.png")
    assert [row["answer"] for row in predict()[0].rows] == [None, "green"]
    replies = {"red": "That is not stated.", "green": "green"}
    model = ScriptedModel(lambda request: replies[colour_of(request).text])
    run = mindseye.evaluate("answers.csv", model=model, strategies="direct", out="run")
    assert [(row["answer"], row["correct"]) for row in run.rows()] == [
        ("Not answerable", True),
        ("green", True),
    ]


def test_one_sheet_is_served_once(desk):
    with desk._open.kept_in_step(), pytest.raises(InputError, match="being reviewed already"):
        OpenSheet(Path("bills.csv")).kept_in_step().__enter__()
