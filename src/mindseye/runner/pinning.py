"""Making sure that a run folder's old results belong with the study that is about to add to it."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from typing import Any

from mindseye.core.errors import RunStopped
from mindseye.core.model import Model, Reply, Request
from mindseye.runner.study import Study
from mindseye.session import Journal, Strategy
from mindseye.store import RunFolder

REPLAYED_ITEMS = 8
PACKAGES = ("mindseye", "pillow", "openai", "torch", "transformers", "llguidance", "diffusers")


def run_settings(study: Study) -> dict[str, Any]:
    return {**study.model.settings, **study.settings.model_dump(mode="json")}


def loaded_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES if name.replace("pillow", "PIL") in sys.modules}


async def pin(study: Study, folder: RunFolder, strategy_settings: Mapping[str, Mapping[str, Any]]) -> None:
    """Raises `InputError`, naming the difference, where old and new results would be mixed."""
    folder.pin_settings(run_settings(study))
    folder.pin_examples(study.examples)
    for name, strategy in study.strategies.items():
        used = [*getattr(strategy, "tools", ()), *getattr(strategy, "optional_tools", ())]
        tools = {f"tool {tool}": dict(study.tools[tool].settings) for tool in used if tool in study.tools}
        folder.pin_strategy(name, {**strategy_settings[name], **tools})
        await refuse_new_prompts(study, folder, name, strategy)


async def refuse_new_prompts(study: Study, folder: RunFolder, name: str, strategy: Strategy) -> None:
    """Replay some finished items from saved calls alone: a strategy that asks for more has changed."""
    finished = folder.finished(name)
    offline = replace(study, model=_Offline(study.model))
    for example in islice((item for item in study.examples if item.id in finished), REPLAYED_ITEMS):
        try:
            await offline.trace(example, strategy, Journal(folder))
        except _NotSaved:
            raise folder.mismatch(
                f"{name!r} with other prompts (first seen on item {example.id!r})"
            ) from None


class _NotSaved(RunStopped):
    pass


class _Offline:
    def __init__(self, model: Model) -> None:
        self.settings, self.abilities, self.concurrency = model.settings, model.abilities, model.concurrency

    async def generate(self, request: Request) -> Reply:
        raise _NotSaved
