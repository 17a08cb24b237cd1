"""Several strategies over a set of questions."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from mindseye import datasets, report
from mindseye.api.blocking import wait_for
from mindseye.api.hosting import hosting
from mindseye.api.options import (
    RunOptions,
    UserTool,
    data_options_from,
    model_from,
    pick,
    refuse_unknown,
)
from mindseye.core.errors import InputError, RunStopped, needs_extra
from mindseye.core.model import Model
from mindseye.core.record import digest_of
from mindseye.core.trace import Trace
from mindseye.grading import Grader
from mindseye.registry import DEFAULT_MODEL, ModelOptions, load_strategies
from mindseye.registry.strategies import strategy_settings
from mindseye.registry.tools import ToolOptions
from mindseye.runner.budget import Budgeted
from mindseye.runner.controls import Controls
from mindseye.runner.estimate import Estimate, estimate
from mindseye.runner.execution import Runner
from mindseye.runner.pinning import loaded_versions, pin, run_settings
from mindseye.runner.progress import Progress
from mindseye.runner.study import Study
from mindseye.session import Journal, Needs, Settings, Strategy
from mindseye.store import RunFolder
from mindseye.store.facts import Data, Facts
from mindseye.store.folder import DATABASE_NAME

DEFAULT_STRATEGIES = "direct,cot,caption"


@dataclass(frozen=True)
class Results:
    """What one `evaluate` call asked for. `print` shows the table and the verdict."""

    folder: Path
    summary: report.Summary = field(repr=False)
    _ids: frozenset[str] = field(repr=False)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each item and strategy, as `mindseye export` gives them."""
        with RunFolder(self.folder) as folder:
            return list(report.rows(folder, strategies=list(self.summary.strategies), ids=self._ids))

    def to_pandas(self) -> Any:
        """`rows` as a data frame."""
        with needs_extra("notebook", "A data frame"):
            import pandas

        return pandas.DataFrame(self.rows())

    def trace(self, item_id: str, strategy: str) -> Trace:
        with RunFolder(self.folder) as folder:
            trace = folder.trace(item_id, strategy)
        if trace is None:
            raise InputError(f"{self.folder} has no trace of {strategy!r} on item {item_id!r}.")
        return trace

    def __str__(self) -> str:
        return str(self.summary)

    def _repr_html_(self) -> str:
        return report.notebook_html(self.summary)


class StoppedMidway(RunStopped):
    def __init__(self, cause: RunStopped, results: Results) -> None:
        super().__init__(*cause.args)
        self.results = results


@dataclass(frozen=True)
class Evaluation:
    """An `evaluate` call with everything read, loaded and checked, and nothing yet paid for or written."""

    study: Study
    dataset: datasets.Dataset
    options: RunOptions
    out: Path
    judge: Model | None
    unavailable_tools: Mapping[str, str]
    worker_versions: dict[str, str]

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
        **options: Any,
    ) -> AsyncIterator["Evaluation"]:
        """The quick checks come first, so that a typing mistake does not wait for a model to load."""
        refuse_unknown(options, RunOptions, Settings, ModelOptions, ToolOptions, datasets.DataOptions)
        run, settings = pick(RunOptions, options), pick(Settings, options)
        run.prices()
        chosen = load_strategies(strategies)
        dataset = datasets.load(data, data_options_from(options), limit=run.limit, seed=settings.seed)
        async with hosting(run, model, Needs.of(*chosen.values()), tools, options) as held:
            study = Study(dataset.examples, chosen, held.model, settings, held.tools)
            study.check()
            if isinstance(judge, str):
                judge = await model_from(judge, {"base_url": run.judge_base_url})
            folder = _default_folder(study, dataset.name) if out is None else Path(out).expanduser()
            yield cls(study, dataset, run, folder, judge, held.left_out, held.versions)

    async def estimate(self) -> Estimate:
        study = self.study
        with ExitStack() as opened:
            folder = (
                opened.enter_context(RunFolder(self.out)) if (self.out / DATABASE_NAME).exists() else None
            )
            prices, controls = self.options.prices(), self.options.controls
            return await estimate(
                study.examples,
                study.strategies,
                study.model,
                study.settings,
                study.tools,
                prices,
                folder,
                controls,
            )

    async def run(self, command: Sequence[str] | None = None) -> Results:
        study, prices = self.study, self.options.prices()
        if prices is not None and self.options.max_cost is not None:
            study = replace(study, model=Budgeted(study.model, prices, self.options.max_cost))
        with RunFolder(self.out, writable=True) as folder:
            study = await pin(
                study, folder, {name: strategy_settings(each) for name, each in study.strategies.items()}
            )
            self._record_facts(folder, command)
            journal = Journal(folder)
            runner = Runner(
                study, folder, journal, Grader(self.judge, journal), Progress(shown=self.options.progress)
            )
            try:
                if self.options.controls:
                    await Controls(runner, prices, self.options.max_samples).run()
                else:
                    await runner.run(study.examples, study.strategies, "Answering")
            except RunStopped as stop:
                if not any(folder.finished(name) for name in study.strategies):
                    raise
                raise StoppedMidway(stop, self._publish(folder)) from stop
            return self._publish(folder)

    def _record_facts(self, folder: RunFolder, command: Sequence[str] | None) -> None:
        known = folder.facts
        facts = Facts(
            data=Data(name=self.dataset.name, synthetic=self.dataset.synthetic),
            command=list(command) if command else None,
            prices=self.options.prices() or known.prices,
            tools=known.tools | {name: dict(tool.settings) for name, tool in self.study.tools.items()},
        )
        folder.record(facts)

    def _publish(self, folder: RunFolder) -> Results:
        known = folder.facts
        facts = Facts(
            unavailable_tools=known.unavailable_tools | dict(self.unavailable_tools),
            versions=loaded_versions() | self.worker_versions | known.versions,
        )
        folder.record(facts)
        ids = frozenset(example.id for example in self.study.examples)
        return Results(self.out, report.publish(folder, strategies=list(self.study.strategies), ids=ids), ids)


async def evaluate_async(
    data: datasets.Source,
    *,
    model: str | Model = DEFAULT_MODEL,
    strategies: str | Sequence[str | Strategy] = DEFAULT_STRATEGIES,
    out: str | PathLike[str] | None = None,
    judge: str | Model | None = None,
    tools: Sequence[UserTool] = (),
    **options: Any,
) -> Results:
    """As `evaluate`, for a running event loop."""
    async with Evaluation.prepared(
        data, model=model, strategies=strategies, out=out, judge=judge, tools=tools, **options
    ) as evaluation:
        return await evaluation.run()


def evaluate(
    data: datasets.Source,
    *,
    model: str | Model = DEFAULT_MODEL,
    strategies: str | Sequence[str | Strategy] = DEFAULT_STRATEGIES,
    out: str | PathLike[str] | None = None,
    judge: str | Model | None = None,
    tools: Sequence[UserTool] = (),
    **options: Any,
) -> Results:
    """Compare strategies on a set of questions. `options` are the flags of `mindseye eval`, as in `limit=50`.

    Every call is saved in the run folder `out`, so calling again pays only for what is new.
    """
    return wait_for(
        evaluate_async(data, model=model, strategies=strategies, out=out, judge=judge, tools=tools, **options)
    )


def _default_folder(study: Study, data_name: str) -> Path:
    """The same command finds the same folder again, and other settings get another."""
    label = f"{Path(data_name).stem}-{Path(str(study.model.settings['model'])).name}"
    identity = digest_of([run_settings(study), study.examples[0].problem.fingerprint()])
    return Path("runs") / f"{re.sub(r'[^A-Za-z0-9._]+', '-', label)[:80]}-{identity[:6]}"
