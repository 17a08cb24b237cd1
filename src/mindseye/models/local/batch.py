"""The keys and values of the rows that are being decoded together."""

import torch
from torch.nn.functional import scaled_dot_product_attention

from mindseye.models.local.decoder import Decoder

# Growing in steps makes reallocation rare.
ROW_STEP = 4
TOKEN_STEP = 32


class Batch:
    """Rows fill the first slots with no gaps, so one step reads one slice of each layer's memory."""

    def __init__(self, decoder: Decoder, max_bytes: int) -> None:
        self._decoder, self._max_bytes = decoder, max_bytes
        self.lengths: list[int] = []
        # An image's tokens may take up fewer positions than their number.
        self._shifts: list[int] = []
        self.clear()

    def clear(self) -> None:
        self.lengths.clear()
        self._shifts.clear()
        self._slots = self._capacity = 0
        # For each layer: [2, slots, key heads, capacity, head size]
        empty = self._decoder.empty_states(0)
        self._layers = [layer[:, None][:, :0] for layer in empty]

    @property
    def bytes(self) -> int:
        return sum(layer.nbytes for layer in self._layers)

    def fits(self, rows: int, tokens: int) -> bool:
        """One row always fits, since there is no smaller batch."""
        return rows <= 1 or self._size(rows, _round_up(tokens, TOKEN_STEP)) <= self._max_bytes

    def add(self, states: torch.Tensor, next_position: int) -> None:
        slot, length = len(self.lengths), states.shape[3]
        self._reserve(slot + 1, max([length, *self.lengths]) + 1)
        for layer, new in zip(self._layers, states, strict=True):
            layer[:, slot, :, :length] = new
        self.lengths.append(length)
        self._shifts.append(next_position - length)

    def remove(self, slot: int) -> None:
        """The last row takes the freed slot."""
        length, shift = self.lengths.pop(), self._shifts.pop()
        last = len(self.lengths)
        if slot < last:
            self.lengths[slot], self._shifts[slot] = length, shift
            for layer in self._layers:
                layer[:, slot, :, :length] = layer[:, last, :, :length]
        if not self.lengths:
            self.clear()

    def step(self, token_ids: list[int]) -> torch.Tensor:
        """Read one token in each row, and give the next logits: [rows, vocabulary]."""
        device, longest = self._decoder.device, max(self.lengths) + 1
        self._reserve(len(self.lengths), longest)
        ends = torch.tensor(self.lengths, device=device)[:, None, None, None]
        self._ends = ends.expand(-1, self._decoder.key_heads, 1, self._decoder.head_size)
        unseen = torch.arange(longest, device=device) > ends
        positions = ends[:, :, 0, 0] + torch.tensor(self._shifts, device=device)[:, None]
        self._mask = torch.zeros_like(unseen, dtype=self._decoder.dtype).masked_fill(unseen, -torch.inf)
        hidden = self._decoder.run(self._decoder.embed(token_ids)[:, None], positions, self)
        self.lengths = [length + 1 for length in self.lengths]
        return self._decoder.logits(hidden[:, 0])

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        rows, heads, _, size = query.shape
        keys, values = self._layers[layer][:, :rows, :, : self._mask.shape[-1]].unbind()
        keys.scatter_(2, self._ends, key)
        values.scatter_(2, self._ends, value)
        # Heads that share a key head become its queries, so its memory is read once and never copied.
        grouped = query.reshape(rows, self._decoder.key_heads, -1, size)
        output = scaled_dot_product_attention(grouped, keys, values, self._mask, scale=scale)
        return output.reshape(rows, heads, 1, size)

    def _size(self, slots: int, capacity: int) -> int:
        return slots * capacity * self._decoder.bytes_per_token

    def _reserve(self, rows: int, tokens: int) -> None:
        if rows <= self._slots and tokens <= self._capacity:
            return
        self._capacity = _round_up(tokens, TOKEN_STEP)
        self._slots = max(
            rows, min(_round_up(rows, ROW_STEP), self._max_bytes // self._size(1, self._capacity))
        )
        live, used = len(self.lengths), max(self.lengths, default=0)
        # A layer at a time, so that the old and the new memory are never both whole.
        for index, old in enumerate(self._layers):
            new = old.new_zeros(
                (2, self._slots, self._decoder.key_heads, self._capacity, self._decoder.head_size)
            )
            new[:, :live, :, :used] = old[:, :live, :, :used]
            self._layers[index] = new


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step
