"""A model on any server that speaks OpenAI's chat completions."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

import PIL.Image
from pydantic import JsonValue

from mindseye.core.image import Image
from mindseye.core.model import SERVER_EDGE, Ability, Message, Reply, Request, Traits
from mindseye.core.usage import Usage
from mindseye.errors import InputError, ModelError, RunStopped, ToolsRefused
from mindseye.io.text import without_secrets
from mindseye.models.remote.connection import Connection, Pace, Rejected
from mindseye.models.remote.counts import TRIVIAL, Counts
from mindseye.models.remote.dialect import Dialect
from mindseye.models.remote.endpoint import Endpoint
from mindseye.models.remote.health import Health
from mindseye.models.remote.images import DataUrls
from mindseye.models.remote.replies import Unusable, read_reply, read_usage
from mindseye.models.remote.scouts import Scouts

DEFAULT_CONCURRENCY = 8
CHECK_SECONDS = 15.0
_ABOUT_TOOLS = re.compile(r"\btools?(\b|_choice)|function.call", re.IGNORECASE)
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_|output_)?tokens|output limit", re.IGNORECASE)


@dataclass
class _Line:
    """What the calls under way on one event loop share."""

    connection: Connection
    slots: asyncio.Semaphore
    checking: asyncio.Lock = field(default_factory=asyncio.Lock)
    testing: asyncio.Lock = field(default_factory=asyncio.Lock)
    checker: "asyncio.Task[object] | None" = None
    users: int = 0
    shows_images: bool = False


class RemoteModel:
    """It needs no closing, and may be used from one event loop after another."""

    abilities: frozenset[Ability] = frozenset({"confidence", "tools"})
    """What it is asked for. Each reply shows what the server gave, so requests never depend on the past."""

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key_env: str | None = None,
        concurrency: int | None = None,
        timeout: float = 120,
        requests_per_minute: float | None = None,
        extra_body: Mapping[str, JsonValue] | None = None,
    ) -> None:
        self._endpoint = Endpoint(base_url, api_key_env)
        self.settings: Mapping[str, JsonValue] = {"model": f"openai/{name}", "base_url": self._endpoint.url}
        if taken := sorted({"model", "messages", "stream"} & set(extra_body or ())):
            raise InputError(f"--extra-body cannot set {taken[0]!r}, which mindseye sets.")
        if extra_body:
            self.settings = {
                **self.settings,
                "extra_body": without_secrets(json.dumps(extra_body, sort_keys=True)),
            }
        self.concurrency = concurrency or DEFAULT_CONCURRENCY
        self.traits = Traits(spare_items=self.concurrency // 4, edge=SERVER_EDGE)
        self._timeout = timeout
        self._pace = Pace(gap=60 / requests_per_minute if requests_per_minute else 0)
        self._dialect = Dialect(name, extra_body or {})
        self._scouts = Scouts(timeout)
        self._counts = Counts()
        self._overhead = Usage()
        """What was paid for beside the replies, and is yet to be reported with one."""
        self._health = Health(self._endpoint.url)
        self._data_urls = DataUrls()
        self._lines: dict[asyncio.AbstractEventLoop, _Line] = {}

    async def generate(self, request: Request) -> Reply:
        arrived = time.monotonic()
        async with self._open_line() as line:
            urls = await self._encode_images(request)
            line.shows_images |= bool(urls)
            async with self._scouts.after_the_first(request), line.slots:
                self._health.raise_if_stopped(arrived)
                if request.tools and self._dialect.no_tools:
                    raise ToolsRefused(self._dialect.no_tools)
                started = time.monotonic()
                try:
                    reply = await self._exchange(line, request, urls, self._timeout)
                    self._health.succeeded()
                    await self._verify(line, request, reply)
                except ToolsRefused:
                    raise
                except ModelError as error:
                    if self._health.failed(error, started):
                        await self._check_server()
                    if isinstance(error, Unusable):
                        error.usage += self._take_overhead() or Usage()
                    raise
                except RunStopped as error:
                    self._health.stop(str(error))
                    raise
                overhead = self._take_overhead()
                return reply.model_copy(update={"overhead": overhead}) if overhead else reply

    async def _encode_images(self, request: Request) -> dict[Image, str]:
        edge, enlarge = (request.image_size, request.enlarge) if request.image_size else (SERVER_EDGE, False)
        return {image: await self._data_urls.get(image, edge, enlarge) for image in request.images}

    async def _exchange(self, line: _Line, request: Request, urls: dict[Image, str], timeout: float) -> Reply:
        without = self._dialect.rejected(request)
        while True:
            body = self._dialect.body(request, urls, without)
            try:
                answer, seconds = await line.connection.post(body, timeout)
            except Rejected as rejection:
                if (fewer := self._dialect.give_up(rejection.complaint, body, without)) is not None:
                    without = fewer
                elif request.tools and _ABOUT_TOOLS.search(rejection.complaint) and not rejection.is_too_long:
                    raise self._without_tools(request, "rejects", str(rejection)) from None
                else:
                    raise
            else:
                self._dialect.learn(request, without)
                return self._read(answer, request, seconds)

    def _read(self, answer: object, request: Request, seconds: float) -> Reply:
        try:
            reply = read_reply(answer, request, seconds)
        except ModelError as error:
            complaint = self._endpoint.quote(str(error))
        else:
            if request.want_confidence and reply.text and reply.confidence is None:
                self._dialect.warn_once("logprobs", "gives no", request)
            hide = self._endpoint.hide_keys
            return reply.model_copy(
                update={"text": hide(reply.text), "reasoning": reply.reasoning and hide(reply.reasoning)}
            )
        usage = read_usage(answer, request, seconds)
        raise ModelError(complaint) if usage.tokens is None else Unusable(complaint, usage)

    async def _verify(self, line: _Line, request: Request, reply: Reply) -> None:
        """Raises `ModelError` if the model did not see all that it was sent."""
        counts, count = self._counts, partial(self._count, line)
        try:
            if counts.is_odd(request, reply.usage):
                async with line.testing:
                    if await counts.was_cut(request, reply.usage, count):
                        raise Unusable(
                            "The server cut the prompt without saying so: it read only "
                            f"{reply.usage.input_tokens:,} tokens. Give it a longer context (for Ollama, "
                            "OLLAMA_CONTEXT_LENGTH), or lower --image-size."
                        )
            if request.tools and await counts.ignores_tools(request, reply, count):
                raise self._without_tools(request, "ignores", "The server does not show tools to the model.")
        except ModelError:
            self._overhead += reply.usage
            raise

    async def _count(self, line: _Line, request: Request) -> int | None:
        """None if the test is refused. That teaches nothing, since its low limit may be the cause."""
        body = self._dialect.body(
            request, await self._encode_images(request), self._dialect.rejected(request)
        )
        try:
            answer, seconds = await line.connection.post(body, self._timeout)
        except Rejected:
            return None
        usage = read_usage(answer, request, seconds)
        self._overhead += usage
        return usage.input_tokens

    def _without_tools(self, request: Request, treatment: str, why: str) -> ToolsRefused:
        # A complaint about a later turn may hold for that conversation alone.
        if not any(message.tool_calls for message in request.messages):
            self._dialect.no_tools = why
        self._dialect.warn_once("tools", treatment, request)
        return ToolsRefused(why)

    def _take_overhead(self) -> Usage | None:
        overhead, self._overhead = self._overhead, Usage()
        return overhead if overhead.calls else None

    async def _check_server(self) -> None:
        line = self._lines[asyncio.get_running_loop()]
        if line.checker is asyncio.current_task():
            return  # The check itself met silence.

        async def ask() -> None:
            images = [Image.open(PIL.Image.new("RGB", (64, 64), "white"))] if line.shows_images else []
            request = TRIVIAL.model_copy(update={"messages": (Message(parts=(*images, "Say OK.")),)})
            urls = await self._encode_images(request)
            line.checker = asyncio.current_task()
            try:
                reply = await self._exchange(line, request, urls, min(self._timeout, CHECK_SECONDS))
                self._overhead += reply.usage
            except Rejected as rejection:
                # A reasoning model may say that it ran out of so few tokens, which shows that it is up.
                if not _ABOUT_THE_LIMIT.search(rejection.complaint):
                    raise
            finally:
                line.checker = None

        await self._health.check(ask, line.checking)

    @asynccontextmanager
    async def _open_line(self) -> AsyncIterator[_Line]:
        """The last call to leave closes the sockets, so none outlives its event loop."""
        loop = asyncio.get_running_loop()
        if loop not in self._lines:
            connection = Connection(self._endpoint, self._pace, self._check_server)
            self._lines[loop] = _Line(connection, asyncio.Semaphore(self.concurrency))
        line = self._lines[loop]
        line.users += 1
        try:
            yield line
        finally:
            line.users -= 1
            if not line.users:
                await self._lines.pop(loop).connection.close()
