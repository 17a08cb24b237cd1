"""Reading what a server sent, which may be any JSON at all."""

import json
import math
import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from mindseye.core.model import LONE_LETTER, FunctionCall, Reply, Request, answer_start
from mindseye.core.usage import Usage, WastedCall
from mindseye.errors import ModelError
from mindseye.io.json_text import json_values

_FAILED_FINISHES = {
    "content_filter": "The server's content filter blocked the reply.",
    "function_call_filter": "The server could not read the model's call of a tool.",
    "abort": "The server aborted the reply.",
    "error": "The server failed while it wrote the reply.",
}
_THINK_MARKS = (("<think>", "</think>"), ("<|channel>thought", "<channel|>"))


class Unusable(WastedCall, ModelError):
    """The server replied, and will charge for it, but there is no answer to take."""


def read_reply(body: Any, request: Request, seconds: float) -> Reply:
    """Raises `ModelError` unless `body` holds a reply of the model."""
    if _at(body, "error"):
        raise ModelError(f"The server sent an error: {read_complaint(body)}")
    choice = _at(body, "choices", 0)
    finish, message = _text(_at(choice, "finish_reason")), _at(choice, "message")
    finish, _, detail = finish.partition(":")
    if finish in _FAILED_FINISHES:
        detail = detail or (read_complaint(choice) if _at(choice, "error") else "")
        raise ModelError(f"{_FAILED_FINISHES[finish]} {detail.strip()}".strip())
    if not isinstance(message, dict) or not (message or finish):
        raise ModelError(f"The server's reply holds no message: {read_complaint(body)}")
    thinking, text = _split_thinking(_text(message.get("content")) or _text(message.get("refusal")))
    reasoning = _text(message.get("reasoning")) or _text(message.get("reasoning_content")) or thinking
    tokens = _at(choice, "logprobs", "content") if request.want_confidence else None
    calls = _function_calls(message.get("tool_calls"))
    if calls and not (request.tools or text):
        raise ModelError(
            f"The model called the tool {calls[0].name[:60]!r}, though none was offered. Try call-tools."
        )
    return Reply(
        text=text,
        tool_calls=calls,
        stop="length" if finish == "length" else "end",
        reasoning=reasoning or None,
        confidence=_confidence(tokens, text),
        letters=_letters(tokens, text),
        usage=read_usage(body, request, seconds),
    )


def _function_calls(calls: Any) -> tuple[FunctionCall, ...]:
    """Some servers leave out the id, or give the arguments as an object."""
    return tuple(
        FunctionCall(
            id=_text(_at(call, "id")) or f"call_{number}",
            name=_text(_at(call, "function", "name")),
            arguments=_text(given := _at(call, "function", "arguments")) or json.dumps(given or {}),
            extra_content=_at(call, "extra_content"),
        )
        for number, call in enumerate(calls if isinstance(calls, list) else ())
    )


def status_inside(body: Any) -> int | None:
    """A gateway that has begun its reply gives its provider's failure in the body."""
    code = _at(body, "error", "code") or _at(body, "choices", 0, "error", "code")
    return int(code) if str(code) in map(str, range(400, 600)) else None


def delay_inside(body: Any) -> str | None:
    """The seconds to wait, which Gemini gives in the body and not in a header."""
    details = _at(body, 0, "error", "details") or _at(body, "error", "details")
    delays = (_text(_at(one, "retryDelay")) for one in (details if isinstance(details, list) else ()))
    return next((found[1] for delay in delays if (found := re.fullmatch(r"([0-9.]{1,20})s", delay))), None)


def read_complaint(body: Any) -> str:
    """An error body's words, in the shapes of OpenAI, vLLM, llama.cpp, Ollama, FastAPI and OpenRouter."""
    body = body[0] if _at(body, 0, "error") else body  # Gemini sends it in a list.
    error = _at(body, "error") or _at(body, "choices", 0, "error") or _at(body, "detail") or body
    if isinstance(error, str):
        return error
    if _at(error, 0, "msg"):
        # Each entry also echoes the request, which would seem to blame every parameter.
        return "; ".join(f"{_at(entry, 'loc')}: {_at(entry, 'msg')}" for entry in error)
    message, parameter = _text(_at(error, "message")), _text(_at(error, "param"))
    if raw := _at(error, "metadata", "raw"):
        inner = next(json_values(raw[:100_000]), raw) if isinstance(raw, str) else raw
        return f"{message}: {read_complaint(inner)}"
    if not message:
        return json.dumps(error)
    return message if parameter in message else f"{message} ({parameter})"


def _at(value: Any, *path: str | int) -> Any:
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(_at(part, "text")) for part in content)
    # A reply cut inside an emoji ends in half a surrogate pair, which could not be saved.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def _split_thinking(content: str) -> tuple[str, str]:
    """A server with no reasoning parser leaves the tags in, and a chat template may write the first."""
    for opening, closing in _THINK_MARKS:
        thinking, closed, answer = content.partition(closing)
        if closed or content.lstrip().startswith(opening):
            return thinking.strip().removeprefix(opening).strip(), answer.lstrip()
    return "", content


def _bytes_of(token: Any) -> bytes:
    """A character may be split over tokens, whose texts are then only placeholders."""
    spelt = _at(token, "bytes")
    if isinstance(spelt, list) and spelt and all(type(one) is int and 0 <= one < 256 for one in spelt):
        return bytes(spelt)
    return _text(_at(token, "token")).encode()


def _confidence(tokens: Any, text: str) -> float | None:
    """The probability of the answer in `text`. The tokens may begin with hidden reasoning."""
    if not (isinstance(tokens, list) and tokens and text):
        return None
    pieces = list(map(_bytes_of, tokens))
    start, total = b"".join(pieces).rfind(text.encode()) + len(text[: answer_start(text)].encode()), 0.0
    end = 0
    for token, piece in zip(tokens, pieces, strict=True):
        end += len(piece)
        score = _at(token, "logprob")
        if not isinstance(score, int | float) or not score < 1:
            return None
        if end > start:
            total += max(score, -1000)
    return math.exp(min(total, 0))


def _letters(tokens: Any, text: str) -> dict[str, float]:
    """Spellings of one letter, such as "B" and " B", add up."""
    if not isinstance(tokens, list) or not (
        named := LONE_LETTER.search(text, answer_start(text)) or LONE_LETTER.search(text)
    ):
        return {}
    pieces = list(map(_bytes_of, tokens))
    start = b"".join(pieces).rfind(text.encode())
    place = bisect_right(list(accumulate(map(len, pieces))), start + len(text[: named.start()].encode()))
    rivals = _at(tokens, place, "top_logprobs")
    shares: dict[str, float] = {}
    for rival in rivals if start >= 0 and isinstance(rivals, list) else ():
        letter, score = _text(_at(rival, "token")).strip(" \n*().:"), _at(rival, "logprob")
        if LONE_LETTER.fullmatch(letter) and isinstance(score, int | float) and score < 1:
            shares[letter] = shares.get(letter, 0) + math.exp(max(score, -700))
    return {letter: math.log(share) for letter, share in shares.items()}


def _count(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 <= value < 2**31 else None


def read_usage(body: Any, request: Request, seconds: float) -> Usage:
    reported, images = _at(body, "usage"), len(request.images)
    # No prompt is empty, so a count of zero is a placeholder.
    read = _count(_at(reported, "prompt_tokens")) or None
    written = _count(_at(reported, "completion_tokens"))
    if read is None:
        written = written or None
    elif total := _count(_at(reported, "total_tokens")):
        # Some servers bill reasoning, but count it only in the total.
        written = max(written or 0, total - read)
    return Usage(
        calls=1,
        images=images,
        input_tokens=read,
        image_tokens=None if images else 0,
        output_tokens=written,
        reasoning_tokens=_count(_at(reported, "completion_tokens_details", "reasoning_tokens")),
        cached_tokens=_count(_at(reported, "prompt_tokens_details", "cached_tokens")) or 0,
        flops=None,
        seconds=seconds,
    )
