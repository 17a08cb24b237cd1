"""A folder of numbered bills, their sheet, and the review page on loopback in a thread of this process."""

import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import PIL.Image
import uvicorn

import mindseye
from mindseye import Image, ToolResult
from mindseye.core.cells import Cell, Finding
from mindseye.core.trace import Answer
from mindseye.integrations.review.app import make_app
from mindseye.integrations.review.desk import Desk
from mindseye.io.tables import read_rows
from mindseye.sheet.reviewing import OpenSheet
from mindseye.testing import ScriptedModel
from support.reading import reading_of

FIELDS = "shop,day:date,total:money"
PRINTED = ["Harbour Lights Ltd", "14 Quay Street", "Date: 25/03/2024", "Total | EUR:28.80", "Cash | 50.00"]


def read(image: Image) -> ToolResult:
    """Read."""
    return reading_of(image, PRINTED)


@dataclass(frozen=True)
class TakesTheCash:
    """On the bills with these numbers it takes the cash for the total, and a check notices."""

    doubted: tuple = (0,)
    shop: str = "Harbour Lights Ltd"

    async def __call__(self, problem, session):
        image = problem.images[-1]
        lines = (await session.use("read", image)).regions
        number = image.pixels().getpixel((0, 0))[0]
        failed = {"labelled": Finding(passed=False, reason="It stands beside 'Cash'.", suggestion="28.80")}
        wrong = Cell(written="50.00", place=lines[-1], findings=failed, confidence=0.5 - number / 1000)
        cells = {
            "shop": Cell(written=self.shop, place=lines[0]),
            "day": Cell(written="25/03/2024", place=lines[2]),
            "total": wrong if number in self.doubted else Cell(written="28.80", place=lines[4]),
        }
        return Answer(text="{}", cells=cells)


def draw_bills(numbers, size=(30, 40)):
    Path("bills").mkdir(exist_ok=True)
    for number in numbers:
        PIL.Image.new("RGB", size, (number, 200, 200)).save(f"bills/{number}.png")


def answer(out="bills.csv", paths="bills", **parts):
    model = ScriptedModel(json.dumps({}))
    options = {"fields": FIELDS, "strategy": TakesTheCash(**parts), "tools": [read], "progress": False}
    return mindseye.predict(paths, out=out, model=model, **options).rows


def desk_for(name="bills.csv"):
    return Desk(OpenSheet(Path(name)))


def row_of(desk, name):
    [found] = [one for one in desk.find(name) if name in one["name"]]
    return desk.row(found["id"])


def check(desk, row, **texts):
    row = row_of(desk, row) if isinstance(row, str) else row
    return desk.check(row["id"], row["values"], texts, whole=True)


def cells_of(number, name="bills.csv"):
    """As text, whatever the sheet's format."""
    [row] = [row for row in read_rows(Path(name)) if row.get("file") == f"bills/{number}.png"]
    return {column: row.text(column) for column in row.values if column != "cells"}


@contextmanager
def served(name="bills.csv", port=0):
    sheet = OpenSheet(Path(name))
    server = uvicorn.Server(uvicorn.Config(make_app(sheet), log_level="warning", timeout_graceful_shutdown=1))
    with sheet.kept_in_step(), socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()
