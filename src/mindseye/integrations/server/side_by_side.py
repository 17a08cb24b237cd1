"""One question for several strategies, answered in one stream.

A browser opens only six connections to a host, so a stream for each strategy would lock the page out.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any

from mindseye.integrations.server import completion
from mindseye.integrations.server.chat_request import ChatRequest
from mindseye.integrations.server.errors import FAULT, Refusal, for_a_client
from mindseye.integrations.server.service import PLAIN, Service, Work
from mindseye.tools.lazy import NeuralTool

logger = logging.getLogger(__name__)

LOADING_CHECK_SECONDS = 0.2

Job = tuple[ChatRequest, Work]


async def prepare_all(
    service: Service,
    chat: ChatRequest,
    names: Sequence[str],
    make_room: Callable[[list[int]], Awaitable[None]],
) -> list[Job]:
    """The strategies share the pictures' pixels, so room is made once. `plain` needs the most."""
    if not names or not set(names) <= set(service.names):
        raise Refusal(404, "model_not_found", f"Name strategies from: {', '.join(service.names)}.")
    jobs: list[Job] = []
    for name in sorted(dict.fromkeys(names), key=lambda name: name != PLAIN):
        own = chat.model_copy(update={"model": name})
        jobs.append((own, await service.prepare(own, _room_is_made if jobs else make_room)))
    return jobs


async def lines(service: Service, jobs: Sequence[Job]) -> AsyncIterator[str]:
    """JSON, one object a line: a chat chunk with its `strategy`, or the tools that are now `loading`."""
    news: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()

    async def relay_all() -> None:
        await asyncio.gather(*(_relay(*job, news.put_nowait) for job in jobs))
        news.put_nowait(None)

    tasks = [asyncio.create_task(relay_all()), asyncio.create_task(_watch_tools(service, news.put_nowait))]
    try:
        while (event := await news.get()) is not None:
            yield f"{json.dumps(event)}\n"
    finally:
        for task in tasks:
            task.cancel()


async def _room_is_made(pixels: list[int]) -> None:
    pass


async def _relay(chat: ChatRequest, work: Work, tell: Callable[[dict[str, Any]], None]) -> None:
    try:
        async with aclosing(completion.events(chat, work)) as events:
            async for event in events:
                if failure := event.get("fallback_error"):
                    event["fallback_error"] = for_a_client(failure)
                tell({"strategy": chat.model, **event})
    except Exception:  # A fault in one strategy must not end the others.
        logger.exception("The strategy %s failed.", chat.model)
        tell({"strategy": chat.model, **FAULT.body()})


async def _watch_tools(service: Service, tell: Callable[[dict[str, Any]], None]) -> None:
    """All networks share one thread, so a tool that loads for any request holds up this one too."""
    networks = {name: tool.network for name, tool in service.tools.items() if isinstance(tool, NeuralTool)}
    told: list[str] = []
    while True:
        if (loading := [name for name, network in networks.items() if network.is_loading]) != told:
            tell({"loading": (told := loading)})
        await asyncio.sleep(LOADING_CHECK_SECONDS)
