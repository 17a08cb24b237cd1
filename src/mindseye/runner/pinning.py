"""Making sure that a run folder's old results belong with the study that is about to add to it."""

import logging
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from typing import Any

from mindseye.core.errors import RunStopped
from mindseye.core.model import Model, Reply, Request
from mindseye.runner.study import Study
from mindseye.session import Journal, Needs, Strategy, prompts
from mindseye.store import Facts, RunFolder

REPLAYED_ITEMS = 8
PACKAGES = ("mindseye", "pillow", "openai", "torch", "transformers", "llguidance", "diffusers", "rapidocr")
OLD_PROMPTS = (
    "%s goes on with the prompts that it began with. They put thoughts after the question, "
    "which a small model then forgets. For today's prompts, use a new --out folder."
)

logger = logging.getLogger(__name__)


def run_settings(study: Study) -> dict[str, Any]:
    return {**study.model.settings, **study.settings.model_dump(mode="json")}


def loaded_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES if name.replace("pillow", "PIL") in sys.modules}


def continuing(study: Study, folder: RunFolder | None) -> Study:
    """The study with the prompts that the folder began with."""
    return replace(study, edition=folder.facts.prompts) if folder and folder.strategies() else study


async def pin(study: Study, folder: RunFolder, strategy_settings: Mapping[str, Mapping[str, Any]]) -> Study:
    """Raises `InputError`, naming the difference, where old and new results would be mixed."""
    study = continuing(study, folder)
    folder.pin_settings(run_settings(study))
    folder.pin_examples(study.examples)
    folder.record(Facts(prompts=study.edition))
    if study.edition < prompts.EDITION:
        logger.warning(OLD_PROMPTS, folder.path)
    stored = folder.strategies()
    for name, strategy in study.strategies.items():
        needs = Needs.of(strategy)
        used = [tool for tool in (*needs.tools, *needs.optional_tools) if tool in study.tools]
        tools = {f"tool {tool}": dict(study.tools[tool].settings) for tool in used}
        if study.edition == 1 and name in stored:
            # The release that began this folder knew of fewer tools.
            tools = {key: settings for key, settings in tools.items() if key in stored[name]}
        folder.pin_strategy(name, {**strategy_settings[name], **tools})
        await refuse_new_prompts(study, folder, name, strategy)
    return study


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
