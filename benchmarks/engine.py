"""The local engine beside transformers' own `generate`, on the requests that a study makes.

Each of 4 unseen one-tile images gets 7 requests that share its question: one of 1 token, three different
greedy ones of 48 tokens, and three samples of 48 tokens. All 28 are submitted at once, after a warm-up.
"""

import argparse
import asyncio
import time
from itertools import islice

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from mindseye.core.model import Request
from mindseye.datasets.demo import demo_examples
from mindseye.models.local import LocalModel
from mindseye.session.prompts import compose

TOKENS = 48
TILE = 512
GREEDY = ("Describe the image.", "List the objects and how they are placed.", "Reason step by step.")


def workload(problems):
    def request(problem, instruction, max_tokens=TOKENS, **options):
        message = compose(problem, instruction)
        return Request(
            messages=(message,), max_tokens=max_tokens, image_size=TILE, ignore_eos=True, **options
        )

    requests = []
    for problem in problems:
        requests.append(request(problem, "Answer at once.", max_tokens=1))
        requests += [request(problem, instruction) for instruction in GREEDY]
        requests += [request(problem, "Think, then answer.", temperature=0.7, seed=seed) for seed in range(3)]
    return requests


def through_engine(model, requests):
    async def gather():
        return await asyncio.gather(*map(model.generate, requests))

    replies = asyncio.run(gather())
    assert [reply.usage.output_tokens for reply in replies] == [request.max_tokens for request in requests]


def through_transformers(network, processor, requests):
    """One batch, all greedy, since `generate` cannot mix settings. That only makes it quicker."""
    texts, pictures = [], []
    for request in requests:
        image, text = request.messages[0].parts
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}
        texts.append(processor.apply_chat_template([turn], add_generation_prompt=True))
        pictures.append([image.shown(TILE)])
    inputs = processor(
        text=texts,
        images=pictures,
        size={"longest_edge": TILE},
        padding=True,
        padding_side="left",
        return_tensors="pt",
    ).to(network.device, network.dtype)
    tokens = max(request.max_tokens for request in requests)
    with torch.inference_mode():
        network.generate(**inputs, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens).cpu()


def seconds(run, requests):
    started = time.perf_counter()
    run(requests)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--dtype", default="auto", help="for both sides")
    parser.add_argument("--rounds", type=int, default=1, help="each on new images; the quickest counts")
    arguments = parser.parse_args()

    model = LocalModel.load(arguments.model, dtype=arguments.dtype)
    network = AutoModelForImageTextToText.from_pretrained(arguments.model, dtype=model.network.dtype)
    network.to(model.network.device)
    processor = AutoProcessor.from_pretrained(arguments.model)
    sides = {
        "transformers, one batch": lambda requests: through_transformers(network, processor, requests),
        "mindseye": lambda requests: through_engine(model, requests),
    }
    problems = (example.problem for example in demo_examples(seed=0))
    warm_up = workload(islice(problems, 1))[:2]
    for run in sides.values():
        run(warm_up)
    best = dict.fromkeys(sides, float("inf"))
    for _ in range(arguments.rounds):
        requests = workload(islice(problems, 4))
        for name, run in sides.items():
            best[name] = min(best[name], seconds(run, requests))

    print(
        f"{arguments.model}, {model.settings['dtype']}, {network.device}, {torch.get_num_threads()} threads"
    )
    for name, taken in best.items():
        print(f"{name:<26}{taken:7.1f} s")
    baseline, ours = best.values()
    print(f"{'ratio':<26}{baseline / ours:7.1f} x")


if __name__ == "__main__":
    main()
