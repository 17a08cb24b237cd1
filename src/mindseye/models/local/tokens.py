"""A request as the decoder reads it, with the place of every character and every patch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.image import Image
from mindseye.core.model import AttentionMap, Request
from mindseye.errors import ModelError
from mindseye.models.local import patches
from mindseye.models.local.chat import TILED_TYPES, Chat
from mindseye.models.local.vision import EncodedImage, Vision
from mindseye.models.local.vocabulary import Vocabulary


@dataclass(frozen=True)
class PlacedImage:
    encoded: EncodedImage
    places: list[int]
    """The positions of its image tokens, without the marks around and between tiles."""
    patches: patches.Patches

    def attention_map(self, attention: torch.Tensor) -> AttentionMap:
        """`attention` has a weight for each token of the sequence."""
        return self.patches.spread(attention[self.places])


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    characters: list[tuple[int, int]]
    """For each token of the prompt, the part of `Chat.text` that it spells."""
    images: list[PlacedImage]
    embeddings: torch.Tensor  # [1, tokens, hidden]
    positions: torch.Tensor  # [1, tokens], or [3, 1, tokens] for time, row and column


class Embedder:
    def __init__(self, network: Any, chat: Chat, vocabulary: Vocabulary, vision: Vision) -> None:
        self._network, self._chat, self._vocabulary, self._vision = network, chat, vocabulary, vision

    @torch.no_grad()
    def embed(self, request: Request, written: Sequence[int] = ()) -> Tokens:
        """The prompt of `request`, and then the tokens `written` after it."""
        text, image_token = self._chat.text(request), self._network.config.image_token_id
        prompt = self._chat.token_ids(text)
        if prompt.count(image_token) != len(request.images):
            raise ModelError("The model's chat template does not give each image one place in the prompt.")
        ids: list[int] = []
        characters: list[tuple[int, int]] = []
        placed: list[PlacedImage] = []
        for token, spelled in zip(prompt, self._characters(text, prompt), strict=True):
            expanded = [token]
            if token == image_token:
                image = request.images[len(placed)]
                encoded = self._vision.encode(image, request)
                expanded = encoded.token_ids
                places = [len(ids) + index for index, each in enumerate(expanded) if each == image_token]
                placed.append(PlacedImage(encoded, places, self._patches(image, encoded)))
            ids += expanded
            characters += [spelled] * len(expanded)
        ids += written
        self._vocabulary.check_room(len(ids))
        row = torch.tensor([ids], device=self._network.device)
        embeddings = self._network.get_input_embeddings()(row)
        for each in placed:
            embeddings[0, each.places] = each.encoded.features.to(embeddings.dtype)
        positions = self._vision.positions(ids, [each.encoded for each in placed])
        return Tokens(ids, characters, placed, embeddings, positions)

    def _characters(self, text: str, prompt: list[int]) -> list[tuple[int, int]]:
        tokenizer = self._chat.processor.tokenizer
        for add_marks in (False, True):
            found = tokenizer(text, add_special_tokens=add_marks, return_offsets_mapping=True)
            if found["input_ids"] == prompt and "offset_mapping" in found:
                return list(found["offset_mapping"])
        raise ModelError("The model's tokenizer cannot say which characters each token spells.")

    def _patches(self, image: Image, encoded: EncodedImage) -> patches.Patches:
        processor, count = self._chat.processor, len(encoded.features)
        if encoded.grid is not None:
            return patches.in_rows(*(encoded.grid[0, 1:] // processor.image_processor.merge_size).tolist())
        if self._network.config.model_type in TILED_TYPES:
            return patches.in_tiles(count, processor.tokenizer.decode(encoded.token_ids))
        return patches.in_square(count, image.width, image.height, processor.image_processor)
