"""The tool that paints a picture from a prompt, through diffusers or the OpenAI Images API."""

import asyncio
import base64
import time
from typing import TYPE_CHECKING, Annotated, Any, Protocol
from weakref import WeakValueDictionary

from pydantic import Field

from mindseye.core.image import Image
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Usage, WastedCall
from mindseye.errors import InputError, RunStopped, ToolError
from mindseye.tools.arguments import FOR_STRATEGIES
from mindseye.tools.function import FunctionTool
from mindseye.tools.lazy import Lazy, NeuralTool

if TYPE_CHECKING:
    from mindseye.tools.networks.diffusion import Painter

TIMEOUT = 300

Prompt = Annotated[str, Field(min_length=1)]
Seed = Annotated[int, FOR_STRATEGIES]


class _NoPicture(WastedCall, ToolError):
    pass


class Server(Protocol):
    """An address that is safe to show, and its credentials."""

    url: str
    key: str
    query: dict[str, str]
    headers: dict[str, Any]
    key_advice: str

    def quote(self, complaint: str) -> str: ...


def diffusers_tool(name: str, device: str) -> FunctionTool:
    painter: Lazy[Painter] = Lazy("diffusion", name, device, extra="diffusion")

    async def generate(prompt: Prompt, seed: Seed = 0) -> ToolResult:
        """Paint a new picture from a description."""
        return await painter.run(lambda network: network.paint(prompt, seed))

    return NeuralTool(generate, painter)


def images_api_tool(name: str, server: Server) -> FunctionTool:
    return FunctionTool(
        _ImagesApi(name, server).generate, {"generator": f"openai/{name}", "server": server.url}
    )


class _ImagesApi:
    def __init__(self, name: str, server: Server) -> None:
        self._name, self._server = name, server
        self._format: dict[str, Any] | None = None
        """What makes the server send the picture itself. The first reply shows it."""
        self._learning: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()

    async def generate(self, prompt: Prompt, seed: Seed = 0) -> ToolResult:
        """Paint a new picture from a description.

        The API takes no seed. A new one still buys a new picture, since it is a part of the cache key.
        """
        # Until a reply has shown the format, each order may be a wasted one, so they go one at a time.
        async with self._learning.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            started, picture, bought = time.perf_counter(), None, 1
            if self._format is None:
                picture, self._format = await self._request(prompt), {}
                if picture.url and not picture.b64_json:
                    # GPT image models refuse this, and others send a link without it. No link is followed.
                    picture, bought, self._format = None, 2, {"response_format": "b64_json"}
        try:
            picture = picture or await self._request(prompt)
        except ToolError as error:
            raise _NoPicture(str(error), Usage(bought_pictures=bought - 1)) from None
        usage = Usage(bought_pictures=bought, flops=None, seconds=time.perf_counter() - started)
        try:
            image = Image.open(base64.b64decode(picture.b64_json or ""))
        except (InputError, ValueError) as error:
            raise _NoPicture("the server sent no readable picture.", usage) from error
        return ToolResult(images=(image,), usage=usage)

    async def _request(self, prompt: str) -> Any:
        import openai

        server = self._server
        try:
            # A client that lives for one picture is tied to no event loop and needs no closing later.
            async with openai.AsyncOpenAI(
                api_key=server.key or "none",
                base_url=server.url,
                default_query=server.query,
                default_headers=server.headers,
                timeout=TIMEOUT,
            ) as client:
                reply = await client.images.generate(model=self._name, prompt=prompt, **self._format or {})
        except openai.APIError as error:
            cause = server.quote(error.message)
            refused = getattr(error, "status_code", None) in (401, 403, 404)
            unreachable = type(error) is openai.APIConnectionError
            if refused or unreachable or "insufficient_quota" in (error.type, error.code):
                raise RunStopped(
                    f"The generator openai/{self._name} at {server.url} cannot be used. "
                    f"Check its name and its address. {server.key_advice} The cause: {cause}"
                ) from None
            raise ToolError(cause) from None
        if not getattr(reply, "data", None):
            raise ToolError("the server sent no picture.")
        return reply.data[0]
