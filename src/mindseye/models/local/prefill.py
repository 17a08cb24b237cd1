"""Reading a prompt, from the end of the longest prefix that was read before."""

import time
from dataclasses import dataclass
from itertools import accumulate

import torch

from mindseye.core.usage import Usage
from mindseye.models.local.cache import ByteCache
from mindseye.models.local.decoder import Decoder
from mindseye.models.local.prompt import Piece
from mindseye.models.local.vision import Vision


@dataclass(frozen=True)
class _ReadPiece:
    states: torch.Tensor  # [layers, 2, key heads, tokens, head size]
    last_hidden: torch.Tensor  # [hidden]
    usage: Usage


@dataclass(frozen=True)
class Prefilled:
    states: torch.Tensor
    logits: torch.Tensor
    next_position: int
    cost: dict[str, Usage]
    """Of each image and piece, as when it was first read, so that a cache hit changes no cost."""


class Prefiller:
    def __init__(self, decoder: Decoder, vision: Vision, image_token_id: int, cache_bytes: int) -> None:
        self._decoder, self._vision, self._image_token_id = decoder, vision, image_token_id
        self.cache: ByteCache[_ReadPiece] = ByteCache(cache_bytes)

    def read(self, pieces: list[Piece], tail: list[int]) -> Prefilled:
        """`tail` is what a row had written when it was put out of the batch. It is not cached."""
        edges = [0, *accumulate(len(piece.token_ids) for piece in pieces)]
        states = self._decoder.empty_states(edges[-1] + len(tail))
        positions = self._vision.positions(
            [*(token for piece in pieces for token in piece.token_ids), *tail],
            [piece.image for piece in pieces if piece.image],
        )
        known: list[_ReadPiece] = []
        for index, piece in enumerate(pieces):
            if (cached := self.cache.get(piece.key)) is None:
                break
            states[:, :, :, edges[index] : edges[index + 1]] = cached.states
            known.append(cached)
        if len(known) < len(pieces):
            known += self._read_new(pieces[len(known) :], edges[len(known) :], positions, states)
        # A piece is useless without those before it, so the first must be the last to go.
        for piece, entry in reversed(list(zip(pieces, known, strict=True))):
            self.cache.put(piece.key, entry, entry.states.nbytes + entry.last_hidden.nbytes)
        last = known[-1].last_hidden
        if tail:
            last = self._decoder.read(self._decoder.embed(tail), positions, states, edges[-1])[-1]
        cost = {piece.image.key: piece.image.usage for piece in pieces if piece.image}
        cost |= {piece.key: entry.usage for piece, entry in zip(pieces, known, strict=True)}
        return Prefilled(states, self._decoder.logits(last[None])[0], int(positions.max()) + 1, cost)

    def _read_new(
        self, pieces: list[Piece], edges: list[int], positions: torch.Tensor, states: torch.Tensor
    ) -> list[_ReadPiece]:
        started = time.perf_counter()
        hidden = self._decoder.read(
            torch.cat([self._embed(piece) for piece in pieces]), positions, states, edges[0]
        )
        hidden[-1, 0].item()  # Waits for an accelerator to finish.
        seconds_per_token = (time.perf_counter() - started) / len(hidden)
        read = []
        for piece, start, end in zip(pieces, edges, edges[1:], strict=False):
            usage = Usage(
                input_tokens=end - start,
                image_tokens=len(piece.image.features) if piece.image else 0,
                flops=self._decoder.flops(start, end),
                seconds=seconds_per_token * (end - start),
            )
            read.append(
                _ReadPiece(states[:, :, :, start:end].clone(), hidden[end - edges[0] - 1].clone(), usage)
            )
        return read

    def _embed(self, piece: Piece) -> torch.Tensor:
        embeddings = self._decoder.embed(piece.token_ids)
        if piece.image is not None:
            places = [index for index, token in enumerate(piece.token_ids) if token == self._image_token_id]
            embeddings[places] = piece.image.features.to(embeddings.dtype)
        return embeddings
