"""The peak memory of whole commands under the loads that once broke them."""

import argparse
import asyncio
import base64
import io
import json
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import PIL.Image
from processes import finish

import mindseye
from mindseye.datasets.demo import demo_examples

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import MockServer

COMMAND = [sys.executable, "-m", "mindseye"]
PHOTOS, KILLS = 5_000, 10


def status_mib(field, process="self"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


def large_photo(number):
    return next(demo_examples(seed=number)).problem.images[0].resized((8000, 6000))


def data_url(picture, kind):
    picture.save(file := io.BytesIO(), kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def ask(folder):
    large_photo(0).save(folder / "photo.jpg")
    options = ["-q", "Which number is on the sign?", "-s", "auto", "--image-size", "512"]
    _, seconds, peak = finish([*COMMAND, "ask", folder / "photo.jpg", *options])
    print(f"ask -s auto on 48 megapixels, with the default model: {peak:.0f} MiB, {seconds:.0f} s")


def serve(_):
    loads = {
        "16 photos of 48 megapixels": [data_url(large_photo(number), "jpeg") for number in range(16)],
        "5 PNGs of 169 megapixels": [data_url(PIL.Image.new("1", (13_000, 13_000)), "png")] * 5,
    }
    for name, urls in loads.items():
        with MockServer(record=False) as mock:
            command = [*COMMAND, "serve", "-m", "openai/mock", "--base-url", mock.url, "--port", "0"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
                base = next(
                    found[0] for line in server.stderr if (found := re.search(r"http://\S+/v1", line))
                )
                with ThreadPoolExecutor(len(urls)) as pool:
                    statuses = sorted(set(pool.map(send, [base] * len(urls), urls)))
                print(f"serve, {name} at once: {status_mib('VmHWM', server.pid):.0f} MiB, status {statuses}")
                server.terminate()


def send(base, url):
    content = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "What is it?"}]
    with openai.OpenAI(base_url=base, api_key="none", max_retries=0) as client:
        try:
            client.chat.completions.create(model="direct", messages=[{"role": "user", "content": content}])
        except openai.APIStatusError as error:
            return error.status_code
    return 200


def predict(folder):
    (folder / "photos").mkdir()
    for number in range(PHOTOS):
        picture = PIL.Image.new("RGB", (1024, 768), number * 3_000)
        picture.save(folder / "photos" / f"{number}.jpg", comment=str(number))
    with MockServer(lambda asked: f"Answer: {len(asked.image_urls[0])}", record=False) as mock:
        command = [*COMMAND, "predict", "photos", "-q", "How many?", "-s", "direct"]
        command += ["-m", "openai/mock", "--base-url", mock.url, "--out"]
        _, seconds, peak = finish([*command, "whole.csv"], cwd=folder)
        for _ in range(KILLS):
            with subprocess.Popen([*command, "killed.csv"], cwd=folder, stderr=subprocess.DEVNULL) as process:
                time.sleep(random.uniform(0.05, 0.15) * seconds)
                process.send_signal(signal.SIGKILL)
        finish([*command, "killed.csv"], cwd=folder)
    same = (folder / "whole.csv").read_bytes() == (folder / "killed.csv").read_bytes()
    print(
        f"predict on {PHOTOS:,} photos: {peak:.0f} MiB, {seconds:.0f} s. The same after {KILLS} kills: {same}"
    )


def prompts(_):
    model, chance = mindseye.load_model("hf/HuggingFaceTB/SmolVLM-256M-Instruct"), random.Random(0)

    async def read(count):
        texts = [" ".join(map(str, chance.choices(range(9), k=chance.randint(5, 150)))) for _ in range(count)]
        messages = [mindseye.Message(role="user", parts=(text,)) for text in texts]
        await asyncio.gather(
            *(model.generate(mindseye.Request(messages=(one,), max_tokens=4)) for one in messages)
        )

    held = {0: round(status_mib("VmRSS"))}
    for done in range(20, 481, 20):
        asyncio.run(read(20))
        held[done] = round(status_mib("VmRSS"))
    print(
        "MiB after prompts of varied lengths:", json.dumps({done: held[done] for done in range(0, 481, 80)})
    )


def main():
    loads = {load.__name__: load for load in (ask, serve, predict, prompts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", choices=loads)
    with tempfile.TemporaryDirectory() as folder:
        loads[parser.parse_args().load](Path(folder))


if __name__ == "__main__":
    main()
