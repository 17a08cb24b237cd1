"""Between Inspect's messages and ours."""

from collections.abc import Callable, Sequence
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ContentImage,
    ContentText,
)

from mindseye.core.dataurl import from_data_url
from mindseye.core.image import Image
from mindseye.core.model import Message
from mindseye.errors import InputError

_KINDS: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


def from_inspect(messages: Sequence[ChatMessage]) -> tuple[Message, ...]:
    converted = []
    for message in messages:
        if message.role == "tool":
            raise InputError("mindseye does not support Inspect's tool calls.")
        parts = [_part(content) for content in message.content_list if content.type != "reasoning"]
        converted.append(Message(role=message.role, parts=tuple(parts)))
    return tuple(converted)


def to_inspect(messages: Sequence[Message], encode: Callable[[Image], str]) -> list[ChatMessage]:
    return [
        _KINDS[message.role](
            content=[
                ContentText(text=part) if isinstance(part, str) else ContentImage(image=encode(part))
                for part in message.parts
            ]
        )
        for message in messages
    ]


def _part(content: Any) -> str | Image:
    if isinstance(content, ContentText):
        return content.text
    if not isinstance(content, ContentImage):
        raise InputError(f"mindseye reads text and images, not {content.type}.")
    # Inspect inlines a sample's own images, and leaves any other reference alone on purpose.
    if not content.image.startswith("data:"):
        raise InputError("An image is not inline. Pass it through inspect_ai.util.materialize_media first.")
    return from_data_url(content.image)
