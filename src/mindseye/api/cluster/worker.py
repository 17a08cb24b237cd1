"""What runs in each actor."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from mindseye.api.options import model_from, tools_from
from mindseye.core.errors import MindseyeError
from mindseye.core.image import Image
from mindseye.core.model import Ability, Model, Reply, Request
from mindseye.core.tool import ToolResult
from mindseye.runner.pinning import loaded_versions
from mindseye.session import Needs

_TOOL_FACTS = ("name", "settings", "description", "parameters", "takes_image")


@dataclass(frozen=True)
class Offer:
    """What a worker has loaded."""

    settings: Mapping[str, JsonValue]
    abilities: frozenset[Ability]
    concurrency: int
    tools: list[dict[str, Any]]
    left_out: dict[str, str]
    versions: dict[str, str]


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
        tools = [{fact: getattr(tool, fact) for fact in _TOOL_FACTS} for tool in self._tools.values()]
        return Offer(
            dict(loaded.settings),
            loaded.abilities,
            loaded.concurrency,
            tools,
            self._left_out,
            loaded_versions(),
        )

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
