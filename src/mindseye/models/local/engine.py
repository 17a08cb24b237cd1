"""Continuous batching: rows join when their prompt is read, and leave when their reply ends."""

import heapq
import logging
import threading
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

import torch
from cachetools import LRUCache

from mindseye.core.image import Image
from mindseye.core.model import Reply, Request
from mindseye.core.usage import Usage
from mindseye.models.adapters import Lora
from mindseye.models.local.batch import Batch, page_names
from mindseye.models.local.chat import Chat
from mindseye.models.local.decoder import Decoder
from mindseye.models.local.guessing import Guesser
from mindseye.models.local.lora import merged, read_factors
from mindseye.models.local.prefill import Prefiller
from mindseye.models.local.prompt import Piece, count_tokens, split_prompt
from mindseye.models.local.vision import Vision
from mindseye.models.local.vocabulary import Vocabulary
from mindseye.models.local.writer import Listener, Writer, settle
from mindseye.models.neural.hardware import is_out_of_memory
from mindseye.models.neural.worker import WORKER

logger = logging.getLogger(__name__)

# A row joins only if the batch has room for this many more steps, so that few are put out again.
LOOKAHEAD = 64
REMEMBERED_IMAGES = 1024
READ_TOGETHER = 8
# Each holds its own copy of the layers that it changes. This many serve the folds of a cross-fit.
KEPT_ADAPTERS = 6
# A step of so many tokens takes little longer than one of a single token, on quick kernels and on others.
FREE_TOKENS, FEW_FREE_TOKENS = 16, 4
# A reply that is still going after this many steps is worth the company of other items' replies.
LONG_REPLY = 12

# Its image's place in the queue, its own ticket, and the request.
_Arrival = tuple[int, int, Request, Listener, Lora | None, Future[Reply]]


@dataclass
class _Row:
    decoder: Decoder
    images: tuple[Image, ...]
    pieces: list[Piece]
    writer: Writer
    future: Future[Reply]
    prompt_length: int
    prompt_cost: dict[str, Usage] = field(default_factory=dict)
    seconds: float = 0.0
    steps: int = 0

    @cached_property
    def guesser(self) -> Guesser:
        return Guesser(self.pieces)

    @cached_property
    def page_names(self) -> list[str]:
        return page_names(self.pieces)

    @property
    def planned_length(self) -> int:
        return self.prompt_length + min(self.writer.most_tokens, len(self.writer.fed) + LOOKAHEAD)


class Engine:
    """All but `submit` and `wants_more` runs on the worker, in small turns, so that tools get turns too."""

    def __init__(
        self, network: Any, chat: Chat, vocabulary: Vocabulary, max_rows: int, cache_bytes: int
    ) -> None:
        self._chat, self._vocabulary, self._max_rows = chat, vocabulary, max_rows
        self._decoder = Decoder(network, vocabulary.letters)
        self._network = network
        self._adapted: LRUCache[str, Decoder] = LRUCache(KEPT_ADAPTERS)
        self.vision = Vision(network, chat, cache_bytes // 32)
        # More than the batch, or a full batch would push out the prefixes that its items ask on next.
        self.prefiller = Prefiller(self.vision, cache_bytes * 20 // 32)
        self.batch = Batch(self._decoder, cache_bytes * 11 // 32)
        self._arrived: list[_Arrival] = []
        self._tickets = count(1)
        self._first_seen: LRUCache[str, int] = LRUCache(REMEMBERED_IMAGES)
        self._waiting: deque[_Row] = deque()
        self._running: list[_Row] = []
        self._lock = threading.Lock()
        self._scheduled = self._draining = False

    def submit(self, request: Request, listener: Listener = None, lora: Lora | None = None) -> Future[Reply]:
        """Cancelling the future drops the request at the next turn."""
        future: Future[Reply] = Future()
        with self._lock:
            # Requests on an image that is already under way go first, while its prefix is still cached.
            ticket = place = next(self._tickets)
            for image in request.images[:1]:
                place = self._first_seen.setdefault(image.digest, ticket)
            heapq.heappush(self._arrived, (place, ticket, request, listener, lora, future))
            if not self._scheduled:
                self._scheduled = True
                WORKER.submit(self._turn)
        return future

    def wants_more(self) -> bool:
        """Whether the worker does nothing but write long replies, which others could join at little cost."""
        rows = list(self._running)
        only_writes = WORKER.pending == 1 and not (self._arrived or self._waiting)
        return only_writes and len(rows) < self._max_rows and any(row.steps >= LONG_REPLY for row in rows)

    def _turn(self) -> None:
        with torch.inference_mode():
            try:
                self._work()
            # Whatever went wrong, the batch's memory is suspect, and no caller may be left waiting.
            except Exception as error:
                if len(self._running) == 1 or not self._make_room(error):
                    for row in self._running:
                        settle(row.future, error)
                    self._running.clear()
                    self.batch.clear()
        with self._lock:
            self._scheduled = bool(self._arrived or self._waiting or self._running)
            if self._scheduled:
                WORKER.submit(self._turn)

    def _work(self) -> None:
        """Reading prompts comes before decoding, because a step costs less for each row in a full batch."""
        self._draining = self._draining and bool(self._running)
        if arrival := self._next_arrival():
            self._prepare(arrival)
        elif self._waiting and self._has_room_for(self._waiting[0]):
            self._admit(self._waiting.popleft())
        elif self._running:
            self._decode()

    def _next_arrival(self) -> _Arrival | None:
        """A request joins others that wait only if it has their images, so that one pass reads them all."""
        with self._lock:
            if not self._arrived or self._draining or len(self._waiting) >= READ_TOGETHER:
                return None
            _, _, request, *_ = self._arrived[0]
            if self._waiting and request.images != self._waiting[0].images:
                return None
            return heapq.heappop(self._arrived)

    def _has_room_for(self, row: _Row) -> bool:
        lengths = [member.planned_length for member in (*self._running, row)]
        return len(lengths) <= self._max_rows and self.batch.fits(lengths, row.page_names)

    def _make_room(self, error: Exception) -> bool:
        """If memory ran out and rows hold some, halve the batch. Its rows go on from what they wrote."""
        if not (is_out_of_memory(error) and self._running):
            return False
        self._max_rows = max(1, len(self._running) // 2)
        logger.warning("Memory ran out, so the batch now holds at most %d rows.", self._max_rows)
        self._waiting.extendleft(reversed(self._running))
        self._running.clear()
        self.batch.clear()
        self.prefiller.cache.clear()
        return True

    def _prepare(self, arrival: _Arrival) -> None:
        *_, request, listener, lora, future = arrival
        if future.cancelled():
            return
        try:
            adapter = lora.digest if lora else None
            pieces = split_prompt(request, self._chat, self.vision, self._vocabulary, adapter)
            length = count_tokens(pieces)
            self._waiting.append(
                _Row(
                    self._decoder_with(lora) if lora else self._decoder,
                    request.images,
                    pieces,
                    Writer(request, self._vocabulary, length, listener, self._chat.think_marks),
                    future,
                    length,
                )
            )
        except Exception as error:
            if is_out_of_memory(error) and self._running:
                # The encoder needs what the batch holds, so this image waits until the batch is done.
                self._draining = True
                with self._lock:
                    heapq.heappush(self._arrived, arrival)
            else:
                settle(future, error)

    def _decoder_with(self, lora: Lora) -> Decoder:
        if lora.digest not in self._adapted:
            factors, layers = read_factors(lora, self._network), self._network.get_decoder().layers
            self._adapted[lora.digest] = self._decoder.with_layers([merged(one, factors) for one in layers])
        return self._adapted[lora.digest]

    def _admit(self, row: _Row) -> None:
        if row.future.cancelled():
            return
        try:
            prefilled = self.prefiller.read(
                row.pieces, row.writer.fed, row.decoder, [each.pieces for each in self._waiting]
            )
        except Exception as error:
            self._waiting.appendleft(row)
            if not self._make_room(error):
                settle(self._waiting.popleft().future, error)
            return
        row.prompt_cost = prefilled.cost
        if self._advance(row, prefilled.logits):
            # In this order, a row whose memory cannot be had is put back with the rest.
            self._running.append(row)
            self.batch.add(row.decoder, prefilled.states, prefilled.next_position, row.page_names)

    def _decode(self) -> None:
        while not self.batch.fits([length + 1 for length in self.batch.lengths]):
            self._waiting.appendleft(self._remove(len(self._running) - 1))
        started = time.perf_counter()
        is_quick = self._decoder.compiled or self._decoder.device.type != "cpu"
        spare = (FREE_TOKENS if is_quick else FEW_FREE_TOKENS) // len(self._running) - 1
        fed = [[row.writer.fed[-1], *row.guesser.after(row.writer.fed, spare)] for row in self._running]
        logits = self.batch.step(fed)
        seconds = (time.perf_counter() - started) / len(self._running)
        # Backwards, because the rows after one that leaves move up.
        for slot, row in reversed(list(enumerate(self._running))):
            row.seconds, row.steps = row.seconds + seconds, row.steps + 1
            for token, following in zip(fed[slot], logits[slot], strict=False):
                if token != row.writer.fed[-1]:
                    break
                self.batch.keep(slot)
                if row.future.cancelled() or not self._advance(row, following):
                    self._remove(slot)
                    break

    def _advance(self, row: _Row, logits: torch.Tensor) -> bool:
        """Whether the row goes on. If not, its future is settled."""
        try:
            if row.writer.advance(logits):
                return True
            fed = len(row.writer.fed)
            flops = self._decoder.flops(row.prompt_length, row.prompt_length + fed)
            work = Usage(flops=flops + (fed + 1) * self._decoder.logits_flops, seconds=row.seconds)
            settle(row.future, row.writer.reply(work, row.prompt_cost))
        except Exception as error:
            settle(row.future, error)
        return False

    def _remove(self, slot: int) -> _Row:
        self.batch.remove(slot)
        return self._running.pop(slot)
