"""Servers that others wrote, on loopback, with SmolVLM-256M."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def model_copy(folder, model=MODEL, **preprocessing):
    """As published, the model's processor enlarges every image to 17 tiles, which is slow on a CPU."""
    folder.mkdir()
    published = Path(snapshot_download(model, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
    for file in published.iterdir():
        if file.name == "preprocessor_config.json":
            (folder / file.name).write_text(json.dumps(json.loads(file.read_text()) | preprocessing))
        elif file.is_file():
            (folder / file.name).symlink_to(file)
    return folder


@contextmanager
def running(command, log):
    """Gives its address once it is healthy."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output:
        server = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | {"HF_HUB_OFFLINE": "1"}
        )
    try:
        deadline = time.monotonic() + 300
        while not is_healthy(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def is_healthy(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=30):
        return True
    return False


def llama_cpp(source, scratch, precision, *options, model=MODEL):
    """`source` is llama.cpp's folder, built into `build`. Its converter needs sentencepiece."""
    # With no longest edge, it takes an image as one tile and adds no overview.
    copy = model_copy(scratch / f"model-{precision}", model, size={"longest_edge": 0})
    text, vision = scratch / f"{precision}.gguf", scratch / f"mmproj-{precision}.gguf"
    convert = [
        sys.executable,
        Path(source, "convert_hf_to_gguf.py"),
        copy,
        "--outtype",
        precision,
        "--outfile",
    ]
    for ending in ([text], [vision, "--mmproj"]):
        done = subprocess.run([*convert, *ending], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
    server = Path(source, "build", "bin", "llama-server")
    return running([server, "-m", text, "--mmproj", vision, *options], scratch / f"{precision}.log")
