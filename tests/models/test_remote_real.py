"""A run against a server that others wrote."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import PIL.Image
import pytest
from huggingface_hub import snapshot_download
from support.cli import mindseye

pytestmark = pytest.mark.real_model

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture
def one_tile_model(tmp_path):
    """As published, the processor enlarges every image to 17 tiles, which is slow on a CPU."""
    folder = tmp_path / "model"
    folder.mkdir()
    published = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
    for file in published.iterdir():
        if file.name == "preprocessor_config.json":
            config = json.loads(file.read_text()) | {"do_image_splitting": False}
            (folder / file.name).write_text(json.dumps(config))
        else:
            (folder / file.name).symlink_to(file)
    return folder


@pytest.fixture
def transformers_serve(one_tile_model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", one_tile_model]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | {"HF_HUB_OFFLINE": "1"}
        )
    try:
        deadline = time.monotonic() + 300
        while not listens(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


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
