"""Writing one reply, a token at a time, from whichever engine supplies the logits."""

import math
import random
from bisect import bisect_right
from collections.abc import Callable, Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

import torch

from mindseye.core.model import Closing, Reply, Request, answer_start
from mindseye.core.usage import Usage
from mindseye.errors import ModelError
from mindseye.models.local.constraint import JsonConstraint
from mindseye.models.local.vocabulary import Vocabulary

# Yields a token for the model to read, and is sent the logits that follow it.
Steps = Generator[int, torch.Tensor, None]
Listener = Callable[[str], None] | None
CUE_ROOM = 8
THINKING_TOKENS = {"minimal": 128, "low": 512, "medium": 2048, "on": 2048, "high": 8192}


class Writer:
    def __init__(
        self,
        request: Request,
        vocabulary: Vocabulary,
        prompt_length: int,
        listener: Listener = None,
        think_marks: tuple[str, str] | None = None,
    ) -> None:
        closing = request.closing
        closing_room = 0 if closing is None else CUE_ROOM + (0 if closing.options else closing.max_tokens)
        vocabulary.check_room(prompt_length + closing_room)
        self._request, self._vocabulary, self._listener = request, vocabulary, listener
        room = vocabulary.context - prompt_length - closing_room
        self._think_end = think_marks[1] if think_marks and request.thinks else None
        wanted = (
            THINKING_TOKENS.get(request.thinking or "", THINKING_TOKENS["high"]) if self._think_end else 0
        )
        self._thinking_limit = min(wanted, room // 2)
        between = (
            len(vocabulary.encode(f"\n{self._think_end}\n\n{request.opening}")) if self._think_end else 0
        )
        self._limit = max(0, min(request.max_tokens, room - self._thinking_limit - between))
        self._constraint = JsonConstraint(request.json_schema, vocabulary) if request.json_schema else None
        # A generator of its own keeps a sample independent of its neighbours in the batch.
        self._random = random.Random(request.seed)
        self._fields: dict[str, Any] = {"text": "", "stop": "end"}
        self._steps: Steps | None = None
        self._written = self._cued = self._hidden = 0
        self._log_probabilities: list[float] = []
        self.most_tokens = self._thinking_limit + between + self._limit + closing_room
        self.fed: list[int] = []

    def advance(self, logits: torch.Tensor) -> bool:
        """Take the next logits (float32, on the CPU). True if `fed` has a new token to be read."""
        try:
            if self._steps is None:
                self._steps = self._write(logits)
                self.fed.append(next(self._steps))
            else:
                self.fed.append(self._steps.send(logits))
        except StopIteration:
            return False
        return True

    def reply(self, work: Usage, shared: dict[str, Usage]) -> Reply:
        """`shared` is the cost of the prompt, and `work` that of all after it."""
        own = Usage(
            calls=1, input_tokens=self._cued, output_tokens=self._written, reasoning_tokens=self._hidden
        )
        confidence = None if "scores" in self._fields else math.exp(sum(self._log_probabilities))
        usage = Usage.total([own, work, *shared.values()])
        return Reply(**self._fields, confidence=confidence, usage=usage, shared=shared)

    def _write(self, logits: torch.Tensor) -> Steps:
        closing = self._request.closing
        if self._think_end:
            logits = yield from self._think(logits, self._think_end)
        tokens: list[int] = []
        at_cue = self._request.max_tokens == 0
        while len(tokens) < self._limit and not at_cue:
            token = self._pick(logits)
            if token in self._vocabulary.ends and not self._request.ignore_eos:
                break
            tokens.append(token)
            if self._listener is not None:
                # A character that is split over tokens decodes to the replacement mark until it is whole.
                self._listener(self._vocabulary.decode(tokens).rstrip("\ufffd").strip())
            complete = self._constraint is not None and self._constraint.complete
            if closing is not None:
                at_cue = self._vocabulary.decode(tokens[-CUE_ROOM:]).endswith(closing.cue.strip())
            if len(tokens) == self._limit and not (complete or at_cue):
                self._fields["stop"] = "length"
            if closing is not None or not (complete or len(tokens) == self._limit):
                logits = yield token
            if complete:
                break
        self._fields["text"] = self._text(tokens)
        if closing is not None:
            yield from self._close(closing, logits, at_cue)
        elif start := answer_start(self._vocabulary.decode(tokens)):
            before = bisect_right(
                range(len(tokens)), start, key=lambda n: len(self._vocabulary.decode(tokens[: n + 1]))
            )
            del self._log_probabilities[:before]

    def _think(self, logits: torch.Tensor, end: str) -> Generator[int, torch.Tensor, torch.Tensor]:
        """Hidden reasoning, which is closed for the model at its limit. Then the reply is begun."""
        constraint, self._constraint = self._constraint, None
        tokens: list[int] = []
        closed = False
        while len(tokens) < self._thinking_limit and not closed:
            if (token := self._pick(logits)) in self._vocabulary.ends:
                break
            tokens.append(token)
            closed = self._vocabulary.spell(tokens[-len(end) :]).endswith(end)
            logits = yield token
        self._fields["reasoning"] = self._vocabulary.spell(tokens).removesuffix(end).strip()
        self._hidden, self._constraint, self._log_probabilities = self._written, constraint, []
        for token in self._vocabulary.encode(("" if closed else f"\n{end}") + f"\n\n{self._request.opening}"):
            self._cued += 1
            logits = yield token
        return logits

    def _text(self, tokens: list[int]) -> str:
        if self._constraint is not None and self._fields["stop"] == "length":
            return self._constraint.close(tokens)
        text = self._vocabulary.decode(tokens)
        if self._request.closing is not None:
            text = text.removesuffix(self._request.closing.cue.strip())
        return text.rstrip() if self._request.start else text.strip()

    def _close(self, closing: Closing, logits: torch.Tensor, at_cue: bool) -> Steps:
        self._constraint = None
        lead, options = self._vocabulary.split_options(closing) if closing.options else ([], [])
        for token in [*([] if at_cue else self._vocabulary.encode(closing.cue)), *lead]:
            self._cued += 1
            logits = yield token
        if options:
            self._written += 1
            self._fields["scores"] = tuple(_log_probabilities(logits)[options].tolist())
            return
        self._log_probabilities = []
        line: list[int] = []
        self._fields["stop"] = "end"
        while (token := self._pick(logits)) not in self._vocabulary.ends:
            line.append(token)
            if "\n" in self._vocabulary.decode(line).lstrip():
                break
            if len(line) >= closing.max_tokens:
                self._fields["stop"] = "length"
                break
            logits = yield token
        self._fields["closing_text"] = self._vocabulary.decode(line).strip().partition("\n")[0]

    def _pick(self, logits: torch.Tensor) -> int:
        if self._constraint is not None:
            logits = self._constraint.mask(logits)
        log_probabilities = _log_probabilities(logits)
        if self._request.temperature == 0:
            token = int(log_probabilities.numpy().argmax())
        else:
            cumulative = torch.softmax(log_probabilities.double() / self._request.temperature, 0).cumsum(0)
            token = int(torch.searchsorted(cumulative, self._random.random() * cumulative[-1], right=True))
        if self._constraint is not None:
            self._constraint.accept(token)
        self._written += 1
        self._log_probabilities.append(float(log_probabilities[token]))
        return token


def _log_probabilities(logits: torch.Tensor) -> torch.Tensor:
    log_probabilities = torch.log_softmax(logits, 0)
    # One NaN or infinite logit spoils them all, so the first tells.
    if math.isnan(log_probabilities[0]):
        raise ModelError("The model's logits are not numbers. Try --dtype float32 or bfloat16.")
    return log_probabilities


def settle(future: Future[Reply], result: Reply | Exception) -> None:
    # The caller may have cancelled a moment ago.
    with suppress(InvalidStateError):
        if isinstance(result, Reply):
            future.set_result(result)
        else:
            future.set_exception(result)
