"""Open-vocabulary detectors: the OWL family and Grounding DINO."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import PIL.Image
import torch
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from mindseye.core.image import Box, Image
from mindseye.core.record import digest_of
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Usage
from mindseye.models.neural import native
from mindseye.models.neural.encoders import tune_vision
from mindseye.models.neural.kernels import compile_linear_layers
from mindseye.models.neural.metering import metered
from mindseye.models.neural.pretrained import release_checkpoint
from mindseye.tools.crop import Window, as_box
from mindseye.tools.networks.loading import load_pair, read_config

WHAT = "an object detector"
CANDIDATES = 64
# An encoding takes 2 MB with the default network and 21 MB with the largest.
CACHED_ENCODINGS = 16
MAX_SPANS = 48
LARGEST_INPUT = 2560

Result = TypeVar("Result")


class Detector(ABC):
    USUAL_THRESHOLD: float

    def __init__(self, network: Any, processor: Any) -> None:
        self._network, self._processor = network, processor

    def find(
        self, image: Image, windows: Sequence[Window], phrases: Sequence[str], min_score: float | None
    ) -> ToolResult:
        """Candidate regions and their cost. With no `min_score`, the family's usual threshold holds."""
        threshold = self.USUAL_THRESHOLD if min_score is None else min_score
        found = [self._find(image, window, phrases, threshold) for window in windows]
        return ToolResult(
            regions=tuple(box for part in found for box in part.regions),
            usage=Usage.total(part.usage for part in found),
            shared={key: usage for part in found for key, usage in part.shared.items()},
        )

    @abstractmethod
    def _find(self, image: Image, window: Window, phrases: Sequence[str], threshold: float) -> ToolResult: ...


class Owl(Detector):
    """Encodes image and text apart, so more phrases on one image cost little."""

    USUAL_THRESHOLD = 0.1

    def __init__(self, network: Any, processor: Any) -> None:
        super().__init__(network, processor)
        self._towers = getattr(network, network.config.model_type)
        if network.device.type == "cpu" and native.library():
            # The sums between layers and the heads stay in float32, which keeps the boxes in place.
            compile_linear_layers(self._towers, eight_bits=True)
            tune_vision(network, torch.bfloat16)
            release_checkpoint(network)
        self._flops: dict[Hashable, float | None] = {}
        self._encoded = lru_cache(CACHED_ENCODINGS)(self._encode)
        self._embedded = lru_cache(CACHED_ENCODINGS)(self._embed)

    def _find(self, image: Image, window: Window, phrases: Sequence[str], threshold: float) -> ToolResult:
        (features, centres), encoding = self._encoded(image, window)
        labels, queries, embedding = self._embedded(tuple(phrases))

        def match() -> torch.Tensor:
            logits: torch.Tensor = self._network.class_predictor(features, queries[None])[0][0]
            return logits.sigmoid()  # [patches, spans]

        scores, matching = self._metered(match, ("match", len(labels)))
        return ToolResult(
            regions=tuple(_boxes(image, window, centres, scores, labels, threshold)),
            usage=encoding + embedding + matching,
            shared={digest_of([self._network.name_or_path, image.digest, window]): encoding},
        )

    def _embed(self, phrases: tuple[str, ...]) -> tuple[tuple[str, ...], torch.Tensor, Usage]:
        """The phrase of each span, and the spans' queries."""
        labels, spans = zip(
            *((phrase, ids) for phrase in phrases for ids in self._spans(phrase)), strict=True
        )
        text = self._processor.tokenizer.pad({"input_ids": list(spans)}, return_tensors="pt")
        queries, usage = self._metered(
            lambda: self._towers.get_text_features(**text.to(self._network.device)).pooler_output,
            ("text", *text["input_ids"].shape),
        )
        return labels, queries, usage

    def _encode(self, image: Image, window: Window) -> tuple[tuple[torch.Tensor, torch.Tensor], Usage]:
        def encode() -> tuple[torch.Tensor, torch.Tensor]:
            pixels = self._processor.image_processor(_part(image, window), return_tensors="pt").pixel_values
            grid = self._network.image_embedder(pixels.to(self._network.device))[0]
            features = grid.flatten(1, 2)  # [1, patches, width]
            centres = self._network.box_predictor(features, grid)[0]
            if self._network.config.model_type == "owlv2":
                # Its boxes are shares of the square to which it pads the image.
                size = centres.new_tensor([window[2] - window[0], window[3] - window[1]])
                centres = centres * (size.max() / size).repeat(2)
            return features, centres

        return self._metered(encode, "picture")  # Every picture is scaled to one size.

    def _metered(self, forward: Callable[[], Result], shape: Hashable) -> tuple[Result, Usage]:
        """Counting FLOPs takes longer than a small pass does, so it is done once for each shape."""
        result, usage = metered(forward, self._flops.get(shape))
        self._flops[shape] = usage.flops
        return result, usage

    def _spans(self, phrase: str) -> list[list[int]]:
        """The text encoder reads 16 tokens, so a long phrase becomes overlapping spans."""
        tokenizer = self._processor.tokenizer
        ids = tokenizer(phrase, add_special_tokens=False, split_special_tokens=True).input_ids
        room = self._network.config.text_config.max_position_embeddings - 2
        last = max(0, len(ids) - room)
        starts = [*range(0, last, room // 2), last]
        if len(starts) > MAX_SPANS:
            # A long text names its subject at the start or asks about it at the end.
            starts = starts[: MAX_SPANS // 2] + starts[-MAX_SPANS // 2 :]
        return [
            [tokenizer.bos_token_id, *ids[start : start + room], tokenizer.eos_token_id] for start in starts
        ]


class GroundingDino(Detector):
    """Fuses image and text early, so each call pays for the image again."""

    USUAL_THRESHOLD = 0.3

    def _find(self, image: Image, window: Window, phrases: Sequence[str], threshold: float) -> ToolResult:
        tokenizer = self._processor.tokenizer
        share = (self._network.config.max_text_len - 2) // len(phrases) - 1
        ids, spans = [tokenizer.cls_token_id], []
        for phrase in phrases:
            # The network takes a full stop or a question mark as the end of a phrase.
            words = phrase.lower().replace(".", " ").replace("?", " ")
            tokens = tokenizer(words, add_special_tokens=False, split_special_tokens=True).input_ids[-share:]
            spans.append(slice(len(ids), len(ids) + max(1, len(tokens))))
            ids += [*tokens, tokenizer.convert_tokens_to_ids(".")]

        def detect() -> Any:
            device = self._network.device
            inputs = self._processor.image_processor(_part(image, window), return_tensors="pt").to(device)
            return self._network(
                **inputs, input_ids=torch.tensor([[*ids, tokenizer.sep_token_id]], device=device)
            )

        output, usage = metered(detect)
        by_token = output.logits[0].sigmoid()  # [queries, tokens]
        scores = torch.stack([by_token[:, span].amax(1) for span in spans], dim=1)
        return ToolResult(
            regions=tuple(_boxes(image, window, output.pred_boxes[0], scores, phrases, threshold)),
            usage=usage,
        )


FAMILIES: dict[str, type[Detector]] = {
    "owlvit": Owl,
    "owlv2": Owl,
    "grounding-dino": GroundingDino,
}


def check(name: str) -> Any:
    return read_config(name, WHAT, FAMILIES)


def load(name: str, device: str) -> Detector:
    family = FAMILIES[check(name).model_type]
    return family(*load_pair(name, WHAT, device, AutoModelForZeroShotObjectDetection, AutoProcessor))


def _part(image: Image, window: Window) -> PIL.Image.Image:
    """Processors turn their input into floats before they scale it, so a large one is scaled here."""
    part = image.cropped(window)
    part.thumbnail((LARGEST_INPUT, LARGEST_INPUT))
    return part


def _boxes(
    image: Image,
    window: Window,
    centres: torch.Tensor,
    scores: torch.Tensor,
    labels: Sequence[str],
    threshold: float,
) -> Iterator[Box]:
    """`centres` is [boxes, (x, y, width, height)] and `scores` is [boxes, labels]."""
    best, which = scores.max(dim=1)
    corners = torch.cat([centres[:, :2] - centres[:, 2:] / 2, centres[:, :2] + centres[:, 2:] / 2], 1).clamp(
        0, 1
    )
    within = corners.new_tensor(as_box(image, window).xyxy(1, 1))
    corners = within[:2].repeat(2) + corners * (within[2:] - within[:2]).repeat(2)
    for index in best.argsort(descending=True, stable=True)[:CANDIDATES].tolist():
        left, top, right, bottom = (min(round(edge, 5), 1) for edge in corners[index].tolist())
        if best[index] >= threshold and left < right and top < bottom:
            yield Box(
                image=image.digest,
                left=left,
                top=top,
                right=right,
                bottom=bottom,
                label=labels[int(which[index])],
                score=float(best[index]),
            )
