"""The body of a chat request, and how it changes for a server that rejects a parameter."""

import json
import logging
import re
from collections.abc import Mapping, Set
from typing import Any

from mindseye.core.image import Image
from mindseye.core.model import Message, Request
from mindseye.core.record import digest_of

log = logging.getLogger(__name__)

# Some servers refuse to give more.
TOP_LOGPROBS = 5
# What losing each parameter means. Where a complaint names several, the first here is given up first.
_CONSEQUENCES = {
    "logprobs": "its answers have no confidence, and strategies steer by the checks instead",
    "top_logprobs": "its choices have no probabilities, and `search` follows its yes or no",
    "strict": None,  # Only some schemas can be enforced.
    "response_format": "JSON is asked for in the prompt only",
    "seed": "its samples cannot be reproduced",
    "chat_template_kwargs": None,  # Servers take either this or the next.
    "reasoning": "it does not think while it is offered tools",
    "reasoning_effort": "it thinks at the nearest effort that it takes, or else as it does by default",
    "top_k": None,  # A server that knows neither applies neither.
    "repetition_penalty": None,
    "top_p": "it samples with its own top_p",
    "temperature": "replies are sampled at its own temperature, not at the one in the run's settings",
    "max_tokens": None,  # It is sent as max_completion_tokens instead, which means the same.
}
_WARNINGS = _CONSEQUENCES | {"tools": "they are offered in words"}
_REMEDIES = {
    "logprobs": " A confidence needs log-probabilities, as from vLLM, llama.cpp or a local hf/ model.",
    "tools": " vLLM takes them with --enable-auto-tool-choice, if the model's chat template has tools.",
}
_REMEDY_IF_THINKING = " Some models give log-probabilities only with --thinking off."
# The values of `reasoning_effort` to try, in turn, for a level of --thinking.
_EFFORTS = {
    "off": ("none", "minimal", "low"),
    "minimal": ("minimal", "low"),
    "on": ("medium",),
    "xhigh": ("xhigh", "high"),
}
_ABOUT_A_SCHEMA = re.compile(r"response.format|schema|grammar|structured.output|\bstrict\b", re.IGNORECASE)
_NAMED_BY = {name: re.compile(rf"\b{name}\b", re.IGNORECASE) for name in _CONSEQUENCES} | {
    "strict": _ABOUT_A_SCHEMA,
    "response_format": _ABOUT_A_SCHEMA,
    "reasoning": re.compile(r"tools with reasoning", re.IGNORECASE),
    "reasoning_effort": re.compile(
        r"reasoning.effort|thinking.(budget|level|mode)|budget 0|reasoning is mandatory|support thinking",
        re.IGNORECASE,
    ),
}
# A model may take these at one effort and not at another.
_BY_EFFORT = frozenset({"logprobs", "top_logprobs", "top_p", "temperature"})


class Dialect:
    """What one server has been seen to reject. It is learnt from its replies, never from a model's name."""

    def __init__(self, model: str, extra_body: Mapping[str, Any]) -> None:
        self._model, self.extra_body = model, extra_body
        self._rejected: set[tuple[str, object]] = set()
        self._told: set[str] = set()
        self.no_tools: str | None = None
        """What showed that the server takes no tools."""

    def rejected(self, request: Request) -> set[str]:
        """What to leave out from the start: a parameter, or a value as in `reasoning_effort: none`."""
        return {name for name, scope in self._rejected if scope == _scope(name, request)}

    def body(self, request: Request, urls: Mapping[Image, str], without: Set[str]) -> dict[str, Any]:
        schema = {
            "name": "reply",
            "schema": request.json_schema,
            **({} if "strict" in without else {"strict": True}),
        }
        thinking = "off" if "reasoning" in without else request.thinking
        efforts = _EFFORTS.get(thinking, (thinking,)) if thinking else ()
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
            "reasoning_effort": next(
                (one for one in efforts if f"reasoning_effort: {one}" not in without), None
            ),
            "tools": list(request.tools) or None,
            "seed": request.seed,
            "logprobs": request.want_confidence or None,
            "top_logprobs": TOP_LOGPROBS if request.want_confidence and "logprobs" not in without else None,
            "ignore_eos": request.ignore_eos or None,
            "response_format": {"type": "json_schema", "json_schema": schema}
            if request.json_schema
            else None,
        }
        body = {name: value for name, value in body.items() if name not in without}
        for name, value in self.extra_body.items():
            own = body.get(name)
            body[name] = own | value if isinstance(own, dict) and isinstance(value, dict) else value
        return {name: value for name, value in body.items() if value is not None}

    def give_up(self, complaint: str, body: Mapping[str, Any], without: Set[str]) -> set[str] | None:
        """What to leave out at the next try, if anything is to blame. The user's own fields never are."""
        ours = body.keys() - self.extra_body.keys()
        ours |= {"strict"} if "response_format" in ours else set()
        ours |= {"reasoning"} if "tools" in ours and "reasoning_effort" not in self.extra_body else set()
        named = (name for name in _NAMED_BY if name in ours - without and _NAMED_BY[name].search(complaint))
        match next(named, None):
            case None:
                return None
            case "reasoning":
                # What was refused at the old effort may be taken with none.
                return {*(without - _BY_EFFORT), "reasoning"}
            case "reasoning_effort":
                return {*without, f"reasoning_effort: {body['reasoning_effort']}"}
            case name:
                return {*without, name}

    def learn(self, request: Request, without: Set[str]) -> None:
        """Call this once a request has worked without these, which shows that they were the cause."""
        self._rejected |= {(name, _scope(name, request)) for name in without}
        for name in sorted(without):
            self.warn_once(name, "rejects", request)

    def warn_once(self, what: str, treatment: str, request: Request) -> None:
        name = what.partition(":")[0]
        if _WARNINGS[name] and name not in self._told:
            self._told.add(name)
            remedy = _REMEDIES.get(name, "")
            remedy += _REMEDY_IF_THINKING if name == "logprobs" and request.thinking != "off" else ""
            log.warning(
                "The server %s `%s` for %r, so %s.%s", treatment, what, self._model, _WARNINGS[name], remedy
            )


def _scope(name: str, request: Request) -> object:
    """What two requests must share for a rejection of one to hold for the other."""
    if name in ("strict", "response_format"):
        return digest_of(request.json_schema)
    if name.startswith("reasoning"):
        return bool(request.tools)
    return (request.thinking, bool(request.tools)) if name in _BY_EFFORT else None


def _message(message: Message, urls: Mapping[Image, str]) -> dict[str, Any]:
    texts = [part for part in message.parts if isinstance(part, str)]
    if message.tool_calls:
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.values)},
                **({"extra_content": call.extra_content} if call.extra_content else {}),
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
