"""The local engine beside transformers' own `generate` and llama.cpp, on the requests that a study makes.

Each of 4 unseen one-tile images gets 7 requests that share its question: one of 1 token, three different
greedy ones of 48 tokens, and three samples of 48 tokens. All 28 are submitted at once, after a warm-up.
"""

import argparse
import asyncio
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import openai
from baseline import Baseline, describe, seconds

import mindseye
from mindseye.core.dataurl import to_data_url
from mindseye.datasets.demo import demo_examples
from mindseye.session.prompts import compose

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.real_servers import llama_cpp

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
    return sum(reply.usage.input_tokens for reply in replies)


def through_server(url, requests, *, slots=False):
    """llama.cpp reuses an image only within a slot. With `slots`, each has one, taken in turns."""
    urls = {image: to_data_url(image) for image in dict.fromkeys(one.images[0] for one in requests)}

    turns = {image: asyncio.Semaphore(1 if slots else len(requests)) for image in urls}

    async def ask(client, request):
        image, text = request.messages[0].parts
        content = [{"type": "image_url", "image_url": {"url": urls[image]}}, {"type": "text", "text": text}]
        async with turns[image]:
            return await client.chat.completions.create(
                model="plain",
                messages=[{"role": "user", "content": content}],
                extra_body={"ignore_eos": True, **({"id_slot": list(urls).index(image)} if slots else {})},
                **request.model_dump(include={"max_tokens", "temperature", "seed"}),
            )

    async def gather():
        async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
            return await asyncio.gather(*(ask(client, request) for request in requests))

    replies = asyncio.run(gather())
    assert [reply.usage.completion_tokens for reply in replies] == [
        request.max_tokens for request in requests
    ]
    return sum(reply.usage.prompt_tokens for reply in replies)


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
    parser.add_argument(
        "--llama-cpp", default=os.environ.get("LLAMA_CPP"), help="its folder, built into build/"
    )
    arguments = parser.parse_args()

    model = mindseye.load_model(f"hf/{arguments.model}", dtype=arguments.dtype)
    baseline, examples = Baseline(arguments.model, model.network), demo_examples(seed=0)
    with ExitStack() as stack:
        url = stack.enter_context(serving(f"hf/{arguments.model}", arguments.dtype))
        sides = {
            "transformers": lambda asked: baseline.generate(asked, max(each.max_tokens for each in asked)),
            "mindseye": partial(through_engine, model),
            "mindseye serve": partial(through_server, url),
        }
        if (narrow := mindseye.load_model(f"hf/{arguments.model}", dtype="int8")).settings["dtype"] == "int8":
            sides["mindseye int8"] = partial(through_engine, narrow)
        if not arguments.llama_cpp:
            print("llama.cpp is left out. Give its folder with --llama-cpp or LLAMA_CPP.")
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for precision in ("bf16", "q8_0") if arguments.llama_cpp else ():
            options = ("--parallel", 4, "-c", 4096, "--threads", os.cpu_count())
            peer = llama_cpp(arguments.llama_cpp, scratch, precision, *options, model=arguments.model)
            sides[f"llama.cpp {precision}"] = partial(through_server, stack.enter_context(peer), slots=True)
        warm_up = workload(islice(examples, 1))[:2]
        read = {name: run(warm_up) for name, run in sides.items()}
        # Its template and its marks around an image differ by a few tokens. Another tile would add 64.
        assert all(abs(tokens - read["mindseye"]) < 20 for tokens in read.values() if tokens), read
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
