"""`--model mindseye/hf/ORG/NAME`: the local engine as one of Inspect's models."""

import asyncio
import random
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, ModelUsage, modelapi
from inspect_ai.tool import ToolChoice, ToolInfo

from mindseye.core.model import Request
from mindseye.errors import InputError
from mindseye.integrations.inspect_ai.messages import from_inspect

FIELD = "mindseye"
"""In `extra_body`, a request's fields that Inspect has no place for; in `metadata`, the whole reply."""
DEFAULT_TOKENS = 1024


class Provider(ModelAPI):
    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        image_size: int | None = None,
        **options: Any,
    ) -> None:
        """`options` come from `-M`, and are those of `load_model`."""
        from mindseye.api import load_model

        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        self.model = load_model(model_name, base_url=base_url, **options)
        self.image_size = image_size

    def max_connections(self) -> int:
        return self.model.concurrency

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        if tools:
            raise InputError("The mindseye provider does not support Inspect's tool calls.")
        messages = await asyncio.to_thread(from_inspect, input)
        fields = (config.extra_body or {}).get(FIELD) or self._fields(config)
        reply = await self.model.generate(Request(messages=messages, **fields))
        text = reply.text
        for stop in config.stop_seqs or ():
            text = text.partition(stop)[0]
        cut_short = reply.stop == "length" and text == reply.text
        output = ModelOutput.from_content(self.model_name, text, "max_tokens" if cut_short else "stop")
        output.metadata = {FIELD: reply.model_dump(mode="json")}
        if (usage := reply.usage).tokens is not None:
            counts = usage.model_dump(include={"input_tokens", "output_tokens"})
            output.usage = ModelUsage(total_tokens=usage.tokens, **counts)
        return output

    def _fields(self, config: GenerateConfig) -> dict[str, Any]:
        schema = config.response_schema and config.response_schema.json_schema.model_dump(exclude_none=True)
        return {
            "max_tokens": config.max_tokens or DEFAULT_TOKENS,
            "temperature": config.temperature or 0,
            "seed": random.randrange(2**31) if config.seed is None else config.seed,
            "image_size": self.image_size,
            "json_schema": schema,
        }


@modelapi(name="mindseye")
def provider() -> type[ModelAPI]:
    return Provider
