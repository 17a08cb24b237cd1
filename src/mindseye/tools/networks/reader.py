"""Finding and reading printed text with RapidOCR, whose wheel holds the networks. It needs no torch."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # noqa: F401  RapidOCR would miss it only at the first call.
import PIL.Image
import rapidocr
from numpy.typing import NDArray

from mindseye.core.image import Image
from mindseye.core.usage import Usage
from mindseye.errors import InputError
from mindseye.tools.reading_order import Line

# A page that is scaled to this many pixels still shows where its lines are. They are read from the original.
SEARCHED_PIXELS = 1_500_000
STRIDE = 32
LINE_HEIGHT = 48
LEAST_LINE_WIDTH = 96
MAX_LINE_WIDTH = 4000
LEAST_SCORE = 0.5
MOST_THREADS = 8
# For each pixel that a network takes in. A test counts them from the networks' graphs.
FLOPS_PER_PIXEL = {"Det": 21_160, "Rec": 142_200}


class Reader:
    def __init__(self, files: dict[str, Path]) -> None:
        # A page is searched by all cores together, in memory that is kept. A line is too small to share.
        self._finder = _engine(files, enable_cpu_mem_arena=True)
        self._recogniser = _engine(files, intra_op_num_threads=1)
        self._cores = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))

    def lines(self, image: Image) -> tuple[list[Line], Usage]:
        started = time.perf_counter()
        size = _searched_size(image)
        found = self._finder(_bgr(image.resized(size)), use_det=True, use_cls=False, use_rec=False).boxes
        quads = [] if found is None else list(found * np.divide((image.width, image.height), size))
        read = list(self._cores.map(partial(self._read, image), quads))
        lines = [line for line, _ in read if line.text and line.score >= LEAST_SCORE]
        strip_pixels = sum(pixels for _, pixels in read)
        flops = math.prod(size) * FLOPS_PER_PIXEL["Det"] + strip_pixels * FLOPS_PER_PIXEL["Rec"]
        return lines, Usage(flops=flops, seconds=time.perf_counter() - started)

    def _read(self, image: Image, quad: NDArray[np.float64]) -> tuple[Line, int]:
        """With the pixels that the network took in."""
        strip = _strip(image, quad)
        read = self._recogniser.recognize_txt([strip])
        line = Line(read.txts[0].strip(), float(read.scores[0]), quad)
        return line, max(strip.shape[1], LEAST_LINE_WIDTH) * LINE_HEIGHT


def _engine(files: dict[str, Path], **runtime: int) -> Any:
    """It loads each network at its first use."""
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": SEARCHED_PIXELS,
            "Rec.rec_img_shape": [3, LINE_HEIGHT, LEAST_LINE_WIDTH],
            # With a path, RapidOCR never looks for a download.
            **{f"{step}.model_path": str(path) for step, path in files.items()},
            **{f"EngineConfig.onnxruntime.{name}": value for name, value in runtime.items()},
        }
    )


def _searched_size(image: Image) -> tuple[int, int]:
    scale = min(1.0, math.sqrt(SEARCHED_PIXELS / (image.width * image.height)))
    longest = SEARCHED_PIXELS // STRIDE
    width, height = (
        min(longest, max(1, round(edge * scale / STRIDE)) * STRIDE) for edge in (image.width, image.height)
    )
    return width, height


def _strip(image: Image, quad: NDArray[np.float64]) -> NDArray[np.uint8]:
    """The line, level and at the height that the network reads. `quad` runs clockwise from the top left."""
    width, height = (max(1.0, math.dist(quad[0], quad[corner])) for corner in (1, 3))
    if height >= 2 * width:
        quad, width, height = np.roll(quad, -1, axis=0), height, width
    start = np.floor(quad.min(axis=0))
    patch = image.cropped((*start.astype(int).tolist(), *(quad.max(axis=0) + 1).astype(int).tolist()))
    corners = (quad - start)[[0, 3, 2, 1]].flatten().tolist()
    level = patch.transform(
        (round(width), round(height)), PIL.Image.Transform.QUAD, corners, PIL.Image.Resampling.BILINEAR
    )
    length = min(MAX_LINE_WIDTH, max(1, round(LINE_HEIGHT * width / height)))
    return _bgr(level.resize((length, LINE_HEIGHT), PIL.Image.Resampling.BILINEAR))


def _bgr(pixels: PIL.Image.Image) -> NDArray[np.uint8]:
    return np.ascontiguousarray(np.asarray(pixels)[:, :, ::-1])


def check(name: str) -> dict[str, Path]:
    version, size = name.split()
    folder = Path(rapidocr.__file__).parent / "models"
    files = {step: folder / f"{version}_{step.lower()}_{size}.onnx" for step in FLOPS_PER_PIXEL}
    if not all(path.is_file() for path in files.values()):
        raise InputError(
            "This RapidOCR lacks the networks. Install the 'ocr' extra again: pip install '.[ocr]'."
        )
    return files


def load(name: str, device: str) -> Reader:
    return Reader(check(name))
