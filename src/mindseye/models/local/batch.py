"""The rows that are being decoded together."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from mindseye.models.local.decoder import Decoder
from mindseye.models.local.paged_attention import GatheredAttention, InPlaceAttention
from mindseye.models.local.pages import Pages, pages_for
from mindseye.models.local.prompt import Piece
from mindseye.models.neural.native import PAGE


@dataclass
class _Slot:
    decoder: Decoder
    table: list[int]
    length: int
    position: int
    """Of the next token. An image's tokens may take up fewer positions than their number."""


def page_names(pieces: Sequence[Piece]) -> list[str]:
    """Each page that the prompt fills is named for the piece that it ends in."""
    keys = [piece.key for piece in pieces for _ in piece.token_ids]
    return [f"{key}:{page}" for page, key in enumerate(keys[PAGE - 1 :: PAGE])]


class Batch:
    def __init__(self, decoder: Decoder, max_bytes: int) -> None:
        self.pages = Pages(decoder, max_bytes)
        self.attention: type[InPlaceAttention | GatheredAttention] = (
            InPlaceAttention if decoder.device.type == "cpu" else GatheredAttention
        )
        self._slots: list[_Slot] = []

    def clear(self) -> None:
        self._slots.clear()
        self.pages.clear()

    @property
    def lengths(self) -> list[int]:
        return [slot.length for slot in self._slots]

    def fits(self, lengths: Sequence[int], names: Sequence[str] = ()) -> bool:
        """Whether the rows may grow to `lengths`. One length more is for a new row, with its page `names`.

        One row always fits, since there is no smaller batch.
        """
        held = sum(len(slot.table) for slot in self._slots) + len(self.pages.find(names))
        return len(lengths) <= 1 or self.pages.used + sum(map(pages_for, lengths)) - held <= self.pages.limit

    def add(self, decoder: Decoder, states: torch.Tensor, next_position: int, names: Sequence[str]) -> None:
        self._slots.append(_Slot(decoder, self.pages.store(states, names), states.shape[3], next_position))

    def remove(self, slot: int) -> None:
        self.pages.release(self._slots.pop(slot).table)

    def step(self, token_ids: Sequence[list[int]]) -> list[torch.Tensor]:
        """Read each row's tokens, and give the logits after each: [tokens, vocabulary] for a row.

        Tokens past the end of a row's page are left out. None counts as read until `keep` says so.
        """
        groups: dict[Decoder, list[int]] = {}
        for row, slot in enumerate(self._slots):
            groups.setdefault(slot.decoder, []).append(row)
        logits: dict[int, torch.Tensor] = {}
        for decoder, rows in groups.items():
            fed = [token_ids[row][: PAGE - self._slots[row].length % PAGE] for row in rows]
            found = self._step(decoder, [self._slots[row] for row in rows], fed)
            logits |= zip(rows, found.split_with_sizes(list(map(len, fed))), strict=True)
        return [logits[row] for row in range(len(self._slots))]

    def keep(self, slot: int) -> None:
        """One more of the row's tokens in the last step is part of its reply."""
        self._slots[slot].length += 1
        self._slots[slot].position += 1

    def _step(self, decoder: Decoder, slots: list[_Slot], token_ids: list[list[int]]) -> torch.Tensor:
        """For the rows of the plain model, or those of one adapter."""
        if full := [slot for slot in slots if slot.length % PAGE == 0]:
            for slot, page in zip(full, self.pages.blank(len(full)), strict=True):
                slot.table.append(page)
        widest = max(len(slot.table) for slot in slots)
        places = [
            (slot.table + slot.table[:1] * (widest - len(slot.table)), slot.length + at, [slot.position + at])
            for slot, fed in zip(slots, token_ids, strict=True)
            for at in range(len(fed))
        ]
        tables, lengths, positions = (
            torch.tensor(column, device=decoder.device) for column in zip(*places, strict=True)
        )
        hidden = decoder.embed([token for fed in token_ids for token in fed])[:, None]
        if decoder.compiled:
            rotary, pages = decoder.rotary(hidden, positions)[0], (self.pages.keys, self.pages.values)
            hidden = decoder.norm(decoder.compiled.step(hidden, rotary, tables, lengths, pages))
        else:
            hidden = decoder.run(hidden, positions, self.attention(decoder, self.pages, tables, lengths))
        return decoder.logits(hidden[:, 0])
