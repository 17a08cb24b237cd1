"""One of Inspect's models as one of ours, so that its calls are in Inspect's log and under its limits."""

import asyncio
from functools import partial
from typing import Any

from inspect_ai.model import GenerateConfig, Model, ModelOutput
from pydantic import JsonValue

from mindseye.core.dataurl import to_data_url
from mindseye.core.model import SERVER_EDGE, Ability, Reply, Request, Traits, traits_of
from mindseye.core.usage import Usage
from mindseye.errors import RunStopped
from mindseye.integrations.inspect_ai.messages import to_inspect
from mindseye.integrations.inspect_ai.provider import FIELD, Provider


class Interrupted(RunStopped):
    """Carries Inspect's own error, such as a limit that was reached, out through a strategy."""


class InspectModel:
    concurrency = 1

    def __init__(self, model: Model) -> None:
        self._model = model
        self.ours = model.api if isinstance(model.api, Provider) else None
        self.settings: dict[str, JsonValue] = {"model": str(model)}
        self.traits = traits_of(self.ours.model) if self.ours else Traits(edge=SERVER_EDGE)
        self.abilities: frozenset[Ability] = (
            self.ours.model.abilities - {"tools"} if self.ours else frozenset()
        )

    async def generate(self, request: Request) -> Reply:
        if self.ours:
            # Our provider scales the original itself, exactly as it does outside Inspect.
            encode = partial(to_data_url, lossless=True)
            config = GenerateConfig(extra_body={FIELD: request.model_dump(mode="json", exclude={"messages"})})
        else:
            encode = partial(to_data_url, longest_edge=request.image_size, enlarge=request.enlarge)
            config = GenerateConfig(**request.model_dump(include={"max_tokens", "temperature", "seed"}))
            effort: Any = {"off": "none", "on": "medium"}.get(request.thinking or "", request.thinking)
            config.reasoning_effort = effort
        messages = await asyncio.to_thread(to_inspect, request.messages, encode)
        try:
            output = await self._model.generate(messages, config=config)
        except Exception as error:
            raise Interrupted from error
        if self.ours and output.metadata:
            return Reply.model_validate(output.metadata[FIELD])
        cut_short = output.stop_reason in ("max_tokens", "model_length")
        return Reply(
            text=output.completion, stop="length" if cut_short else "end", usage=_usage(request, output)
        )


def _usage(request: Request, output: ModelOutput) -> Usage:
    known = {"calls": 1, "tool_calls": 0, "bought_pictures": 0, "images": len(request.images)}
    if (usage := output.usage) is None:
        return Usage.unknown(**known, seconds=output.time)
    return Usage.unknown(
        **known,
        seconds=output.time,
        input_tokens=usage.input_tokens
        + (usage.input_tokens_cache_read or 0)
        + (usage.input_tokens_cache_write or 0),
        output_tokens=usage.output_tokens,
        reasoning_tokens=usage.reasoning_tokens,
    )
