"""What a model is asked, what it replies, and the one method that it needs."""

import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import Field, JsonValue

from mindseye.core.image import Image
from mindseye.core.options import BoxFormat
from mindseye.core.record import Record
from mindseye.core.usage import Usage
from mindseye.io.json_text import json_values

Ability = Literal["steer", "schema", "confidence", "attention", "tools"]
"""steer: honours `Request.start` and `Request.closing`. schema: output is valid by construction.
confidence: honours `Request.want_confidence`, where the server allows.
attention: honours `Request.attention`. tools: honours `Request.tools`."""

SERVER_EDGE = 2000
"""Hosted models scale a larger picture down themselves, and Claude refuses it among more than 20."""

LONE_LETTER = re.compile(r"\b[A-Z]\b(?!['’]| (?!is\b)[a-z])")
"""A capital that names a choice, unlike those of "A cat" and "I'm"."""


_ANSWER_MARK = re.compile(r"\banswer\**(?: is\b:?| ?:)[\s*]*(?=[^\s*])|\\boxed\{|<answer>", re.IGNORECASE)


def answer_start(reply: str) -> int:
    """Where the answer begins, after any reasoning. The probability of all the words would say nothing."""
    marks = [mark.end() for mark in _ANSWER_MARK.finditer(reply)]
    is_json = reply.lstrip().startswith(("{", "```"))
    return marks[-1] if marks else 0 if is_json else reply.rstrip().rfind("\n") + 1


class FunctionCall(Record):
    """A call of a tool, as the model wrote it."""

    id: str
    name: str
    arguments: str
    """JSON, unless the model got it wrong."""
    extra_content: JsonValue = None
    """What the server wants back with the call, such as Gemini's signature of its thoughts."""

    @property
    def values(self) -> dict[str, Any]:
        found = next(json_values(self.arguments), None)
        return found if isinstance(found, dict) else {}


class Message(Record):
    role: Literal["system", "user", "assistant", "tool"] = "user"
    parts: tuple[str | Image, ...]
    tool_calls: tuple[FunctionCall, ...] = ()
    call_id: str | None = None
    """The call that a tool's message answers."""


class Closing(Record):
    """When the reply ends, write `cue` for the model, then read its answer."""

    cue: str
    options: tuple[str, ...] = ()
    """Continuations of the cue to score. With none, the model writes one line."""
    max_tokens: int = 64


class Request(Record):
    """Everything that decides a reply, so a request is its own cache key."""

    messages: tuple[Message, ...]
    max_tokens: int = Field(default=256, ge=0)
    temperature: float = Field(default=0.0, ge=0)
    seed: int | None = None
    image_size: int | None = None
    """The longest edge at which each image is shown."""
    enlarge: bool = False
    """Whether smaller images are scaled up to `image_size`."""
    json_schema: dict[str, Any] | None = None
    start: str = ""
    """The first words of the reply, written for the model. `Reply.text` leaves them out."""
    closing: Closing | None = None
    want_confidence: bool = False
    ignore_eos: bool = False
    attention: tuple[float, float] | None = None
    """Write nothing, and fill `Reply.attention` from the layers between these depths, from 0 to 1."""
    thinking: str | None = None
    """off, on or an effort, for a model that has hidden reasoning."""
    tools: tuple[dict[str, Any], ...] = ()
    """Functions that the model may call, in OpenAI's form."""

    @property
    def thinks(self) -> bool:
        return self.thinking not in (None, "off")

    @property
    def opening(self) -> str:
        """All that is written for the model before its own words."""
        return self.start + (self.closing.cue if self.closing and self.max_tokens == 0 else "")

    @property
    def images(self) -> tuple[Image, ...]:
        return tuple(part for message in self.messages for part in message.parts if isinstance(part, Image))


class AttentionMap(Record):
    """The share of a token's attention that goes to each patch of one image."""

    rows: tuple[tuple[float, ...], ...]
    window: tuple[float, float, float, float] = (0, 0, 1, 1)
    """Left, top, right and bottom of the patches, in 0-1 of the image, which a processor may crop or pad."""


class Reply(Record):
    text: str
    stop: Literal["end", "length"] = "end"
    """Why the last written part ended: `closing_text` if there is one, else `text`."""
    tools_refused: bool = False
    """Only in a run folder: the server took no tools, and `text` says why. A strategy gets `ToolsRefused`."""
    reasoning: str | None = None
    """Hidden reasoning."""
    tool_calls: tuple[FunctionCall, ...] = ()
    closing_text: str | None = None
    """The line written after a cue with no options."""
    scores: tuple[float | None, ...] = ()
    """The log-probability of each option of the closing. None is no score, which is not zero."""
    confidence: float | None = None
    """The probability of the written answer: of `closing_text`, or else of `text` from `answer_start` on."""
    letters: dict[str, float] = Field(default_factory=dict)
    """With `want_confidence` and no closing: the log-probability of the likeliest capitals, at the place
    where the reply first names a choice."""
    attention: tuple[AttentionMap, ...] = ()
    """From the prompt's last token to each image, as a mean over heads and the layers asked for."""
    usage: Usage = Usage.unknown(calls=1, tool_calls=0, bought_pictures=0)
    """The cost of this call with nothing cached."""
    shared: dict[str, Usage] = Field(default_factory=dict)
    """The parts of `usage` that a good engine pays once, each under a key that names the work."""
    overhead: Usage | None = Field(default=None, exclude=True)
    """What it cost to test the server. It counts towards --max-cost, and no strategy is charged for it."""


TEXT_LISTENER: ContextVar[Callable[[str], None] | None] = ContextVar("text_listener", default=None)
"""A model that can do so calls this, from any thread, with all of the reply's text so far."""


class Model(Protocol):
    @property
    def settings(self) -> Mapping[str, JsonValue]:
        """All that makes this model's replies its own, with `model` as its name. It is stored: no keys."""

    @property
    def abilities(self) -> frozenset[Ability]: ...

    @property
    def concurrency(self) -> int:
        """How many items a run should keep in flight."""

    async def generate(self, request: Request) -> Reply:
        """Raises `ModelError` if this call failed, and `RunStopped` if the next ones would too."""


@dataclass(frozen=True)
class Traits:
    """What a model may say of itself, as its attribute `traits`. The defaults suit a large hosted one."""

    can_think: bool = True
    """Whether it has hidden reasoning to switch on."""
    box_format: BoxFormat = "unit"
    seen_size: Callable[[Image, tuple[int, int]], tuple[int, int]] | None = None
    """What the pixels of its boxes refer to, for an image that is allowed a size. By default, that size."""
    spare_items: int = 0
    """Items that a run keeps ready beyond `concurrency`, so that no slot idles while a result is saved."""
    wants_more: Callable[[], bool] | None = None
    """Whether it would gain from another item now. With this, a run keeps few under way until it does."""
    edge: int | None = None
    """The longest edge at which it is shown a picture, if the run sets none. By default, all its pixels."""
    glance: int = 1536
    """The longest edge at which `auto` first shows a picture, if the run sets none."""
    characters: int = 24_000
    """The most text of a document that helps it."""
    pages: int = 20
    """The pages that fit in one prompt at full size."""


def traits_of(model: Model) -> Traits:
    return getattr(model, "traits", Traits())
