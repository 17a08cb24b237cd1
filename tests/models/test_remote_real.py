"""A run against a server that others wrote."""

import json
import sys

import PIL.Image
import pytest
from support.cli import mindseye
from support.real_servers import model_copy, running

pytestmark = pytest.mark.real_model


@pytest.fixture
def one_tile_model(tmp_path):
    return model_copy(tmp_path / "model", do_image_splitting=False)


@pytest.fixture
def transformers_serve(one_tile_model, tmp_path):
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", one_tile_model]
    with running([*command, "--device", "cpu", "--dtype", "float32"], tmp_path / "server.log") as url:
        yield url


def test_a_run_against_transformers_serve(transformers_serve, one_tile_model, tmp_path):
    colours = ["red", "blue"]
    with (tmp_path / "items.jsonl").open("w") as items:
        for colour in colours:
            PIL.Image.new("RGB", (64, 64), colour).save(tmp_path / f"{colour}.png")
            item = {"question": "What colour is the image?", "images": [f"{colour}.png"], "answer": colour}
            print(json.dumps(item | {"choices": colours}), file=items)
    run = mindseye(
        *("eval", tmp_path / "items.jsonl", "-s", "direct", "--out", tmp_path / "run", "--json"),
        *("-m", f"openai/{one_tile_model}", "--base-url", transformers_serve, "--max-tokens", 12),
    )
    assert run.code == 0, run.err
    direct = run.json()["strategies"]["direct"]
    # The question is the same for both, so only the pixels can make both right.
    assert (direct["n"], direct["correct"], direct["errors"]) == (2, 2, 0)
    assert direct["cost"]["input_tokens"] > 64
