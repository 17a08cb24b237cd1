"""A whole `eval`, with five strategies and controls, beside a loop that makes its calls through `generate`.

The loop would take hours, so a seeded sample of the calls is timed and scaled up. It is flattered: it makes
each distinct call once, writes greedily with no schema, and is charged nothing for grading or the report.
"""

import argparse
import random
import statistics
import tempfile
import time

from baseline import Baseline, describe, seconds

import mindseye
from mindseye.core.trace import ModelCall, charge
from mindseye.store import RunFolder

STRATEGIES = "direct,cot,caption,scene-graph,zoom"


def distinct_calls(folder):
    model_calls, tool_calls = {}, {}
    for strategy in folder.strategies():
        for item in sorted(folder.finished(strategy)):
            for call in folder.trace(item, strategy).calls:
                if isinstance(call, ModelCall):
                    model_calls[call.request.fingerprint()] = call
                else:
                    tool_calls[call.fingerprint()] = call
    return list(model_calls.values()), list(tool_calls.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a set of questions with images, such as mmvp")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    parser.add_argument("--limit", type=int, default=50)
    parser.add_argument("--sample", type=int, default=24, help="calls to time; at least all of them is exact")
    parser.add_argument("--out", help="a new run folder to keep")
    arguments = parser.parse_args()

    model = mindseye.load_model(f"hf/{arguments.model}")
    with tempfile.TemporaryDirectory() as scratch:
        options = {"limit": arguments.limit, "image_size": 512, "out": arguments.out or scratch}
        started = time.perf_counter()
        results = mindseye.evaluate(
            arguments.data, model=model, strategies=STRATEGIES, controls=True, **options
        )
        ours = time.perf_counter() - started
        with RunFolder(results.folder) as folder:
            calls, tool_calls = distinct_calls(folder)
            baseline = Baseline(arguments.model, model.network)
            baseline.generate([calls[0].request], 2)
            sample = random.Random(0).sample(calls, min(arguments.sample, len(calls)))
            times = [
                seconds(baseline.generate, [call.request], call.reply.usage.output_tokens) for call in sample
            ]

    loop = statistics.fmean(times) * len(calls) + charge(tool_calls).seconds
    error = statistics.stdev(times) * (len(calls) * (len(calls) - len(times)) / len(times)) ** 0.5
    print(
        describe(model),
        f"\n{results.summary.items} items, {len(calls)} model calls, {len(times)} timed in the loop",
    )
    print(f"{'generate loop':<16}{loop:8.0f} s, standard error {error:.0f} s")
    print(f"{'mindseye eval':<16}{ours:8.0f} s{loop / ours:6.1f} x")


if __name__ == "__main__":
    main()
