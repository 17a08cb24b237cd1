"""A request as the decoder reads it, with the place of every character and every patch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.model import AttentionMap, Request
from mindseye.errors import ModelError
from mindseye.models.local import patches
from mindseye.models.local.chat import Chat
from mindseye.models.local.decoder import Decoder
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
    embeddings: torch.Tensor  # [1, tokens, as wide as `Decoder.embed` makes them]
    positions: torch.Tensor  # [1, tokens], or [3, 1, tokens] for time, row and column


class Embedder:
    def __init__(
        self, network: Any, chat: Chat, vocabulary: Vocabulary, vision: Vision, decoder: Decoder
    ) -> None:
        self._decoder = decoder
        self._network, self._chat, self._vocabulary, self._vision = network, chat, vocabulary, vision

    @torch.no_grad()
    def embed(self, request: Request, written: Sequence[int] = ()) -> Tokens:
        """The prompt of `request`, and then the tokens `written` after it."""
        text, image_token = self._chat.text(request), self._network.config.image_token_id
        prompt = self._chat.token_ids(text)
        [placeholder] = self._vocabulary.encode(self._chat.image_token)[-1:]
        if prompt.count(placeholder) != len(request.images):
            raise ModelError("The model's chat template does not give each image one place in the prompt.")
        images = self._vision.encode(request, lambda more: self._vocabulary.check_room(len(prompt) + more))
        ids: list[int] = []
        characters: list[tuple[int, int]] = []
        placed: list[PlacedImage] = []
        for token, spelled in zip(prompt, self._characters(text, prompt), strict=True):
            expanded = [token]
            if token == placeholder:
                image, encoded = request.images[len(placed)], images[len(placed)]
                expanded = encoded.token_ids
                places = [len(ids) + index for index, each in enumerate(expanded) if each == image_token]
                cells = self._chat.family.patches(image, expanded, len(places), encoded.grid)
                placed.append(PlacedImage(encoded, places, cells))
            ids += expanded
            characters += [spelled] * len(expanded)
        ids += written
        self._vocabulary.check_room(len(ids))
        embeddings = self._decoder.embed(ids, [each.features for each in images])[None]
        positions = self._vision.positions(ids, [each.encoded for each in placed])
        return Tokens(ids, characters, placed, embeddings, positions)

    def _characters(self, text: str, prompt: list[int]) -> list[tuple[int, int]]:
        tokenizer = self._chat.processor.tokenizer
        for add_marks in (False, True):
            found = tokenizer(text, add_special_tokens=add_marks, return_offsets_mapping=True)
            if found["input_ids"] == prompt and "offset_mapping" in found:
                return list(found["offset_mapping"])
        raise ModelError("The model's tokenizer cannot say which characters each token spells.")
