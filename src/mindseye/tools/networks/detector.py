"""Open-vocabulary detectors: the OWL family and Grounding DINO."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Protocol

import torch
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from mindseye.core.image import Box, Image
from mindseye.core.record import digest_of
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Usage
from mindseye.neural.metering import metered
from mindseye.tools.networks.loading import load_pair, read_config

WHAT = "an object detector"
CANDIDATES = 64
# An encoding takes 2 MB with the default network and 21 MB with the largest.
CACHED_ENCODINGS = 16
MAX_WINDOWS = 48


class Detector(Protocol):
    def find(self, image: Image, phrases: Sequence[str], min_score: float | None) -> ToolResult:
        """Candidate regions and their cost. With no `min_score`, the family's usual threshold holds."""


class Owl:
    """Encodes image and text apart, so more phrases on one image cost little."""

    USUAL_THRESHOLD = 0.1

    def __init__(self, network: Any, processor: Any) -> None:
        self._network, self._processor = network, processor
        self._encoded = lru_cache(CACHED_ENCODINGS)(self._encode)

    def find(self, image: Image, phrases: Sequence[str], min_score: float | None) -> ToolResult:
        (features, centres), encoding = self._encoded(image)
        labels, windows = zip(
            *((phrase, ids) for phrase in phrases for ids in self._windows(phrase)), strict=True
        )
        text = self._processor.tokenizer.pad({"input_ids": list(windows)}, return_tensors="pt")

        def match() -> torch.Tensor:
            towers = getattr(self._network, self._network.config.model_type)
            queries = towers.get_text_features(**text.to(features.device)).pooler_output
            logits: torch.Tensor = self._network.class_predictor(features, queries[None])[0][0]
            return logits.sigmoid()  # [patches, windows]

        scores, matching = metered(match)
        threshold = self.USUAL_THRESHOLD if min_score is None else min_score
        return ToolResult(
            regions=tuple(_boxes(image, centres, scores, labels, threshold)),
            usage=encoding + matching,
            shared={digest_of([self._network.name_or_path, image.digest]): encoding},
        )

    def _encode(self, image: Image) -> tuple[tuple[torch.Tensor, torch.Tensor], Usage]:
        def encode() -> tuple[torch.Tensor, torch.Tensor]:
            pixels = self._processor.image_processor(image.pixels(), return_tensors="pt").pixel_values
            grid = self._network.image_embedder(pixels.to(self._network.device))[0]
            features = grid.flatten(1, 2)  # [1, patches, width]
            centres = self._network.box_predictor(features, grid)[0]
            if self._network.config.model_type == "owlv2":
                # Its boxes are shares of the square to which it pads the image.
                side = max(image.width, image.height)
                centres = centres * centres.new_tensor([side / image.width, side / image.height] * 2)
            return features, centres

        return metered(encode)

    def _windows(self, phrase: str) -> list[list[int]]:
        """The text encoder reads 16 tokens, so a long phrase becomes overlapping windows."""
        tokenizer = self._processor.tokenizer
        ids = tokenizer(phrase, add_special_tokens=False, split_special_tokens=True).input_ids
        room = self._network.config.text_config.max_position_embeddings - 2
        last = max(0, len(ids) - room)
        starts = [*range(0, last, room // 2), last]
        if len(starts) > MAX_WINDOWS:
            # A long text names its subject at the start or asks about it at the end.
            starts = starts[: MAX_WINDOWS // 2] + starts[-MAX_WINDOWS // 2 :]
        return [
            [tokenizer.bos_token_id, *ids[start : start + room], tokenizer.eos_token_id] for start in starts
        ]


class GroundingDino:
    """Fuses image and text early, so each call pays for the image again."""

    USUAL_THRESHOLD = 0.3

    def __init__(self, network: Any, processor: Any) -> None:
        self._network, self._processor = network, processor

    def find(self, image: Image, phrases: Sequence[str], min_score: float | None) -> ToolResult:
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
            inputs = self._processor.image_processor(image.pixels(), return_tensors="pt").to(device)
            return self._network(
                **inputs, input_ids=torch.tensor([[*ids, tokenizer.sep_token_id]], device=device)
            )

        output, usage = metered(detect)
        by_token = output.logits[0].sigmoid()  # [queries, tokens]
        scores = torch.stack([by_token[:, span].amax(1) for span in spans], dim=1)
        threshold = self.USUAL_THRESHOLD if min_score is None else min_score
        return ToolResult(
            regions=tuple(_boxes(image, output.pred_boxes[0], scores, phrases, threshold)), usage=usage
        )


FAMILIES: dict[str, type[Owl | GroundingDino]] = {
    "owlvit": Owl,
    "owlv2": Owl,
    "grounding-dino": GroundingDino,
}


def check(name: str) -> Any:
    return read_config(name, WHAT, FAMILIES)


def load(name: str, device: str) -> Detector:
    family = FAMILIES[check(name).model_type]
    return family(*load_pair(name, WHAT, device, AutoModelForZeroShotObjectDetection, AutoProcessor))


def _boxes(
    image: Image, centres: torch.Tensor, scores: torch.Tensor, labels: Sequence[str], threshold: float
) -> Iterator[Box]:
    """`centres` is [boxes, (x, y, width, height)] and `scores` is [boxes, labels]."""
    best, which = scores.max(dim=1)
    corners = torch.cat([centres[:, :2] - centres[:, 2:] / 2, centres[:, :2] + centres[:, 2:] / 2], 1).clamp(
        0, 1
    )
    for index in best.argsort(descending=True, stable=True)[:CANDIDATES].tolist():
        left, top, right, bottom = (round(edge, 5) for edge in corners[index].tolist())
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
