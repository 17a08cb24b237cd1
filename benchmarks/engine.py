"""The local engine beside transformers' own `generate`, on the requests that a study makes.

Each of 4 unseen one-tile images gets 7 requests that share its question: one of 1 token, three different
greedy ones of 48 tokens, and three samples of 48 tokens. All 28 are submitted at once, after a warm-up.
"""

import argparse
import asyncio
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from itertools import islice

import openai
from baseline import Baseline, describe, seconds

import mindseye
from mindseye.core.dataurl import to_data_url
from mindseye.datasets.demo import demo_examples
from mindseye.session.prompts import compose

TOKENS = 48
STREAM_TOKENS = 128
TILE = 512
GREEDY = ("Describe the image.", "List the objects and how they are placed.", "Reason step by step.")
COMMAND = [sys.executable, "-m", "mindseye"]
STARTS = ["--help", "simulate chain --domain graph-theory --steps 20 --every 5"]


def workload(examples):
    def request(problem, instruction, max_tokens=TOKENS, **options):
        message = compose(problem, instruction)
        return mindseye.Request(messages=(message,), max_tokens=max_tokens, ignore_eos=True, **options)

    requests = []
    for example in examples:
        one_tile = mindseye.Image.open(example.problem.images[0].shown(TILE))
        problem = example.problem.model_copy(update={"images": (one_tile,)})
        requests.append(request(problem, "Answer at once.", max_tokens=1))
        requests += [request(problem, instruction) for instruction in GREEDY]
        requests += [request(problem, "Think, then answer.", temperature=0.7, seed=seed) for seed in range(3)]
    return requests


def through_engine(model, requests):
    async def gather():
        return await asyncio.gather(*map(model.generate, requests))

    replies = asyncio.run(gather())
    assert [reply.usage.output_tokens for reply in replies] == [request.max_tokens for request in requests]


def through_server(url, requests):
    urls = {image: to_data_url(image) for image in {request.images[0] for request in requests}}

    def ask(client, request):
        image, text = request.messages[0].parts
        content = [{"type": "image_url", "image_url": {"url": urls[image]}}, {"type": "text", "text": text}]
        return client.chat.completions.create(
            model="plain",
            messages=[{"role": "user", "content": content}],
            extra_body={"ignore_eos": True},
            **request.model_dump(include={"max_tokens", "temperature", "seed"}),
        )

    async def gather():
        async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
            return await asyncio.gather(*(ask(client, request) for request in requests))

    replies = asyncio.run(gather())
    assert [reply.usage.completion_tokens for reply in replies] == [
        request.max_tokens for request in requests
    ]


@contextmanager
def serving(name, dtype):
    command = [*COMMAND, "serve", "-m", name, "--dtype", dtype, "-s", "direct", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+/v1", line)))
        finally:
            server.terminate()


def stream_rate(run, request):
    """The time of the first token is taken off, which leaves decoding alone."""
    first, whole = (request.model_copy(update={"max_tokens": tokens}) for tokens in (1, STREAM_TOKENS + 1))
    run([first])
    return STREAM_TOKENS / (seconds(run, [whole]) - seconds(run, [first]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--dtype", default="auto", help="for all sides")
    parser.add_argument("--rounds", type=int, default=3, help="each on new images; the quickest counts")
    arguments = parser.parse_args()

    model = mindseye.load_model(f"hf/{arguments.model}", dtype=arguments.dtype)
    baseline, examples = Baseline(arguments.model, model.network), demo_examples(seed=0)
    with serving(f"hf/{arguments.model}", arguments.dtype) as url:
        sides = {
            "transformers": lambda asked: baseline.generate(asked, max(each.max_tokens for each in asked)),
            "mindseye": partial(through_engine, model),
            "mindseye serve": partial(through_server, url),
        }
        warm_up = workload(islice(examples, 1))[:2]
        for run in sides.values():
            run(warm_up)
        times, rates = {name: [] for name in sides}, {name: [] for name in sides}
        for _ in range(arguments.rounds):
            requests = workload(islice(examples, 4))
            for name, run in sides.items():
                times[name].append(seconds(run, requests))
                rates[name].append(stream_rate(run, requests[1]))

    print(f"{describe(model)}\n{'':<16}{'28 requests':>20}{'one stream':>26}")
    for name in sides:
        taken, rate = min(times[name]), max(rates[name])
        quicker, faster = min(times["transformers"]) / taken, rate / max(rates["transformers"])
        print(f"{name:<16}{taken:10.1f} s{quicker:6.1f} x{rate:9.1f} tokens/s{faster:6.1f} x")
    for start in STARTS:
        run = partial(subprocess.run, [*COMMAND, *start.split()], check=True, capture_output=True)
        print(f"mindseye {start}: {min(seconds(run) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
