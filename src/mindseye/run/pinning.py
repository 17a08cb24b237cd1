"""Making sure that a run folder's old results belong with the experiment that is about to add to it."""

import logging
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from typing import Any

from pydantic import JsonValue

from mindseye.core.forwarding import Forwarding
from mindseye.core.image import Image
from mindseye.core.model import Reply, Request
from mindseye.core.problem import Example
from mindseye.core.record import digest_of
from mindseye.core.tool import Tool, ToolResult
from mindseye.core.trace import ModelCall, ToolCall, Trace
from mindseye.errors import RunStopped, ToolError
from mindseye.registry.identity import strategy_settings
from mindseye.run.experiment import Experiment
from mindseye.run.fallback import Fallback
from mindseye.session import Journal, Needs, Strategy
from mindseye.session.needs import with_held
from mindseye.store import RunFolder
from mindseye.store.facts import Facts

log = logging.getLogger(__name__)

REPLAYED_ITEMS = 8
PACKAGES = ("mindseye", "pillow", "openai", "torch", "transformers", "llguidance", "diffusers", "rapidocr")


def run_settings(experiment: Experiment) -> dict[str, Any]:
    return {**experiment.model.settings, **experiment.settings.model_dump(mode="json")}


def loaded_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES if name.replace("pillow", "PIL") in sys.modules}


def learns(strategy: Strategy) -> bool:
    """Whether it, or a strategy that it holds, has `fit`."""
    return any(callable(getattr(part, "fit", None)) for part in with_held(strategy))


async def pin(experiment: Experiment, folder: RunFolder, controls: Mapping[str, Strategy]) -> None:
    """Raises `InputError`, naming the difference, where old and new results would be mixed."""
    folder.pin_settings(run_settings(experiment))
    folder.pin_examples(experiment.examples)
    if experiment.fallback:
        _pin_fallback(experiment.fallback, folder)
    for name, strategy in experiment.strategies.items():
        needs = Needs.of(strategy)
        used = [tool for tool in (*needs.tools, *needs.optional_tools) if tool in experiment.tools]
        tools = {f"tool {tool}": dict(experiment.tools[tool].settings) for tool in used}
        folder.pin_strategy(name, {**strategy_settings(strategy), **tools})
    for name, strategy in {**experiment.strategies, **controls}.items():
        # Only its fit can replay a learner's results, so they are checked when it is fitted.
        if not learns(strategy) and (
            change := await changed(experiment, folder, name, strategy, experiment.examples)
        ):
            raise folder.mismatch(f"{name!r} with {change}")


def _pin_fallback(fallback: Fallback, folder: RunFolder) -> None:
    """Another second model takes the place of the last, so that the first model's calls serve again."""
    known = folder.facts
    if known.fallback and known.fallback != fallback.setup:
        log.warning(
            "The results with %s as the fallback give way, since the fallback or its settings changed. "
            "Its saved calls stay, and serve if you go back.",
            known.fallback["model"],
        )
        folder.drop_strategies(known.on_fallback)
        prices = known.prices and known.prices.model_copy(update={"fallback": None})
        folder.record(Facts(cascades={}, prices=prices))
    folder.record(Facts(fallback=fallback.setup))


async def changed(
    experiment: Experiment, folder: RunFolder, name: str, strategy: Strategy, examples: Iterable[Example]
) -> str | None:
    """What a strategy now does otherwise, when some finished items are replayed from saved calls alone."""
    finished = folder.finished(name)
    for example in islice((item for item in examples if item.id in finished), REPLAYED_ITEMS):
        old = folder.trace(example.id, name) or Trace()
        if old.handover and old.handover.first_failed:
            continue
        tools = {name: _OfflineTool(tool, old) for name, tool in experiment.tools.items()}
        second = experiment.fallback
        second = second and replace(second, model=_OfflineModel(second.model))
        offline = replace(experiment, model=_OfflineModel(experiment.model), tools=tools, fallback=second)
        try:
            change = _difference(old, await offline.trace(example, strategy, Journal(folder)))
        except _NotSaved as missing:
            change = str(missing)
        if change:
            return f"{change} (first seen on item {example.id!r})"
    return None


def _difference(old: Trace, new: Trace) -> str | None:
    before, now = (
        {call.request.fingerprint() for call in trace.calls if isinstance(call, ModelCall)}
        for trace in (old, new)
    )
    # A strategy with a cache of its own may leave a call out, and still be the same.
    if now - before:
        return "other prompts"
    return "other answers" if old.answer != new.answer else None


class _NotSaved(RunStopped):
    pass


class _OfflineModel(Forwarding):
    async def generate(self, request: Request) -> Reply:
        raise _NotSaved("other prompts")


class _OfflineTool(Forwarding):
    """A call that failed is not saved, but the trace has it."""

    def __init__(self, tool: Tool, trace: Trace) -> None:
        super().__init__(tool)
        self._failed = [call for call in trace.calls if isinstance(call, ToolCall) and call.error]

    async def __call__(self, image: Image | None, arguments: Mapping[str, JsonValue]) -> ToolResult:
        for call in self._failed:
            if (call.tool, call.image) == (self.name, image) and digest_of(call.arguments) == digest_of(
                arguments
            ):
                raise ToolError(call.error)
        raise _NotSaved(f"other calls of the tool {self.name}")
