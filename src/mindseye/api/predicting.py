"""One question about many files."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from mindseye.api.asking import make_problem, one_strategy
from mindseye.api.blocking import wait_for
from mindseye.api.keywords import PredictKeywords
from mindseye.api.run import PathName
from mindseye.core.cells import Handover
from mindseye.core.field_reading import question_about
from mindseye.core.fields import FieldSpec
from mindseye.core.model import Model
from mindseye.core.options import (
    DEFAULT_MODEL,
    DataOptions,
    ModelOptions,
    PredictOptions,
    Settings,
    ToolOptions,
    pick,
    refuse_unknown,
)
from mindseye.datasets.corrections import Asked
from mindseye.errors import InputError
from mindseye.io.files import DATABASE_NAME
from mindseye.io.progress import Progress
from mindseye.learners.lesson import Card, Lesson
from mindseye.run.estimate import Estimate, estimate
from mindseye.run.hosting import hosted
from mindseye.run.loading import UserTool
from mindseye.run.loop import Loop
from mindseye.session import Strategy
from mindseye.sheet.filling import Filling
from mindseye.sheet.inputs import Inputs
from mindseye.sheet.merging import Merge
from mindseye.sheet.sheet import Sheet
from mindseye.store import RunFolder
from mindseye.verdict import wording

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predictions:
    out: Path
    rows: list[dict[str, Any]]
    """All of the sheet's, as JSON Lines holds them."""
    skipped: list[Path]
    """Files that are no pictures."""
    handovers: Sequence[Handover] = ()
    """With a fallback, what it did for each row that no person has checked."""

    def __str__(self) -> str:
        counts = Counter(row["status"] for row in self.rows if row.get("status"))
        counts["checked"] = sum(row.get("checked") is True for row in self.rows)
        counts["to review"] = sum(row.get("review") is True for row in self.rows)
        parts = ", ".join(f"{number:,} {status}" for status, number in counts.items() if number)
        wrote = f"Wrote {wording.count(len(self.rows), 'row')} to {self.out}: {parts}."
        return " ".join([wrote, *self._passed_on()])

    def _passed_on(self) -> Iterator[str]:
        if self.handovers:
            rows = sum(bool(one.passed_on) for one in self.handovers)
            yield f"Passed on to {self.handovers[0].second}: {rows:,} of {len(self.handovers):,}."
        if errors := Counter(one.error for one in self.handovers if one.error):
            yield (
                f"It failed on {errors.total():,}, which keep the first model's answer, marked for review. "
                f"The same command asks it again. {errors.most_common(1)[0][0]}"
            )


def predict(
    paths: PathName | Sequence[PathName],
    question: str | None = None,
    *,
    out: PathName = "answers.csv",
    model: str | Model | None = None,
    strategy: str | Strategy = "auto",
    tools: Sequence[UserTool] = (),
    **options: Unpack[PredictKeywords],
) -> Predictions:
    """Answer for each file under `paths`, or each item of a data file, and write a sheet.

    Calling again keeps a person's corrections, and pays only for files that are new or changed.
    `options` are the flags of `mindseye predict`.
    """
    return wait_for(Prediction(paths, out, model, strategy, tools, {**options, "question": question}).run())


class Prediction:
    """A `predict` call with its files listed and its sheet checked, and no model loaded yet."""

    def __init__(
        self,
        paths: PathName | Sequence[PathName],
        out: PathName,
        model: str | Model | None,
        strategy: str | Strategy,
        tools: Sequence[UserTool],
        options: dict[str, Any],
    ) -> None:
        refuse_unknown(options, PredictOptions, DataOptions, Settings, ModelOptions, ToolOptions)
        strategies = one_strategy(strategy)
        reading = pick(DataOptions, options)
        asked = Asked(question=reading.question, specs=reading.fields, choices=reading.choices)
        pick(PredictOptions, options).check_fallback(marks_cells=True)
        card = Card()
        if isinstance(lesson := next(iter(strategies.values())), Lesson):
            card = lesson.card
            task = card.settings.for_any_model().model_dump(exclude_defaults=True)
            options = {**task, **card.reader, **options}
            # A lesson may come from anyone, so it never chooses a server.
            model = model or (card.model if card.local and card.model.startswith("hf/") else None)
            asked = _as_taught(asked, card)
        self._own = pick(PredictOptions, {"review_below": card.threshold, **options})
        self._own.prices()
        taught = card.settings.model_dump(exclude_defaults=True)
        self._hosted = partial(hosted, strategies, model or DEFAULT_MODEL, tools, options, taught=taught)
        make_problem([], "?", asked.choices, asked.specs)
        self._sheet = Sheet(Path(out).expanduser())
        named = [Path(one).expanduser() for one in ([paths] if isinstance(paths, str | PathLike) else paths)]
        target = self._sheet.path.resolve()
        if target in [path.resolve() for path in named]:
            raise InputError(f"{self._sheet.path} is an input too. Give another --out.")
        inputs = Inputs(named, asked, reading, pick(Settings, taught | options).seed)
        self._merge = Merge(self._sheet, inputs, self._own, reading)
        self._skipped = [path for path in inputs.others if path.resolve() != target]
        if self._skipped:
            count = wording.count(len(self._skipped), "file")
            log.warning("Skipped %s that are no pictures, such as %s.", count, self._skipped[0])

    async def estimate(self) -> Estimate:
        has_store = (self._sheet.store / DATABASE_NAME).exists()
        async with self._hosted() as experiment:
            with RunFolder(self._sheet.store) if has_store else nullcontext() as folder:
                filling = Filling(experiment, folder, self._sheet.evidence)
                return await estimate(experiment, folder, filling.jobs(self._merge.open))

    async def run(self) -> Predictions:
        async with self._hosted() as experiment:
            with RunFolder(self._sheet.store, writable=True) as folder:
                filling = Filling(experiment, folder, self._sheet.evidence)
                loop = Loop(experiment, folder, Progress(shown=self._own.progress))
                try:
                    with self._merge.as_it_goes(filling.answers, filling.setup):
                        await loop.run(filling.jobs(self._merge.open), "Answering")
                except BaseException:
                    if filling.answers:
                        log.warning("Stopped early. %s", self._write(filling))
                    raise
                return self._write(filling)

    def _write(self, filling: Filling) -> Predictions:
        rows = self._merge.write(filling.answers, filling.setup)
        handovers = [one.handover for one in filling.answers.values() if one.handover]
        return Predictions(self._sheet.path, rows, self._skipped, handovers)


def _as_taught(asked: Asked, card: Card) -> Asked:
    """What the user left out is the lesson's, such as the type of a field that is only named."""
    taught = {name: FieldSpec(name=name) for name in card.fields} | {spec.name: spec for spec in card.specs}
    if not taught and (asked.specs or asked.question not in (None, card.question)):
        return asked
    names_them = taught and card.question == question_about(card.fields)
    return Asked(
        question=asked.question or (None if names_them else card.question),
        specs=asked.with_types_of(card.specs).specs or tuple(taught.values()),
        choices=asked.choices or card.choices,
        instruction=card.instruction,
    )
