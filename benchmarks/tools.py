"""The detector and the text reader beside the same networks at their makers' defaults.

RapidOCR's default runtime is no dependency of mindseye: pip install onnxruntime.
"""

import argparse
import os
import time

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import rapidocr
import torch
from rapidfuzz import fuzz
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

import mindseye
from mindseye.tools.networks import detector, reader
from mindseye.tools.read import READER

DETECTOR = "google/owlvit-base-patch32"


class PlainDetector:
    def __init__(self):
        self._processor = AutoProcessor.from_pretrained(DETECTOR)
        self._network = AutoModelForZeroShotObjectDetection.from_pretrained(DETECTOR)

    @torch.inference_mode()
    def detect(self, pixels, phrase):
        options = {"truncation": True, "max_length": 16, "return_tensors": "pt"}
        return self._network(**self._processor(text=[[phrase]], images=pixels, **options))

    def best_box(self, pixels, phrase):
        output = self.detect(pixels, phrase)
        best = output.logits[0, :, 0].argmax()
        centre, size = output.pred_boxes[0, best].split(2)
        return torch.cat([centre - size / 2, centre + size / 2]).clamp(0, 1).tolist()


def distinct(data, count):
    by_image = {
        example.problem.images[0]: example.problem for example in mindseye.load_data(data, limit=4 * count)
    }
    return list(by_image.values())[:count]


def race(name, problems, plain, ours, agreement):
    """The first problem warms both sides up. They take turns, so that a busy host slows both."""
    results, times = ([], []), np.zeros((2, 2))  # [side, (wall, CPU)]
    for index, problem in enumerate(problems):
        for side, run in enumerate((plain, ours)):
            started = clocks()
            results[side].append(run(problem))
            times[side] += (clocks() - started) * bool(index) / (len(problems) - 1)
    agreed = sum(map(agreement, *results)) / len(problems)
    for clock, (theirs, own) in zip(("wall", "CPU"), times.T, strict=True):
        print(f"{f'{name}, {clock}':<16}{theirs:8.2f} s{own:8.2f} s{theirs / own:6.1f} x{agreed:10.0%}")


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", help="a data file of questions on photographs")
    parser.add_argument("pages", nargs="+", help="data files of questions on pages of text")
    parser.add_argument("--images", type=int, default=10, help="from each file")
    arguments = parser.parse_args()

    print(f"{'':<16}{'defaults':>10}{'mindseye':>10}{'':8}{'agreement':>10}")
    plain_detector, our_detector = PlainDetector(), detector.load(DETECTOR, "cpu")

    def our_box(problem):
        image = problem.images[0]
        found = our_detector.find(image, [(0, 0, image.width, image.height)], [problem.question[:50]], 0)
        return found.regions[0].xyxy(1, 1)

    race(
        "detector",
        distinct(arguments.photos, 3 * arguments.images),
        lambda problem: plain_detector.best_box(problem.images[0].pixels(), problem.question[:50]),
        our_box,
        lambda one, other: max(abs(a - b) for a, b in zip(one, other, strict=True)) < 0.01,
    )
    plain_reader = rapidocr.RapidOCR(params={"Global.log_level": "critical"})
    our_reader = reader.load(READER, "cpu")
    race(
        "reader",
        [problem for data in arguments.pages for problem in distinct(data, arguments.images)],
        lambda problem: " ".join(plain_reader(problem.images[0].pixels()).txts or ()),
        lambda problem: " ".join(line.text for line in our_reader.lines(problem.images[0].pixels())),
        lambda one, other: fuzz.token_sort_ratio(one, other) / 100,
    )


if __name__ == "__main__":
    main()
