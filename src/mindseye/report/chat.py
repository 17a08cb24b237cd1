"""Right traces as chat messages, for fine-tuning."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any

from mindseye.core.dataurl import to_data_url
from mindseye.core.image import Image
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Trace
from mindseye.session.prompts import ANSWER_CUE, state_question
from mindseye.store import RunFolder
from mindseye.verdict.findings import is_placebo
from mindseye.verdict.scoresheet import chosen_strategies


def chats(
    folder: RunFolder, *, strategies: Sequence[str] | None = None, ids: Collection[str] | None = None
) -> Iterator[dict[str, Any]]:
    """In OpenAI's format, with the pictures as the model was shown them."""
    settings = folder.facts.settings

    def part(one: str | Image) -> dict[str, Any]:
        if isinstance(one, str):
            return {"type": "text", "text": one}
        url = to_data_url(one, settings.get("image_size"), settings.get("enlarge", False))
        return {"type": "image_url", "image_url": {"url": url}}

    for strategy in chosen_strategies(folder, strategies):
        for outcome in () if is_placebo(strategy) else folder.outcomes(strategy):
            wanted = outcome.grade.correct and (ids is None or outcome.id in ids)
            if not (wanted and (trace := folder.trace(outcome.id, strategy)) and trace.answer):
                continue
            problem = folder.example(outcome.id).problem
            # An image that `grade` did not find has no size.
            problem = problem.model_copy(update={"images": tuple(one for one in problem.images if one.width)})
            messages = []
            for role, turns in groupby(
                _turns(problem, trace, trace.answer, settings), key=lambda turn: turn[0]
            ):
                parts = [one for _, one in turns if one]
                content = list(map(part, parts)) if role == "user" else "\n\n".join(map(str, parts))
                messages.append({"role": role, "content": content})
            yield {"id": outcome.id, "strategy": strategy, "messages": messages}


def _turns(
    problem: Problem, trace: Trace, answer: Answer, settings: dict[str, Any]
) -> Iterator[tuple[str, str | Image]]:
    """What the model wrote is its turn. What a tool made is the user's, since only that may hold pictures."""
    if settings.get("system"):
        yield "system", settings["system"]
    asked: tuple[str | Image, ...] = (
        *problem.images,
        state_question(problem),
        settings.get("instruction") or problem.instruction,
    )
    yield from (("user", one) for one in asked)
    for thought in trace.thoughts:
        if thought.kind != "note":
            role = "assistant" if thought.usage.calls and not thought.images else "user"
            yield from ((role, image) for image in thought.images)
            yield role, thought.text
    cued = answer.reasoning and answer.method != "text"
    yield "assistant", f"{answer.reasoning}\n{ANSWER_CUE} {answer.text}" if cued else answer.text
