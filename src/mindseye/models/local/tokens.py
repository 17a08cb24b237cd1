"""A request as the decoder reads it, with the place of every character and every patch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.errors import ModelError
from mindseye.core.image import Image
from mindseye.core.model import AttentionMap, Request
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage
from mindseye.models.local import patches
from mindseye.models.local.cache import ByteCache
from mindseye.models.local.chat import TILED_TYPES, Chat
from mindseye.models.local.vision import EncodedImage, Vision
from mindseye.models.local.vocabulary import Vocabulary
from mindseye.neural.metering import metered

GRID_CACHE_BYTES = 128 * 2**20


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


@dataclass(frozen=True)
class _GridImage(EncodedImage):
    grid: torch.Tensor  # [1, 3]: frames, rows and columns of patches, before they are merged


class Embedder:
    def __init__(self, network: Any, chat: Chat, vocabulary: Vocabulary, vision: Vision | None) -> None:
        """`vision` is the engine's, whose cache is shared. Without it, images are encoded as Qwen2-VL's."""
        self._network, self._chat, self._vocabulary, self._vision = network, chat, vocabulary, vision
        self._grid_images: ByteCache[EncodedImage] = ByteCache(GRID_CACHE_BYTES)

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
                encoded = (self._vision.encode if self._vision else self._encode_grid)(image, request)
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
        return Tokens(ids, characters, placed, embeddings, self._positions(row, placed))

    def _characters(self, text: str, prompt: list[int]) -> list[tuple[int, int]]:
        tokenizer = self._chat.processor.tokenizer
        for add_marks in (False, True):
            found = tokenizer(text, add_special_tokens=add_marks, return_offsets_mapping=True)
            if found["input_ids"] == prompt and "offset_mapping" in found:
                return list(found["offset_mapping"])
        raise ModelError("The model's tokenizer cannot say which characters each token spells.")

    def _encode_grid(self, image: Image, request: Request) -> EncodedImage:
        key = digest_of([image.digest, self._chat.picture_size(image, request)])
        if cached := self._grid_images.get(key):
            return cached
        inputs = self._chat.process(
            self._chat.image_token, [self._chat.picture(image, request)], whole_prompt=False
        ).to(self._network.device)
        grid = inputs["image_grid_thw"]
        output, usage = metered(
            lambda: self._network.get_image_features(inputs["pixel_values"], grid, return_dict=True)
        )
        [features] = output.pooler_output
        encoded = _GridImage(key, inputs["input_ids"][0].tolist(), features, usage + Usage(images=1), grid)
        self._grid_images.put(key, encoded, features.nbytes)
        return encoded

    def _patches(self, image: Image, encoded: EncodedImage) -> patches.Patches:
        processor, count = self._chat.processor, len(encoded.features)
        if isinstance(encoded, _GridImage):
            return patches.in_rows(*(encoded.grid[0, 1:] // processor.image_processor.merge_size).tolist())
        if self._network.config.model_type in TILED_TYPES:
            return patches.in_tiles(count, processor.tokenizer.decode(encoded.token_ids))
        return patches.in_square(count, image.width, image.height, processor.image_processor)

    def _positions(self, row: torch.Tensor, placed: list[PlacedImage]) -> torch.Tensor:
        grids = [each.encoded.grid for each in placed if isinstance(each.encoded, _GridImage)]
        if not grids:
            return torch.arange(row.shape[1], device=row.device)[None]
        is_image = (row == self._network.config.image_token_id).int()
        positions: torch.Tensor = self._network.model.get_rope_index(row, is_image, torch.cat(grids))[0]
        return positions
