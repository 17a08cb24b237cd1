"""`mindseye eval` against a loopback mock server: memory and time as items grow, and throughput.

Every item has its own small image. The command runs as a user runs it, in a process of its own, so its
time includes start-up, reading the data, grading and the report.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import PIL.Image
from processes import finish

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import MockServer

IN_FLIGHT = 64
LATENCY = 0.5


def write_items(folder, count):
    with (folder / "items.jsonl").open("w") as items:
        for number in range(count):
            PIL.Image.new("RGB", (32, 32), number).save(folder / f"{number}.png", compress_level=1)
            item = {"id": number, "question": f"Is picture {number} red?", "images": [f"{number}.png"]}
            print(json.dumps(item | {"choices": ["yes", "no"], "answer": "AB"[number % 2]}), file=items)


def evaluate(count, latency):
    """The command's seconds and peak MiB, and the seconds from the first request to the last reply."""
    replied = []
    server = MockServer(lambda _: replied.append(time.monotonic()) or "A", latency=latency, record=False)
    with tempfile.TemporaryDirectory() as name, server:
        write_items(Path(name), count)
        command = [sys.executable, "-m", "mindseye", "eval", "items.jsonl", "-s", "direct", "--json"]
        command += ["-m", "openai/mock", "--base-url", server.url, "--concurrency", str(IN_FLIGHT)]
        summary, seconds, peak_mib = finish(command, cwd=name)
    assert len(replied) == json.loads(summary)["strategies"]["direct"]["n"] == count
    return seconds, peak_mib, max(replied) - min(replied) + latency


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=100, help=f"of {IN_FLIGHT} requests, for throughput")
    options = parser.parse_args()

    if options.rounds:
        seconds, _, serving = evaluate(options.rounds * IN_FLIGHT, LATENCY)
        ideal = options.rounds * LATENCY
        print(
            f"{options.rounds * IN_FLIGHT:,} items, {IN_FLIGHT} in flight, {LATENCY} s latency: "
            f"{ideal / serving:.1%} of the ideal throughput from first request to last reply, "
            f"{ideal / seconds:.1%} over the whole command ({seconds:.1f} s)",
            flush=True,
        )
    first_pace = None
    for count in options.items:
        seconds, peak_mib, _ = evaluate(count, 0)
        first_pace = first_pace or seconds / count
        print(
            f"{count:,} items, no latency: {seconds:.1f} s, {1000 * seconds / count:.2f} ms an item "
            f"({seconds / count / first_pace:.2f}x the first size's), peak {peak_mib:.0f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    main()
