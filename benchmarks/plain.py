"""`predict`'s steps with transformers' `generate`, and with RapidOCR as its makers set it up.

    python benchmarks/plain.py FOLDER FIELDS QUESTION OUT

mindseye decides the steps, so that they are the same, and each distinct call is made once. RapidOCR's
default runtime is no dependency of mindseye: pip install onnxruntime.
"""

import math
import os
import sys

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import rapidocr
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

import mindseye
from mindseye.core.model import Traits
from mindseye.core.options import DEFAULT_MODEL
from mindseye.documents.lines import Line
from mindseye.models.local.chat import Chat
from mindseye.models.local.model import SMALL_CHARACTERS
from mindseye.models.neural.hardware import pick_dtype
from mindseye.models.neural.worker import compute, on_worker
from mindseye.tools.networks import reader


class PlainModel:
    """For one line that is answered at once, which is all that `auto` asks about a field."""

    abilities, concurrency = frozenset({"steer", "confidence"}), 1

    def __init__(self):
        name, precision = DEFAULT_MODEL.removeprefix("hf/"), pick_dtype("auto", torch.device("cpu"))
        self._network = AutoModelForImageTextToText.from_pretrained(name, dtype=precision)
        self._chat = Chat(AutoProcessor.from_pretrained(name), self._network.config)
        self.settings, self.traits = {"model": "plain"}, Traits(characters=SMALL_CHARACTERS)

    async def generate(self, request):
        return await compute(lambda: self._answer(request))

    @torch.inference_mode()
    def _answer(self, request):
        pictures = [self._chat.picture(image, request) for image in request.images]
        inputs = self._chat.process([self._chat.text(request)], [pictures]).to(self._network.dtype)
        output = self._network.generate(
            **inputs,
            max_new_tokens=request.closing.max_tokens,
            eos_token_id=self._ends(),
            output_logits=True,
            return_dict_in_generate=True,
        )
        written = output.sequences[0, -len(output.logits) :]
        text = self._chat.processor.decode(written, skip_special_tokens=True)
        confidence = math.exp(torch.cat(output.logits).log_softmax(1).amax(1).sum())
        return mindseye.Reply(text="", closing_text=text.strip().partition("\n")[0], confidence=confidence)

    def _ends(self):
        tokenizer = self._chat.processor.tokenizer
        return [tokenizer.eos_token_id, *tokenizer.encode("\n", add_special_tokens=False)]


class PlainReader:
    flops = 0

    def __init__(self, *_):
        self._engine = rapidocr.RapidOCR(params={"Global.log_level": "critical"})

    def lines(self, pixels):
        read = self._engine(pixels, use_det=True, use_cls=True)
        found = zip(read.txts, read.scores, read.boxes, strict=True) if getattr(read, "txts", None) else ()
        return [Line(text, box.astype(float), float(score)) for text, score, box in found]

    def spell(self, strips):
        reads = (self._engine(strip, use_det=False, use_cls=False) for strip in strips)
        return [(read.txts[0], float(read.scores[0])) if read.txts else ("", 0) for read in reads]

    def knows(self, text):
        return text.isascii()


if __name__ == "__main__":
    folder, fields, question, out = sys.argv[1:]
    reader.load, reader.check = PlainReader, lambda name: None
    mindseye.predict(folder, question, fields=fields, model=on_worker(PlainModel), image_size=512, out=out)
