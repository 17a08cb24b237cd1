"""Several strategies over a set of questions, into one run folder."""

import logging
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from mindseye import datasets
from mindseye.controls import Control
from mindseye.controls.planning import Plan
from mindseye.core.model import Model
from mindseye.core.options import (
    DataOptions,
    ModelOptions,
    RunOptions,
    ToolOptions,
    pick,
    refuse_unknown,
)
from mindseye.core.problem import Example
from mindseye.core.record import digest_of
from mindseye.core.usage import Prices
from mindseye.errors import InputError, RunStopped
from mindseye.grading import Grader, Scorer, Scoring
from mindseye.io.files import DATABASE_NAME
from mindseye.io.progress import Progress
from mindseye.registry import load_strategies
from mindseye.registry.controls import load_controls
from mindseye.registry.keys import share_key
from mindseye.registry.scorers import load_scorer
from mindseye.run.cascade import saved_cascades
from mindseye.run.controls import forget_scores, run_with_controls
from mindseye.run.estimate import ASSUMED_DISAGREEMENT, Estimate, Reach, estimate_run
from mindseye.run.experiment import Experiment, lessons_in
from mindseye.run.fitting import Folds
from mindseye.run.guard import check_earlier, fresh_folder
from mindseye.run.hosting import hosted
from mindseye.run.loading import UserTool, dataset_from, model_from
from mindseye.run.loop import Loop
from mindseye.run.pinning import learns, loaded_versions, pin, run_settings
from mindseye.run.runner import Runner
from mindseye.run.sequential import UntilVerdict
from mindseye.session import Settings, Strategy
from mindseye.stats import clusters_of
from mindseye.store import RunFolder
from mindseye.store.facts import Data, Facts
from mindseye.verdict import take_look
from mindseye.verdict.between import against_earlier
from mindseye.verdict.looks import planned_level, planned_noise
from mindseye.verdict.summary import Contrast

log = logging.getLogger(__name__)

DEFAULT_STRATEGIES = "direct,auto"


@dataclass(frozen=True)
class Reached:
    ids: set[str]
    against: Sequence[Contrast] = ()
    stop: RunStopped | None = None
    """What ended the run early, with some results."""


@dataclass(frozen=True)
class Evaluation:
    """An `evaluate` call with everything read, loaded and checked, and nothing yet paid for or written."""

    experiment: Experiment
    dataset: datasets.Dataset
    options: RunOptions
    controls: Sequence[Control]
    out: Path
    judge: Model | None
    scoring: Scoring

    @classmethod
    @asynccontextmanager
    async def prepared(
        cls,
        data: datasets.Source,
        *,
        model: str | Model,
        strategies: str | Sequence[str | Strategy],
        out: str | PathLike[str] | None = None,
        judge: str | Model | None = None,
        tools: Sequence[UserTool] = (),
        scorer: str | Scorer | None = None,
        **options: Any,
    ) -> AsyncIterator["Evaluation"]:
        """The quick checks come first, so that a typing mistake does not wait for a model to load."""
        refuse_unknown(options, RunOptions, Settings, ModelOptions, ToolOptions, DataOptions)
        [options] = share_key({**options, "model": model, "judge": judge})
        del options["model"], options["judge"]
        own = options.pop("controls") if isinstance(options.get("controls"), list | tuple) else None
        run = pick(RunOptions, options)
        controls = load_controls(own or (), run.max_samples) if own or run.controls else []
        run.prices()
        run.judge_prices()
        run.check_fallback()
        chosen = load_strategies(strategies)
        if run.until_verdict and len(chosen) < 2 and run.fallback is None:
            raise InputError("--until-verdict needs a second strategy to compare, as in -s direct,auto.")
        scoring = load_scorer(scorer, judged=judge is not None)
        dataset = _untaught(dataset_from(data, options), chosen.values())
        if scorer is None and judge is None:
            scoring = load_scorer(dataset.scorer)
        scoring.check(dataset.examples, dataset.places)
        run = run.model_copy(
            update={"score_by": run.score_by or ("group" if options.get("circular") else "item")}
        )
        if run.score_by == "group" and all(example.group is None for example in dataset.examples):
            raise InputError("--score-by group needs items with a `group`, or --circular.")
        if any(map(learns, chosen.values())):
            Folds(dataset.examples, seed=0).check()
        named = None if out is None else Path(out).expanduser()
        if run.against is not None:
            check_earlier(
                Path(run.against).expanduser(), dataset.examples, chosen, (scoring.name, run.score_by), named
            )
        async with hosted(
            chosen, model, tools, options, dataset.examples, also=controls, each_alone=True
        ) as experiment:
            if isinstance(judge, str):
                server = {"base_url": run.judge_base_url, "api_key_env": run.judge_api_key_env}
                judge = await model_from(judge, server)
            if judge is not None:
                judge = experiment.budget.model(judge, run.judge_prices(), "judge")
            folder = named or _default_folder(experiment, dataset.name)
            if run.against is not None:
                folder = fresh_folder(folder, named=named is not None)
            yield cls(experiment, dataset, run, controls, folder, judge, scoring)

    async def estimate(self) -> Estimate:
        with RunFolder(self.out) if (self.out / DATABASE_NAME).exists() else nullcontext() as folder:
            cost = await estimate_run(self.experiment, folder, self.controls)
            looks = (folder and folder.facts.looks) or []
        examples, lift = self.experiment.examples, self.options.min_lift
        clusters = len(set(clusters_of(examples).tolist()))
        family = max(1, (len(self.experiment.strategies) - 1) * (1 + len(self.controls)))
        noise = planned_noise(len(examples), clusters, max(ASSUMED_DISAGREEMENT, lift))
        reach = Reach(
            items=len(examples),
            clusters=clusters,
            detectable=noise.detectable(planned_level(looks, clusters, whole=self.dataset.whole) / family),
            min_lift=lift,
            items_needed=noise.items_needed(lift, planned_level(looks, clusters, whole=True) / family),
        )
        return cost.model_copy(update={"reach": reach})

    async def run(self, command: Sequence[str] | None = None) -> Reached:
        experiment = self.experiment
        with RunFolder(self.out, writable=True) as folder:
            await pin(experiment, folder, Plan(self.controls, experiment.examples).strategies)
            self._record_start(folder, command)
            loop = Loop(experiment, folder, Progress(shown=self.options.progress))
            runner = Runner(loop, Grader(self.judge, loop.journal, self.scoring))
            try:
                forget_scores(folder, await runner.grade_again())
                ids = {example.id for example in await self._answer(runner)}
            except RunStopped as stop:
                if not any(folder.finished(name) for name in experiment.strategies):
                    raise
                return self._finish(folder, {example.id for example in experiment.examples}, stop)
            take_look(
                folder,
                whole=self.dataset.whole
                and len(ids) == len(experiment.examples)
                and not self.options.until_verdict,
                strategies=list(experiment.strategies),
                ids=ids,
                sequential=self.options.until_verdict,
            )
            return self._finish(folder, ids, None)

    async def _answer(self, runner: Runner) -> Sequence[Example]:
        """Gives the items that were reached."""
        examples, strategies = runner.experiment.examples, runner.experiment.strategies
        if self.options.until_verdict:
            stages = UntilVerdict(runner, self.controls, self.options.min_lift, whole=self.dataset.whole)
            await stages.run()
            return stages.examples
        if self.controls:
            await run_with_controls(runner, self.controls, examples, strategies)
        else:
            await runner.run(examples, strategies, "Answering")
        return examples

    def _record_start(self, folder: RunFolder, command: Sequence[str] | None) -> None:
        known = folder.facts
        facts = Facts(
            data=Data(name=self.dataset.name, synthetic=self.dataset.synthetic),
            **known.commands_with(command),
            unfinished="interrupted",
            looks=known.looks or [],
            scorer=self.scoring.name,
            target=self.options.target,
            min_lift=self.options.min_lift,
            score_by=self.options.score_by or "item",
            prices=_newest(self.experiment.prices, known.prices),
            cascades=known.cascades | saved_cascades(self.experiment.strategies),
            tools=known.tools | {name: dict(tool.settings) for name, tool in self.experiment.tools.items()},
        )
        folder.record(facts)

    def _finish(self, folder: RunFolder, ids: set[str], stop: RunStopped | None) -> Reached:
        known = folder.facts
        facts = Facts(
            unfinished=stop and "stopped",
            unavailable_tools=known.unavailable_tools | dict(self.experiment.left_out),
            versions=loaded_versions() | dict(self.experiment.worker_versions) | known.versions,
        )
        folder.record(facts)
        names, against = list(self.experiment.strategies), []
        if self.options.against is not None:
            with RunFolder(Path(self.options.against).expanduser()) as earlier:
                against = against_earlier(folder, earlier, names, ids)
        return Reached(ids, against, stop)


def _newest(given: Prices | None, known: Prices | None) -> Prices | None:
    """A command with no fallback leaves the prices of the one that the folder has."""
    if given is None or known is None:
        return given or known
    return given.model_copy(update={"fallback": given.fallback or known.fallback})


def _untaught(dataset: datasets.Dataset, strategies: Iterable[Strategy]) -> datasets.Dataset:
    """Without the items that a lesson was taught on. All strategies lose them, so that they stay paired."""
    for lesson in lessons_in(strategies):
        kept = tuple(example for example in dataset.examples if not lesson.was_taught_on(example.problem))
        if not kept:
            raise InputError(
                f"The lesson {lesson.name} was taught on all these items, so a score would say nothing. "
                "Give it others, or use -s taught, which scores teaching on items that it holds out."
            )
        if lost := len(dataset.examples) - len(kept):
            log.warning(
                "Left out %d of the items, since the lesson %s was taught on them.", lost, lesson.name
            )
        dataset = replace(dataset, examples=kept)
    return dataset


def _default_folder(experiment: Experiment, data_name: str) -> Path:
    """The same command finds the same folder again, and other settings get another."""
    label = f"{Path(data_name).stem}-{Path(str(experiment.model.settings['model'])).name}"
    identity = digest_of([run_settings(experiment), experiment.examples[0].problem.fingerprint()])
    return Path("runs") / f"{re.sub(r'[^A-Za-z0-9._]+', '-', label)[:80]}-{identity[:6]}"
