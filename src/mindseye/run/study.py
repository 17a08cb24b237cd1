"""The runs of a study, one after the other, under one cap on money."""

import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mindseye import datasets
from mindseye.core.model import Model
from mindseye.core.options import ModelOptions
from mindseye.errors import InputError, RunStopped
from mindseye.io.text import printable
from mindseye.run.budget import CapReached
from mindseye.run.evaluation import Evaluation
from mindseye.run.loading import SHARED_WITH_FALLBACK, dataset_from, model_from
from mindseye.run.study_data import DataSet
from mindseye.run.study_file import Planned


class StudyRuns:
    """Every data set is read at once, so that a fault in the last one costs no call."""

    def __init__(self, runs: Sequence[Planned], top: Path) -> None:
        self._runs, self._top = runs, top
        self._data: dict[tuple[DataSet, int | None], datasets.Dataset] = {}
        self._spent: dict[str, float] = defaultdict(float)
        self._last: tuple[str, dict[str, Any]] | None = None
        self._model: Model | None = None
        several = len({run.data for run in runs}) > 1
        for run in runs:
            if several and all(example.answer is None for example in self._dataset(run).examples):
                raise InputError(f"The data set {run.data.name} has no gold answers, so it cannot be scored.")

    @asynccontextmanager
    async def prepared(self, run: Planned, doing: str = "Run") -> AsyncIterator[Evaluation]:
        """It may spend what the runs before it have left."""
        left = {whose: max(cap - self._spent[whose], 0) for whose, cap in run.caps.items()}
        options = await self._with_model(run)
        options["max_cost"] = min(left.values(), default=None)
        if len(self._runs) > 1 and run.options.get("progress", True):
            print(printable(f"{doing} {self._place(run)}"), file=sys.stderr, flush=True)
        async with Evaluation.prepared(self._dataset(run), out=self._top / run.folder, **options) as ready:
            try:
                yield ready
            except RunStopped as stop:
                raise self._stopped(run, stop, left, ready.experiment.budget.spent) from stop
            for whose in left:
                self._spent[whose] += ready.experiment.budget.spent

    def _place(self, run: Planned) -> str:
        return f"{self._runs.index(run) + 1:,} of {len(self._runs):,}, {run.folder}"

    def _stopped(self, run: Planned, stop: RunStopped, left: dict[str, float], spent: float) -> RunStopped:
        where = f"The study stopped in run {self._place(run)}."
        if not isinstance(stop, CapReached):
            return RunStopped(f"{where} {stop}")
        whose = min(left, key=left.__getitem__)
        return CapReached(
            f"{where} It has spent {self._spent[whose] + spent:.6g}{f' on {run.model}' if whose else ''}, "
            f"which reaches {'its max_cost' if whose else '--max-cost'} {run.caps[whose]:g}. "
            "What was paid for is saved: the same command goes on from here, with the cap anew."
        )

    def _dataset(self, run: Planned) -> datasets.Dataset:
        key = (run.data, run.options["seed"] if run.data.source == "demo" else None)
        if key not in self._data:
            self._data[key] = dataset_from(run.data.source, run.options)
        return self._data[key]

    async def _with_model(self, run: Planned) -> dict[str, Any]:
        """A model's first run loads it by name, so that its quick checks need not wait for that."""
        loading = run.only(ModelOptions)
        if self._last != (run.model, loading) or run.options.get("ray", False) is not False:
            self._last, self._model = (run.model, loading), None
            return run.options | {"model": run.model}
        self._model = self._model or await model_from(run.model, loading)
        shared = SHARED_WITH_FALLBACK if run.options.get("fallback") else ("device",)
        options = {key: value for key, value in run.options.items() if key in shared or key not in loading}
        return options | {"model": self._model}
