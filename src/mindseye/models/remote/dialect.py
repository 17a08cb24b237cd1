"""The body of a chat request, and how it changes for a server that rejects a parameter."""

import json
import logging
import re
from collections.abc import Mapping, Set
from typing import Any

from mindseye.core.image import Image
from mindseye.core.model import Message, Request

log = logging.getLogger(__name__)

# Some servers refuse to give more.
TOP_LOGPROBS = 5
# What losing each parameter means. Where a complaint names several, the first here is given up first.
_CONSEQUENCES = {
    "logprobs": "its answers have no confidence",
    "top_logprobs": "its choices have no probabilities",
    "response_format": "JSON is asked for in the prompt only",
    "seed": "its samples cannot be reproduced",
    "chat_template_kwargs": None,  # Servers take either this or the next.
    "reasoning_effort": "--thinking may have no effect",
    "top_k": None,  # A server that knows neither applies neither.
    "repetition_penalty": None,
    "top_p": "it samples with its own top_p",
    "temperature": "replies are sampled at its own temperature, not at the one in the run's settings",
    "max_tokens": None,  # It is sent as max_completion_tokens instead, which means the same.
}
_NAMED_BY = {name: re.compile(rf"\b{name}\b", re.IGNORECASE) for name in _CONSEQUENCES} | {
    "response_format": re.compile(r"response.format|schema|grammar|structured.output", re.IGNORECASE)
}


class Dialect:
    """What one server has been seen to reject. It is learnt from its replies, never from a model's name."""

    def __init__(self, model: str, extra_body: Mapping[str, Any]) -> None:
        self._model, self.extra_body = model, extra_body
        self.rejected: frozenset[str] = frozenset()

    def body(self, request: Request, urls: Mapping[Image, str], without: Set[str]) -> dict[str, Any]:
        schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.json_schema}}
        # Ollama ignores max_completion_tokens silently, while servers that need it say so.
        limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
        body = {
            "model": self._model,
            "messages": [_message(message, urls) for message in request.messages],
            limit: max(1, request.max_tokens),
            "temperature": request.temperature,
            # vLLM would apply the checkpoint's own, and a top_k of 1 makes every sample the same.
            **({"top_p": 1.0, "top_k": -1, "repetition_penalty": 1.0} if request.temperature > 0 else {}),
            "chat_template_kwargs": request.thinking and {"enable_thinking": request.thinks},
            "reasoning_effort": {"off": "none", "on": "medium"}.get(request.thinking or "", request.thinking),
            "tools": list(request.tools) or None,
            "seed": request.seed,
            "logprobs": request.want_confidence or None,
            "top_logprobs": TOP_LOGPROBS if request.want_confidence and "logprobs" not in without else None,
            "ignore_eos": request.ignore_eos or None,
            "response_format": schema if request.json_schema else None,
        }
        body = {name: value for name, value in body.items() if name not in without}
        for name, value in self.extra_body.items():
            own = body.get(name)
            body[name] = own | value if isinstance(own, dict) and isinstance(value, dict) else value
        return {name: value for name, value in body.items() if value is not None}

    def learn(self, without: Set[str]) -> None:
        """Call this once a request has worked without these, which shows that they were the cause."""
        for name in sorted(without - self.rejected):
            if consequence := _CONSEQUENCES[name]:
                log.warning("The server rejects `%s` for %r, so %s.", name, self._model, consequence)
        self.rejected |= without


def blamed_parameter(complaint: str, body: Mapping[str, Any]) -> str | None:
    return next((name for name, words in _NAMED_BY.items() if name in body and words.search(complaint)), None)


def _message(message: Message, urls: Mapping[Image, str]) -> dict[str, Any]:
    texts = [part for part in message.parts if isinstance(part, str)]
    if message.tool_calls:
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.values)},
            }
            for call in message.tool_calls
        ]
        return {"role": message.role, "content": "\n".join(texts) or None, "tool_calls": calls}
    if len(texts) == len(message.parts):
        answers = {"tool_call_id": message.call_id} if message.call_id else {}
        return {"role": message.role, "content": "\n".join(texts), **answers}
    parts = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": urls[part]}}
        for part in message.parts
    ]
    return {"role": message.role, "content": parts}
