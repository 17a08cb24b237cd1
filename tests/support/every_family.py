"""Asks a tiny model of every family a question. It is run in an environment that has torchvision."""

import shutil
from pathlib import Path

import PIL.Image
import transformers
from tiny import BUILDERS, save_tiny_model

import mindseye

folders = [save_tiny_model(name, Path(name)) for name in BUILDERS]
folders.append(Path(shutil.copytree("qwen2_5_vl", "quantised")))
four_bits = transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
network = transformers.AutoModelForImageTextToText.from_pretrained(
    "qwen2_5_vl", quantization_config=four_bits
)
network.save_pretrained(folders[-1])
for folder in folders:
    options = {"choices": ["x", "y"], "model": f"hf/{folder}", "strategy": "caption", "max_tokens": 3}
    result = mindseye.ask(PIL.Image.new("RGB", (64, 48), "red"), "Which?", **options)
    assert result.status == "ok", (folder, result.trace.error)
    print(folder, "ok")
