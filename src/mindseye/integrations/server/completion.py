"""A result as a chat completion, whole or in chunks."""

import asyncio
import json
import re
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from mindseye.api.asking import Result, describe
from mindseye.core.dataurl import to_data_url
from mindseye.core.trace import Thought
from mindseye.core.usage import Usage
from mindseye.errors import MindseyeError
from mindseye.integrations.server.chat_request import ChatRequest
from mindseye.integrations.server.errors import Refusal
from mindseye.integrations.server.service import PLAIN, Work

PICTURE_EDGE = 1024
_DESCRIBED = ("answer", "status", "cost", "answered_by", "passed_on", "fallback_cost", "fallback_error")
# A server's tokenizer is not at hand.
_ABOUT_A_TOKEN = re.compile(r"\s*(?:[A-Za-z]{1,10}|\d{1,3}|\S)")


async def whole(chat: ChatRequest, work: Work) -> dict[str, Any]:
    result = await work(None)
    extras = await asyncio.to_thread(_extras, chat, result)
    message, finish = _message(chat, result)
    choice = {
        "index": 0,
        "message": {"role": "assistant", **message},
        "finish_reason": finish,
        "logprobs": None,
    }
    return {
        **_head(chat, "chat.completion"),
        "choices": [choice],
        "usage": _usage(result.cost),
        "thoughts": [await _shown(thought) for thought in result.thoughts],
        **extras,
    }


async def chunks(chat: ChatRequest, work: Work) -> AsyncIterator[str]:
    async with aclosing(events(chat, work)) as made:
        async for event in made:
            yield f"data: {json.dumps(event)}\n\n"
    yield "data: [DONE]\n\n"


async def events(chat: ChatRequest, work: Work) -> AsyncGenerator[dict[str, Any]]:
    """Each thought goes out as it is made, in a chunk with no content, which a plain client passes over."""
    head = _head(chat, "chat.completion.chunk")

    def chunk(delta: dict[str, Any], finish: str | None = None, **more: Any) -> dict[str, Any]:
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **more}

    loop, sent = asyncio.get_running_loop(), ""
    news: asyncio.Queue[Thought | str | None] = asyncio.Queue()

    def tell(item: Thought | str | None) -> None:
        loop.call_soon_threadsafe(news.put_nowait, item)

    task = asyncio.ensure_future(work(tell))
    task.add_done_callback(lambda _: tell(None))
    try:
        yield chunk({"role": "assistant", "content": ""})
        while (item := await news.get()) is not None:
            if isinstance(item, Thought):
                yield chunk({}, thoughts=[await _shown(item)])
            elif item.startswith(sent) and item != sent:
                yield chunk({"content": item.removeprefix(sent)})
                sent = item
        result = task.result()
        extras = await asyncio.to_thread(_extras, chat, result)
        message, finish = _message(chat, result)
        yield chunk({**message, "content": message["content"].removeprefix(sent)})
        yield chunk({}, finish, **extras)
        if chat.stream_options and chat.stream_options.include_usage:
            yield {**head, "choices": [], "usage": _usage(result.cost)}
    except MindseyeError as error:
        yield Refusal.of(error).body()
    finally:
        task.cancel()


def _head(chat: ChatRequest, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": chat.model,
    }


def _message(chat: ChatRequest, result: Result) -> tuple[dict[str, str], str]:
    answer = result.trace.answer
    assert answer is not None
    text, reasoning, cut = answer.text, answer.reasoning, answer.truncated
    if chat.model != PLAIN:
        text = result.answer or text
        reasoning = "\n\n".join(filter(None, [reasoning, answer.text * (text != answer.text.strip())]))
        pieces = _ABOUT_A_TOKEN.findall(text)
        if chat.token_limit and len(pieces) > chat.token_limit:
            text, cut = "".join(pieces[: chat.token_limit]), True
    end = min((text.index(stop) for stop in chat.stop or () if stop and stop in text), default=None)
    message = {"content": text[:end], **({"reasoning_content": reasoning} if reasoning else {})}
    return message, "length" if cut and end is None else "stop"


def _extras(chat: ChatRequest, result: Result) -> dict[str, Any]:
    """It renders pages, so keep it off the event loop."""
    described = describe(result)
    extras = {name: described[name] for name in _DESCRIBED if name in described}
    if chat.model != PLAIN:
        extras["cells"] = described["cells"]
        extras["evidence"] = [{"page": page.page, "url": to_data_url(page)} for page in result.evidence()]
    return extras | ({"trace": result.trace.model_dump(mode="json")} if chat.trace else {})


async def _shown(thought: Thought) -> dict[str, Any]:
    shown = thought.model_dump(mode="json")
    for image, entry in zip(thought.images, shown["images"], strict=True):
        entry["url"] = await asyncio.to_thread(to_data_url, image, PICTURE_EDGE)
    return shown


def _usage(cost: Usage) -> dict[str, Any] | None:
    """Of every call that was made for the answer. None where the model did not say."""
    if cost.tokens is None:
        return None
    hidden = {"completion_tokens_details": {"reasoning_tokens": cost.reasoning_tokens}}
    return {
        "prompt_tokens": cost.input_tokens,
        "completion_tokens": cost.output_tokens,
        "total_tokens": cost.tokens,
        **({} if cost.reasoning_tokens is None else hidden),
    }
