"""`mindseye predict` on real files, as a whole command, beside a plain script and another version.

Each data file has one image or PDF an item, and an object of fields as its answer.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

from processes import finish

from mindseye import load_data
from mindseye.grading.scorers.fields import is_right


def first_appearance(path, stop, times):
    started = time.monotonic()
    while not path.exists() and not stop.wait(0.05):
        pass
    times.append(time.monotonic() - started)


def right_cells(sheet, items, examples):
    """A version that gives each page a row is scored on the first."""
    rows = {Path(row["file"]).name: row for row in map(json.loads, reversed(sheet.read_text().splitlines()))}
    right = [
        is_right(str(rows[Path(item["images"][0]).name].get(name) or ""), example, name)
        for item, example in zip(items, examples, strict=True)
        for name in item["answer"]
    ]
    return f"{sum(right)} of {len(right)}"


def race(data, count, sides, scratch):
    items = [json.loads(line) for line in data.read_text().splitlines()[:count]]
    by_id = {example.id: example for example in load_data(data)}
    examples = [by_id[item["id"]] for item in items]
    (folder := scratch / "files").mkdir()
    for item in items:
        shutil.copy(data.parent / item["images"][0], folder)
    fields, question = ",".join(items[0]["answer"]), items[0]["question"]
    predict = ["-m", "mindseye", "predict", folder, "--fields", fields, "-q", question, "--image-size", "512"]
    plain = [Path(__file__).with_name("plain.py"), folder, fields, question]
    print(f"{data}\n{'':<16}{'whole':>9}{'ratio':>7}{'first row':>11}{'peak':>11}   right cells")
    # Else the first side alone would wait for the weights and the libraries to come from the disk.
    finish([sys.executable, *predict, "--limit", "1", "--out", scratch / "warm-up.jsonl"])
    ours = None
    for number, (name, (flags, environment)) in enumerate(sides.items()):
        sheet, stop, first = scratch / f"{number}.jsonl", threading.Event(), []
        watcher = threading.Thread(target=first_appearance, args=(sheet, stop, first), daemon=True)
        watcher.start()
        command = plain if flags is None else [*predict, *flags, "--out"]
        _, taken, peak = finish([sys.executable, *command, sheet], env=os.environ | environment)
        stop.set()
        watcher.join()
        ours, cells = ours or taken, right_cells(sheet, items, examples)
        print(
            f"{name:<16}{taken:7.1f} s{taken / ours:7.2f}{first[0]:9.1f} s{peak:7.0f} MiB   {cells}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--items", type=int, default=20, help="from each file")
    parser.add_argument("--other", metavar="SRC", help="the src folder of another version's checkout")
    parser.add_argument("--sides", default="int8,other,plain", help="those to run beside mindseye")
    arguments = parser.parse_args()

    known = {"int8": (["--dtype", "int8"], {}), "plain": (None, {})}
    known |= {"other": ([], {"PYTHONPATH": arguments.other})} if arguments.other else {}
    sides = {"mindseye": ([], {})} | {
        name: known[name] for name in arguments.sides.split(",") if name in known
    }
    for data in arguments.data:
        with tempfile.TemporaryDirectory() as scratch:
            race(data, arguments.items, sides, Path(scratch))


if __name__ == "__main__":
    main()
