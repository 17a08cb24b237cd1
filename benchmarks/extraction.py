"""How often grading agrees with the extraction that two benchmarks' authors published.

    python benchmarks/extraction.py FOLDER [--show]

FOLDER holds blink.jsonl (with `published_choice`) and mathvision.jsonl (with `published_correct`), in the
format of `mindseye grade`. Items are split in two by a hash of their id: the rules were written while
reading the first half; docs/grading.md names the one exception.
"""

import argparse
import asyncio
import zlib
from pathlib import Path

from mindseye.core.problem import Example, Problem
from mindseye.core.trace import Answer, Trace
from mindseye.grading import Grader
from mindseye.io.tables import read_rows

HALVES = ("development", "held out")
# File: (the published column, its values that count, the field of `Grade` that it is compared with).
SETS = {
    "blink.jsonl": ("published_choice", ("A", "B"), "prediction"),
    "mathvision.jsonl": ("published_correct", (True, False), "correct"),
}


async def compare(path: Path, *, show: bool) -> None:
    column, counted, field = SETS[path.name]
    agreed: dict[str, list[bool]] = {half: [] for half in HALVES}
    grader = Grader()
    for row in read_rows(path):
        if (published := row.get(column)) not in counted:
            continue
        problem = Problem(question="", choices=row.get("choices") or ())
        example = Example(id=row.required("id"), problem=problem, answer=row.text("answer"))
        reply = row.text("response") or ""
        ours = getattr(await grader.grade(example, Trace(answer=Answer(text=reply))), field)
        half = HALVES[zlib.crc32(example.id.encode()) % 2]
        agreed[half].append(ours == published)
        if show and ours != published:
            print(f"  {half}, {example.id}: ours {ours}, published {published}: {reply[-200:]!r}")
    for name, results in (*agreed.items(), ("all", [same for half in agreed.values() for same in half])):
        print(f"{path.name}, {name}: {sum(results)} of {len(results)}, {sum(results) / len(results):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print the end of each reply that they differ on")
    arguments = parser.parse_args()
    for name in SETS:
        asyncio.run(compare(arguments.folder / name, show=arguments.show))


if __name__ == "__main__":
    main()
