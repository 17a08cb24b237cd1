"""Any other architecture: one request at a time, through transformers' own `generate`."""

import time
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any

import torch
from transformers import GenerationConfig

from mindseye.core.model import Reply, Request
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage
from mindseye.models.local.chat import Chat
from mindseye.models.local.vocabulary import Vocabulary
from mindseye.models.local.writer import Listener, Writer
from mindseye.neural.metering import flop_counter, linear_weights
from mindseye.neural.worker import WORKER


class PlainEngine:
    def __init__(self, network: Any, chat: Chat, vocabulary: Vocabulary) -> None:
        self._network, self._chat, self._vocabulary = network, chat, vocabulary
        # The writer samples and stops, so none of the checkpoint's own settings may act.
        usual = network.generation_config
        network.generation_config = GenerationConfig(
            bos_token_id=usual.bos_token_id, decoder_start_token_id=usual.decoder_start_token_id
        )
        parts = torch.nn.ModuleList([network.get_decoder(), network.get_output_embeddings()])
        self._token_flops = 2 * linear_weights(parts)

    def submit(self, request: Request, listener: Listener = None) -> Future[Reply]:
        return WORKER.submit(self._generate, request, listener)

    def _generate(self, request: Request, listener: Listener) -> Reply:
        text = self._chat.text(request)
        inputs = self._chat.process(text, [self._chat.picture(image, request) for image in request.images])
        inputs = inputs.to(self._network.device, self._network.dtype)
        token_ids = inputs["input_ids"][0].tolist()
        writer = Writer(request, self._vocabulary, len(token_ids), listener)
        counting, counter = ExitStack(), flop_counter()
        moments, writing = [time.perf_counter()], True

        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            nonlocal writing
            # Counting slows each operation, so only the pass over the prompt is counted.
            counting.close()
            moments.append(time.perf_counter())
            writing = writing and writer.advance(logits[0].float().cpu())
            forced = torch.full_like(logits, -torch.inf)
            forced[0, writer.fed[-1] if writing else 0] = 0
            return forced

        def finished(tokens: torch.Tensor, _: torch.Tensor, **__: Any) -> torch.Tensor:
            return torch.tensor([not writing], device=tokens.device)

        with torch.inference_mode(), counting:
            counting.enter_context(counter)
            self._network.generate(
                **inputs,
                max_new_tokens=writer.most_tokens + 1,
                logits_processor=[choose],
                stopping_criteria=[finished],
            )
        image_token = getattr(self._network.config, "image_token_id", None)
        prompt = Usage(
            images=len(request.images),
            input_tokens=len(token_ids),
            image_tokens=None if image_token is None else token_ids.count(image_token),
            flops=counter.get_total_flops(),
            seconds=moments[1] - moments[0],
        )
        views = [[image.digest, self._chat.picture_size(image, request)] for image in request.images]
        work = Usage(flops=self._token_flops * len(writer.fed), seconds=moments[-1] - moments[1])
        return writer.reply(work, {digest_of([text, views]): prompt})
