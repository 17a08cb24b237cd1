"""One decoding step's attention: each row's new token attends to the pages that its table lists."""

import torch
from torch.nn.functional import embedding_bag, scaled_dot_product_attention

from mindseye.models.local.decoder import Decoder
from mindseye.models.local.pages import PAGE, Pages


class GatheredAttention:
    """Copies each row's pages side by side for torch's fused attention, which suits an accelerator."""

    def __init__(self, decoder: Decoder, pages: Pages, tables: list[list[int]], lengths: list[int]) -> None:
        self._pages, device, widest = pages, decoder.device, max(map(len, tables))
        padded = [table + table[:1] * (widest - len(table)) for table in tables]
        self._tables = torch.tensor(padded, device=device)
        ends = torch.tensor(lengths, device=device)
        self._last_pages, self._offsets = self._tables.gather(1, ends[:, None] // PAGE)[:, 0], ends % PAGE
        unseen = torch.arange(widest * PAGE, device=device) > ends[:, None, None, None]
        self._mask = torch.zeros_like(unseen, dtype=pages.keys[0].dtype).masked_fill_(unseen, -torch.inf)

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        keys, values = self._pages.keys[layer], self._pages.values[layer]
        keys[self._last_pages, :, :, self._offsets] = key[:, :, 0].to(keys.dtype)
        values[self._last_pages, :, self._offsets] = value[:, :, 0]
        return self._mix(query, keys, values, scale).reshape(query.shape)

    def _mix(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float
    ) -> torch.Tensor:
        keys, values = (
            part.transpose(0, 1)[:, self._tables].flatten(2, 3).transpose(0, 1).contiguous()
            for part in (keys.mT, values)
        )
        # Heads that share a key head become its queries, so its memory is read once.
        grouped = query.reshape(len(query), keys.shape[1], -1, query.shape[-1])
        return scaled_dot_product_attention(grouped, keys, values, self._mask, scale=scale)


class InPlaceAttention(GatheredAttention):
    """Reads the pages where they lie, which suits a processor.

    Both of attention's products are weighted sums of scattered rows, and that is what `embedding_bag` does:
    a page's scores sum its keys' features by the query, and the output sums the values by the weights.
    """

    def __init__(self, decoder: Decoder, pages: Pages, tables: list[list[int]], lengths: list[int]) -> None:
        super().__init__(decoder, pages, tables, lengths)
        key_head = torch.arange(decoder.heads) // (decoder.heads // decoder.key_heads)
        blocks = (self._tables[:, None] * decoder.key_heads + key_head[:, None]).int()[..., None]
        self._key_rows = (blocks * decoder.head_size + torch.arange(decoder.head_size).int()).flatten(0, 2)
        self._value_rows = (blocks * PAGE + torch.arange(PAGE).int()).flatten(0, 1).flatten(1)

    def _mix(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float
    ) -> torch.Tensor:
        rows, heads, _, size = query.shape
        for_each_page = query.to(keys.dtype).expand(rows, heads, self._tables.shape[1], size)
        scores = _weighted_sums(keys, self._key_rows, for_each_page).view(rows, heads, 1, -1)
        weights = torch.add(self._mask, scores, alpha=scale).softmax(-1)
        return _weighted_sums(values, self._value_rows, weights.to(values.dtype))


def _weighted_sums(pages: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return embedding_bag(
        rows, pages.flatten(0, 2), mode="sum", per_sample_weights=weights.reshape(rows.shape)
    )
