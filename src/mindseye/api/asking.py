"""One question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mindseye.api.blocking import wait_for
from mindseye.api.options import UserTool, model_from, pick, refuse_unknown, tools_from
from mindseye.core.errors import InputError
from mindseye.core.image import Image, ImageLike
from mindseye.core.model import Model
from mindseye.core.outcome import Status
from mindseye.core.problem import MAX_CHOICES, Example, Problem
from mindseye.core.trace import Thought, Trace
from mindseye.core.usage import Usage
from mindseye.grading import Grader
from mindseye.registry import DEFAULT_MODEL, ModelOptions, load_strategies
from mindseye.registry.tools import ToolOptions
from mindseye.runner.study import Study
from mindseye.session import Journal, Settings, Strategy


@dataclass(frozen=True)
class Result:
    answer: str | None
    """The letter for a choice. None unless `status` is "ok"."""
    status: Status
    trace: Trace

    @property
    def thoughts(self) -> tuple[Thought, ...]:
        return self.trace.thoughts

    @property
    def cost(self) -> Usage:
        return self.trace.cost


async def ask_async(
    images: ImageLike | Sequence[ImageLike],
    question: str,
    *,
    choices: Sequence[str] = (),
    model: str | Model = DEFAULT_MODEL,
    strategy: str | Strategy = "direct",
    tools: Sequence[UserTool] = (),
    **options: Any,
) -> Result:
    """As `ask`, for a running event loop."""
    refuse_unknown(options, Settings, ModelOptions, ToolOptions)
    settings = pick(Settings, options)
    example = Example(id="question", problem=_problem(images, question, choices))
    strategies = load_strategies([strategy])
    if len(strategies) > 1:
        raise InputError("`ask` takes one strategy. To compare several, use `eval`.")
    loaded_tools, _ = await tools_from(strategies.values(), tools, options)
    study = Study([example], strategies, await model_from(model, options), settings, loaded_tools)
    study.check()
    trace = await study.trace(example, *strategies.values(), journal=Journal())
    grade = await Grader().grade(example, trace)
    return Result(grade.prediction, grade.status, trace)


def ask(
    images: ImageLike | Sequence[ImageLike],
    question: str,
    *,
    choices: Sequence[str] = (),
    model: str | Model = DEFAULT_MODEL,
    strategy: str | Strategy = "direct",
    tools: Sequence[UserTool] = (),
    **options: Any,
) -> Result:
    """Answer one question about some images. `options` are the flags of `ask`, as in `image_size=512`."""
    return wait_for(
        ask_async(images, question, choices=choices, model=model, strategy=strategy, tools=tools, **options)
    )


def _problem(images: Any, question: str, choices: Sequence[str]) -> Problem:
    if not question.strip():
        raise InputError("The question is empty.")
    if isinstance(choices, str) or len(choices) == 1 or len(choices) > MAX_CHOICES:
        raise InputError(f"Give from 2 to {MAX_CHOICES} choices, each on its own, or none.")
    several = isinstance(images, Sequence) and not isinstance(images, str | bytes)
    opened = tuple(Image.open(image) for image in (images if several else [images]))
    return Problem(question=question, images=opened, choices=tuple(map(str, choices)))
