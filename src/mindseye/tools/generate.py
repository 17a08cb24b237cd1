"""The tool that paints a picture from a prompt, through the OpenAI Images API or diffusers."""

import base64
import os
import time
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from mindseye.core.errors import InputError, RunStopped, ToolError
from mindseye.core.image import Image
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Usage
from mindseye.tools.arguments import FOR_STRATEGIES
from mindseye.tools.function import FunctionTool
from mindseye.tools.lazy import Lazy, NeuralTool

if TYPE_CHECKING:
    from mindseye.tools.networks.diffusion import Painter

KEY_VARIABLE = "OPENAI_API_KEY"
TIMEOUT = 300
HOW_TO_NAME = "Give --generator openai/NAME for the OpenAI Images API, or --generator hf/NAME for diffusers."

Prompt = Annotated[str, Field(min_length=1)]
Seed = Annotated[int, FOR_STRATEGIES]


def generate_tool(spec: str | None, base_url: str | None, device: str) -> FunctionTool:
    if spec is None:
        raise InputError(f"Imagining a picture needs an image generator, and none is set. {HOW_TO_NAME}")
    provider, _, name = spec.partition("/")
    if provider not in ("openai", "hf") or not name:
        raise InputError(f"Unknown generator {spec!r}. {HOW_TO_NAME}")
    if provider == "hf" and base_url:
        raise InputError(f"--generator-base-url is for a server. Write the generator as openai/{name}.")
    painter: Lazy[Painter] = Lazy("diffusion", name, device, extra="diffusion")
    server = _ImagesApi(name, base_url) if provider == "openai" else None

    async def generate(prompt: Prompt, seed: Seed = 0) -> ToolResult:
        """Paint a new picture from a description."""
        if server is not None:
            return await server.paint(prompt)
        return await painter.run(lambda network: network.paint(prompt, seed))

    return NeuralTool(generate, painter) if server is None else FunctionTool(generate, server.settings)


class _ImagesApi:
    def __init__(self, name: str, base_url: str | None) -> None:
        self._name = name
        self._base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not self._key and self._base_url is None:
            raise InputError(f"The generator openai/{name} needs a key. Set {KEY_VARIABLE}.")
        self.settings = {"generator": f"openai/{name}", "server": _public_address(self._base_url)}
        self._format: dict[str, Any] = {}

    async def paint(self, prompt: str) -> ToolResult:
        started, bought = time.perf_counter(), 1
        asked_for_bytes = bool(self._format)
        picture = await self._request(prompt)
        if picture.url and not picture.b64_json and not asked_for_bytes:
            # GPT image models refuse this setting, and others send a link without it. Links are not followed.
            self._format = {"response_format": "b64_json"}
            picture, bought = await self._request(prompt), 2
        try:
            image = Image.open(base64.b64decode(picture.b64_json or ""))
        except (InputError, ValueError) as error:
            raise ToolError("the server sent no readable picture.") from error
        usage = Usage(bought_pictures=bought, flops=None, seconds=time.perf_counter() - started)
        return ToolResult(images=(image,), usage=usage)

    async def _request(self, prompt: str) -> Any:
        import openai

        try:
            # A client that lives for one picture is tied to no event loop and needs no closing later.
            async with openai.AsyncOpenAI(
                api_key=self._key or "none", base_url=self._base_url, timeout=TIMEOUT
            ) as client:
                reply = await client.images.generate(model=self._name, prompt=prompt, **self._format)
        except openai.APIError as error:
            cause = (error.message.replace(self._key, "[key]") if self._key else error.message)[:300]
            status = getattr(error, "status_code", None)
            unreachable = type(error) is openai.APIConnectionError
            if unreachable or status in (401, 403, 404) or "insufficient_quota" in (error.type, error.code):
                # A refusal of a key may quote a part of it.
                cause = f"it refused the key in {KEY_VARIABLE}." if status == 401 else cause
                raise RunStopped(
                    f"The generator openai/{self._name} at {self.settings['server']} cannot be used: {cause}"
                ) from None
            raise ToolError(cause) from None
        if not getattr(reply, "data", None):
            raise ToolError("the server sent no picture.")
        return reply.data[0]


def _public_address(base_url: str | None) -> str:
    """The address without the password or query that may hold a secret."""
    try:
        parts = urlsplit(base_url or "https://api.openai.com/v1")
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("--generator-base-url must look like http://localhost:8000/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
