"""Running strategies with stand-ins for the model and the tools, to see which calls they would make."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import PIL.Image
from pydantic import JsonValue

from mindseye.core.forwarding import Forwarding, plain_attributes
from mindseye.core.image import Box, Image
from mindseye.core.model import Model, Reply, Request, traits_of
from mindseye.core.problem import Example
from mindseye.core.record import Record
from mindseye.core.tool import ToolResult
from mindseye.core.trace import ModelCall, Trace
from mindseye.core.usage import Usage
from mindseye.run.experiment import Experiment
from mindseye.run.fitting import fitted
from mindseye.session import Journal, Session, Strategy
from mindseye.session.needs import held_by
from mindseye.session.nesting import Wrapper, with_each_held
from mindseye.store import RunFolder

CHARACTERS_PER_TOKEN = 4
PATCH_EDGE = 28
MAX_IMAGE_TOKENS = 2500
REPLY_TOKENS = 200
_PICTURE_EDGE = 1024

Stored = TypeVar("Stored", bound=Record)


@dataclass(frozen=True)
class Played:
    trace: Trace
    unpaid: Usage
    """The calls that neither the folder nor an earlier play holds."""
    output_limit: int
    """The most tokens that those calls may write: the first model's, and a fallback's."""
    fallback_limit: int = 0


class DryRun:
    """Calls saved in `folder` are replayed from it. Nothing is sent, run or written."""

    def __init__(self, experiment: Experiment, folder: RunFolder | None) -> None:
        self._model = _ModelStandIn(experiment.model)
        tools = {name: _ToolStandIn(tool) for name, tool in experiment.tools.items()}
        second = experiment.fallback
        self._second = _FallbackStandIn(second.model if second else experiment.model)
        second = second and replace(second, model=self._second, is_guessed=_is_guessed)
        self._experiment = replace(experiment, model=self._model, tools=tools, fallback=second)
        self._folder = folder
        self._made: dict[str, Any] = {}
        self._unpaid: list[Usage] = []

    async def play(self, example: Example, strategy: Strategy) -> Played:
        self._unpaid, self._model.output_limit, self._second.output_limit = [], 0, 0
        trace = await self._experiment.trace(example, strategy, Journal(self))
        unpaid, limit = Usage.total(self._unpaid), self._second.output_limit
        if trace.handover and len(example.problem.fields) > 1 and _is_guessed(trace):
            # Asking for some fields is another call than asking for all, which the fallback alone does.
            calls = [
                call for call in trace.calls if isinstance(call, ModelCall) and call.reply.usage.fallback
            ]
            unpaid = unpaid.of_first + Usage.total(call.reply.usage for call in calls)
            limit = sum(call.request.max_tokens for call in calls)
        return Played(trace, unpaid, self._model.output_limit, limit)

    async def fit(self, strategy: Strategy, examples: Sequence[Example]) -> tuple[Strategy, Played]:
        """A fit that needs a real model or real replies fails here, and gives `unlearned`."""
        self._unpaid, self._model.output_limit = [], 0
        experiment = self._experiment
        session = Session(experiment.model, experiment.settings, experiment.tools, Journal(self))
        try:
            strategy = await fitted(strategy, examples, session)
        except Exception:
            strategy = unlearned(strategy)
        return strategy, Played(Trace(), Usage.total(self._unpaid), self._model.output_limit)

    def recall(self, key: str, kind: type[Stored]) -> Stored | None:
        return self._made.get(key) or (self._folder.recall(key, kind) if self._folder else None)

    def remember(self, key: str, result: Record) -> None:
        self._made[key] = result
        if isinstance(result, Reply | ToolResult):
            self._unpaid.append(result.usage)


def unlearned(strategy: Strategy) -> Strategy:
    """What stands in for a fit that is not at hand. A wrapper that learns may not answer before that."""
    if isinstance(strategy, Wrapper) and hasattr(strategy, "fit"):
        strategy = next(held_by(strategy), strategy)
    return with_each_held(strategy, unlearned)


def _is_guessed(trace: Trace) -> bool:
    """Whether a stand-in gave one of the first model's replies."""
    firsts = (call for call in trace.calls if isinstance(call, ModelCall) and not call.reply.usage.fallback)
    return any(call.reply.text.startswith(call.request.fingerprint()) for call in firsts)


class _ModelStandIn(Forwarding):
    def __init__(self, model: Model) -> None:
        # With the network out of reach, no fit can train it.
        super().__init__(plain_attributes(model))
        self.settings, self.traits, self.output_limit = model.settings, traits_of(model), 0

    async def generate(self, request: Request) -> Reply:
        texts = [part for message in request.messages for part in message.parts if isinstance(part, str)]
        sizes = [image.shown_size(request.image_size, enlarge=request.enlarge) for image in request.images]
        patches = [math.ceil(width / PATCH_EDGE) * math.ceil(height / PATCH_EDGE) for width, height in sizes]
        seen = sum(min(count, MAX_IMAGE_TOKENS) for count in patches)
        written = min(request.max_tokens, REPLY_TOKENS)
        self.output_limit += request.max_tokens
        return Reply(
            # Thoughts differ from call to call, so the calls that build on them are not shared by chance.
            text=request.fingerprint().ljust(written * CHARACTERS_PER_TOKEN, "z"),
            # An unsure model, which takes the dearer path wherever a strategy asks.
            confidence=0.5,
            letters={"A": -0.7, "B": -0.7},
            scores=(0.0,) * len(request.closing.options) if request.closing else (),
            usage=Usage(
                calls=1,
                images=len(sizes),
                input_tokens=math.ceil(sum(map(len, texts)) / CHARACTERS_PER_TOKEN) + seen,
                image_tokens=seen,
                output_tokens=written,
                flops=None,
                seconds=None,
            ),
        )


class _FallbackStandIn(_ModelStandIn):
    async def generate(self, request: Request) -> Reply:
        reply = await super().generate(request)
        return reply.model_copy(update={"usage": reply.usage.as_fallback()})


class _ToolStandIn(Forwarding):
    """It finds one region, and gives back the image that it was given or else a blank picture."""

    async def prepare(self) -> None:
        """Nothing is loaded."""

    async def __call__(self, image: Image | None, arguments: Mapping[str, JsonValue]) -> ToolResult:
        image = image or _blank_picture()
        bought = str(self.settings.get("generator")).startswith("openai/")
        return ToolResult(
            images=(image,),
            regions=(Box(image=image.digest, left=0.4, top=0.4, right=0.6, bottom=0.6, score=1),),
            usage=Usage(bought_pictures=int(bought)),
        )


@cache
def _blank_picture() -> Image:
    return Image.open(PIL.Image.new("RGB", (_PICTURE_EDGE, _PICTURE_EDGE), "white"))
