"""RapidOCR's networks, which its wheel holds: one finds lines, one reads them, one tells which way up."""

import math
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import rapidocr
from numpy.typing import NDArray

from mindseye.documents.lines import STRIP_HEIGHT, Corners
from mindseye.errors import InputError
from mindseye.tools.networks.runtime import ANY, Network, threads

FILES = {
    "find": "PP-OCRv6_det_small.onnx",
    "read": "PP-OCRv6_rec_small.onnx",
    "flip": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
}
# For each pixel that a network takes in. A test counts them from the networks' graphs.
FLOPS_PER_PIXEL = {"find": 21_160, "read": 142_200, "flip": 3_540}
STRIDE = 32
STEP = 8
"""The reading network speaks once for this many pixels of a line."""
# A new width takes as long to compile as two lines do to read, so a line is padded to one of a few.
# Squeezing it would cost less, but then spaces and repeated digits are lost.
LEAST_LINE_WIDTH, WIDTH_RATIO = 96, 1.1
FLIP_WIDTH = 192
MOST_LINES = 20_000
# Enough for the last few shapes of page. Each takes 4 MB, and there are thousands.
KEPT_KERNELS = 300
_BLANK = 128


@dataclass(frozen=True)
class Spelling:
    text: str
    places: NDArray[np.float64]
    """Where along the strip each character is, in pixels."""
    score: float


class Networks:
    def __init__(self) -> None:
        self.flops, self._counting = 0, threading.Lock()
        self._compiled = compiled()
        self.alphabet = ["", *self._compiled["read"].result().notes["character"].splitlines(), " "]

    def chances_of_print(self, pixels: PIL.Image.Image) -> NDArray[np.float32]:
        """[height, width], both of which are multiples of `STRIDE`."""
        chances: NDArray[np.float32] = self._run("find", pixels, pixels.width)[0].copy()
        return chances

    def outlines(self, chances: NDArray[np.float32]) -> list[Corners]:
        quads, _ = self._outliner(chances[None, None], chances.shape)
        return list(quads.astype(np.float64))

    def read(self, strip: PIL.Image.Image) -> Spelling:
        chances = self._run("read", strip, padded_width(strip.width))  # [steps, alphabet]
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self.alphabet[index] for index in best[steps])
        return Spelling(text, (steps + 0.5) * STEP, float(chances[steps, best[steps]].mean()) if text else 0)

    def upside_down(self, strip: PIL.Image.Image) -> float:
        start = max(0, (strip.width - FLIP_WIDTH) // 2)
        middle = strip.crop((start, 0, min(strip.width, start + FLIP_WIDTH), strip.height))
        return float(self._run("flip", middle, FLIP_WIDTH)[1])

    @cached_property
    def _outliner(self) -> Any:
        from rapidocr.ch_ppocr_det.utils import DBPostProcess  # It is slow to import.

        return DBPostProcess(
            thresh=0.3, box_thresh=0.5, max_candidates=MOST_LINES, unclip_ratio=1.6, use_dilation=True
        )

    def _run(self, step: str, pixels: PIL.Image.Image, width: int) -> NDArray[np.float32]:
        bgr = np.frombuffer(pixels.tobytes("raw", "BGR"), np.uint8).reshape(pixels.height, pixels.width, 3)
        with self._counting:
            self.flops += pixels.height * width * FLOPS_PER_PIXEL[step]
        padding = ((0, 0), (0, width - pixels.width), (0, 0))
        return self._compiled[step].result()(np.pad(bgr, padding, constant_values=_BLANK))


@cache
def compiled() -> dict[str, Future[Network]]:
    """Begun once for the process, and in the background, so a model can load meanwhile."""
    paths, compiling = files(), ThreadPoolExecutor(1)
    # A page is searched by all cores together. A line is too small to share.
    networks = {
        "read": compiling.submit(Network, paths["read"], (STRIP_HEIGHT, ANY), streams=threads()),
        "find": compiling.submit(Network, paths["find"], (ANY, ANY), kernels=KEPT_KERNELS),
        "flip": compiling.submit(Network, paths["flip"], (STRIP_HEIGHT, FLIP_WIDTH)),
    }
    compiling.shutdown(wait=False)
    return networks


def padded_width(width: int) -> int:
    padded = LEAST_LINE_WIDTH
    while padded < width:
        padded = STEP * math.ceil(padded * WIDTH_RATIO / STEP)
    return padded


def files() -> dict[str, Path]:
    paths = {step: Path(rapidocr.__file__).parent / "models" / name for step, name in FILES.items()}
    if not all(path.is_file() for path in paths.values()):
        raise InputError(
            "This RapidOCR lacks the networks. Install the 'ocr' extra again: pip install '.[ocr]'."
        )
    return paths
