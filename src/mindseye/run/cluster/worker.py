"""What runs in each actor."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from pydantic import JsonValue

from mindseye.core.forwarding import plain_attributes
from mindseye.core.image import Image
from mindseye.core.model import Model, Reply, Request, traits_of
from mindseye.core.tool import ToolResult
from mindseye.errors import MindseyeError
from mindseye.run.loading import model_from, tools_from
from mindseye.run.pinning import loaded_versions
from mindseye.session import Needs


@dataclass(frozen=True)
class Offer:
    """What a worker has loaded."""

    model: SimpleNamespace
    tools: dict[str, SimpleNamespace]
    left_out: dict[str, str]
    versions: dict[str, str]
    has_seen_size: bool
    """That trait is a function of the loaded model, so it stays with the worker."""


class Worker:
    """Our own errors are returned, since Ray would wrap a raised one in a traceback."""

    async def load(
        self, model: str | Model, needs: Needs, options: Mapping[str, Any]
    ) -> Offer | MindseyeError:
        try:
            self._model = loaded = await model_from(model, options)
            self._tools, self._left_out = await tools_from(needs, (), options)
        except MindseyeError as error:
            return error
        tools = {name: plain_attributes(tool) for name, tool in self._tools.items()}
        model_facts = plain_attributes(loaded)
        traits = traits_of(loaded)
        model_facts.traits = replace(traits, seen_size=None, wants_more=None)
        self._seen_size = traits.seen_size
        model_facts.settings = dict(loaded.settings)
        return Offer(model_facts, tools, self._left_out, loaded_versions(), traits.seen_size is not None)

    async def seen_size(self, image: Image, size: tuple[int, int]) -> tuple[int, int]:
        return self._seen_size(image, size) if self._seen_size else size

    async def generate(self, request: Request) -> Reply | MindseyeError:
        try:
            return await self._model.generate(request)
        except MindseyeError as error:
            return error

    async def use(
        self, tool: str, image: Image | None, arguments: Mapping[str, JsonValue]
    ) -> tuple[ToolResult | MindseyeError, str | None]:
        """Also why the tool has left the menu, if it has."""
        try:
            return await self._tools[tool](image, arguments), None
        except MindseyeError as error:
            return error, self._left_out.get(tool)
