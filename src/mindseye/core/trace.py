"""The record of one strategy on one problem: all that the grader and the report read."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field, JsonValue

from mindseye.core.cells import Cell, Handover
from mindseye.core.display import steps_html
from mindseye.core.image import Box, Image
from mindseye.core.model import Reply, Request
from mindseye.core.record import Record
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Usage


class Thought(Record):
    kind: str
    """A short label that prompts and reports show, such as `caption` or `zoom`."""
    text: str = ""
    images: tuple[Image, ...] = ()
    regions: tuple[Box, ...] = ()
    parents: tuple[int, ...] = ()
    """The positions in the trace of the thoughts that this one builds on."""
    usage: Usage = Usage()
    pages: tuple[int, ...] = ()
    """The pages of a document that it shows, as text or as a picture."""


class ModelCall(Record):
    request: Request
    reply: Reply


class ToolCall(Record):
    tool: str
    image: Image | None = None
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    result: ToolResult
    error: str | None = None


Call = ModelCall | ToolCall


class Answer(Record):
    text: str
    """What is graded: a letter, the line after a cue, or the whole reply, as `method` says."""
    method: Literal["text", "likelihood", "cue", "vote"] = "text"
    reasoning: str = ""
    truncated: bool = False
    """The reply hit its token limit before it gave an answer."""
    confidence: float | None = None
    probabilities: dict[str, float] = Field(default_factory=dict)
    cells: dict[str, Cell] = Field(default_factory=dict)
    """From a strategy that checks: one for each field, or else one under `answer`."""


class Trace(Record):
    thoughts: tuple[Thought, ...] = ()
    calls: tuple[Call, ...] = ()
    answer: Answer | None = None
    error: str | None = None
    cost: Usage = Usage()
    """What the strategy would cost alone on this problem. See `charge`."""
    handover: Handover | None = None
    """In a cascade."""

    @property
    def status(self) -> Literal["ok", "truncated", "error"]:
        if self.answer is None:
            return "error"
        return "truncated" if self.answer.truncated else "ok"

    @property
    def is_final(self) -> bool:
        """False where the same command tries again: after an error, or a fallback's."""
        return self.status != "error" and not (self.handover and self.handover.error)

    @property
    def repeat_cost(self) -> Usage:
        """What one more sample like this costs, when its prompt is already paid for."""
        return charge([*self.calls, *self.calls]) - charge(self.calls)

    def _repr_html_(self) -> str:
        shown = next((call.request.images for call in self.calls if isinstance(call, ModelCall)), ())
        made = {image for thought in self.thoughts for image in thought.images}
        steps = [("images", "", tuple(image for image in shown if image not in made))]
        steps += [(thought.kind, thought.text, thought.images) for thought in self.thoughts]
        if self.answer:
            steps += [("reasoning", self.answer.reasoning, ()), ("answer", self.answer.text or "none", ())]
        cost = "unknown" if self.cost.tokens is None else f"{self.cost.tokens:,} tokens"
        return steps_html([*steps, ("error", self.error or "", ()), ("cost", cost, ())])

    def images(self) -> Iterator[Image]:
        for thought in self.thoughts:
            yield from thought.images
        for call in self.calls:
            if isinstance(call, ModelCall):
                yield from call.request.images
            else:
                yield from (*([call.image] if call.image else []), *call.result.images)


def charge(calls: Iterable[Call]) -> Usage:
    """The cost of these calls with cold caches, paying once for the work that they share.

    It depends on the calls alone, so neither order nor another strategy's cache hits can change it.
    """
    whole: list[Usage] = []
    repeated: list[Usage] = []
    paid: set[str] = set()
    for call in calls:
        outcome = call.reply if isinstance(call, ModelCall) else call.result
        whole.append(outcome.usage)
        repeated.extend(usage for key, usage in outcome.shared.items() if key in paid)
        paid.update(outcome.shared)
    return Usage.total(whole) - Usage.total(repeated)
