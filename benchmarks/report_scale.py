"""Time and peak memory of `mindseye report` on generated runs of growing size.

python benchmarks/report_scale.py [ITEMS...] [--pictures] [--keep FOLDER]
"""

import argparse
import io
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import PIL.Image

from mindseye.controls import Vote
from mindseye.controls.control import trace_name
from mindseye.core.image import Image
from mindseye.core.outcome import Grade
from mindseye.core.problem import Example, Problem
from mindseye.core.trace import Answer, Thought, Trace
from mindseye.core.usage import Usage
from mindseye.store import RunFolder

TOKENS = {"direct": 100, "caption": 250} | {trace_name(Vote.pool, number): 100 for number in range(3)}
SENTENCES = "The second shelf holds a red cup, to the left of a lamp. " * 6


def blotches(chance: random.Random) -> Image:
    small = PIL.Image.frombytes("RGB", (16, 12), chance.randbytes(16 * 12 * 3))
    encoded = io.BytesIO()
    small.resize((640, 480), PIL.Image.Resampling.BILINEAR).save(encoded, "JPEG")
    return Image.open(encoded.getvalue())


def fill(path: Path, items: int, pictures: bool) -> None:
    chance = random.Random(0)
    with RunFolder(path, writable=True) as folder:
        examples = [
            Example(
                id=str(number),
                problem=Problem(
                    question=f"What is on shelf {number}?",
                    choices=("a cup", "a lamp"),
                    images=(blotches(chance),) if pictures else (),
                ),
                answer="A",
                category=f"kind {number % 8}",
                group=str(number // 2),
            )
            for number in range(items)
        ]
        folder.pin_examples(examples)
        for name, tokens in TOKENS.items():
            thoughts = (Thought(kind="caption", text=SENTENCES),) if name == "caption" else ()
            cost = Usage(calls=1, input_tokens=tokens, flops=None)
            replies = [
                (
                    Trace(thoughts=thoughts, answer=Answer(text=letter, reasoning=SENTENCES), cost=cost),
                    Grade(status="ok", prediction=letter, correct=letter == "A"),
                )
                for letter in "AAB"
            ]
            folder.pin_strategy(name, {})
            folder.save_results(((one.id, name, *chance.choice(replies)) for one in examples), "generated")


def measure(path: Path) -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "mindseye", "report", str(path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The report failed.")
    return (
        f"{time.perf_counter() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{usage.ru_maxrss / 1024:.0f} MiB, page of {(path / 'report.html').stat().st_size / 1e6:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--pictures", action="store_true", help="give each item its own 640 x 480 JPEG")
    parser.add_argument("--keep", type=Path, help="keep the runs in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for items in arguments.items:
            path = (arguments.keep or Path(scratch)) / str(items)
            if not path.exists():
                # In a process of its own, since a child's peak memory starts from that of its parent.
                filling = multiprocessing.Process(target=fill, args=(path, items, arguments.pictures))
                filling.start()
                filling.join()
            print(f"{items:,} items: {measure(path)}", flush=True)


if __name__ == "__main__":
    main()
