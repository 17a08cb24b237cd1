"""A running `predict` writes the rows that it has."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

import openpyxl
import pytest
from support.sheets import COLOURS, column, edit, paint, predict

from mindseye.errors import InputError
from mindseye.io import files
from mindseye.io.tables import read_rows
from mindseye.sheet import merging


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(merging, "_LEAST_PAUSE", 0.01)
    monkeypatch.setattr(merging, "_WRITING_SHARE", 1)
    monkeypatch.setattr(files, "_SETTLING_SECONDS", 0)
    paint("photos/a.png", "red")
    paint("photos/b.png", "green")


@dataclass(frozen=True)
class GreenWaits:
    """Until the sheet has the answer for red."""

    sheet: str = "answers.csv"

    async def __call__(self, problem, session):
        colour = COLOURS[problem.images[0].pixels().getpixel((0, 0))]
        if colour == "green":
            async with asyncio.timeout(60):
                while not (Path(self.sheet).exists() and self.rows()[0]["answer"] == "red"):
                    await asyncio.sleep(0.01)
            self.meanwhile()
        return await session.answer(problem, reason=False)

    def rows(self):
        return [row.values for row in read_rows(Path(self.sheet))]

    def meanwhile(self):
        assert [(row["file"], row["status"]) for row in self.rows()] == [("photos/a.png", "ok")]


def test_the_first_row_is_there_before_the_second_is_answered_and_columns_still_fit_the_last():
    Path("photos/b.png").rename("photos/b, which has a much longer name.png")
    made, _ = predict(strategy=GreenWaits("answers.xlsx"), out="answers.xlsx")
    assert [row["answer"] for row in made.rows] == ["red", "green"]
    assert openpyxl.load_workbook("answers.xlsx").active.column_dimensions["A"].width > 40


def test_a_sheet_that_is_locked_for_a_while_does_not_stop_the_run(monkeypatch, caplog):
    def locked_once(*arguments):
        monkeypatch.setattr(merging, "save", save)
        raise InputError("Cannot write answers.csv.")

    save = merging.save
    monkeypatch.setattr(merging, "save", locked_once)
    predict(strategy=GreenWaits())
    assert column("answer") == ["red", "green"] and not caplog.text


def test_rows_that_wait_keep_what_they_had_and_a_correction_in_between_stays(caplog):
    class Corrects(GreenWaits):
        def meanwhile(self):
            assert column("answer") == ["red", "old", "old"] and "taken out" not in caplog.text
            edit(0, answer="crimson")

    paint("photos/c.png", "blue")
    predict(lambda request: "old", strategy="cot")
    before = Path("answers.csv").read_bytes()
    Path("photos/c.png").unlink()
    predict(strategy=Corrects())
    assert column("answer") == ["crimson", "green"] and caplog.text.count("taken out") == 1
    assert Path("answers-evidence/.run/before-answers.csv").read_bytes() == before
