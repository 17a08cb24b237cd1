"""How near the model comes to the CPU's own rate for one large product, in the same precision."""

import argparse
import asyncio
import random
import time
from itertools import islice

import torch
from baseline import describe, seconds

import mindseye
from mindseye.core.options import DEFAULT_MODEL
from mindseye.datasets.demo import demo_examples
from mindseye.models.neural.worker import on_worker

EDGE, PRODUCTS = 4096, 3


def product_rate(precision):
    left, right = torch.randn(2, EDGE, EDGE).to(precision)
    return 2 * EDGE**3 / min(seconds(torch.mm, left, right) for _ in range(PRODUCTS))


def model_rate(model, image):
    """An unseen picture, a page of about 600 tokens, and the first token of the reply."""
    text = "\n".join(f"Item {random.randrange(10**4)} costs {random.random() * 99:.2f}" for _ in range(42))
    request = mindseye.Request(messages=(mindseye.Message(parts=(image, text)),), max_tokens=1)
    started = time.perf_counter()
    reply = asyncio.run(model.generate(request))
    return reply.usage.flops / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--rounds", type=int, default=5, help="the sides take turns; the quickest counts")
    arguments = parser.parse_args()

    model, product, own = mindseye.load_model(arguments.model, dtype=arguments.dtype), [], []
    for example in islice(demo_examples(seed=0), arguments.rounds + 1):
        product.append(on_worker(lambda: product_rate(model.network.dtype)))
        own.append(model_rate(model, mindseye.Image.open(example.problem.images[0].shown(512))))
    print(describe(model))
    peak, ours = max(product) / 1e9, max(own) / 1e9
    print(f"torch.mm {peak:.0f} GFLOP/s, the model {ours:.0f}: {ours / peak:.0%}")


if __name__ == "__main__":
    main()
