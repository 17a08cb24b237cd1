"""The peak memory of each probe on a trace of over 2,000 tokens, nearly all of them thought."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from processes import finish

import mindseye
from mindseye.datasets.demo import demo_examples

PROBES = {"attention": [], "knockout": ["--from", "image", "--layers", "0-7"], "flow": []}


@dataclass(frozen=True)
class LongThought:
    async def __call__(self, problem, session):
        text = "A house stands on the grass beside a sign. " * 190
        return await session.answer(problem, [session.note(mindseye.Thought(kind="caption", text=text))])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="hf/HuggingFaceTB/SmolVLM-500M-Instruct")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder) / "image.png"
        next(demo_examples(0)).problem.images[0].shown(512).save(image)
        asked = [image, "-q", "Is there a house?", "-c", "yes", "-c", "no", "--max-tokens", "8", "--json"]
        for probe, flags in PROBES.items():
            command = [sys.executable, "-m", "mindseye", "probe", probe, *asked, *flags, "-m", model]
            output, seconds, peak_mib = finish(
                [*command, "-s", f"{__file__}:LongThought"], stderr=subprocess.DEVNULL
            )
            tokens = sum(json.loads(output)["tokens"].values())
            print(f"{probe:<10}{tokens:6,} tokens{peak_mib / 1024:6.1f} GiB{seconds:6.0f} s", flush=True)


if __name__ == "__main__":
    main()
