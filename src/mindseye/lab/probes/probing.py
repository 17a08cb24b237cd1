"""A probe over one trace or the items of a run, and saving what it found."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from mindseye.core.model import Model
from mindseye.core.problem import Example
from mindseye.core.record import digest_of
from mindseye.core.trace import Trace
from mindseye.errors import InputError, ModelError, needs_extra, unknown_name
from mindseye.io.files import writing
from mindseye.io.pool import results_of
from mindseye.io.progress import Progress
from mindseye.lab.probes.figures import draw
from mindseye.lab.probes.findings import Findings, Probed
from mindseye.lab.probes.plans import Attention, Measured, Plan
from mindseye.models.neural.worker import compute
from mindseye.session import Journal
from mindseye.store import RunFolder
from mindseye.store.facts import Facts, SavedProbe
from mindseye.verdict.scoresheet import chosen_strategies

with needs_extra("local", "A probe"):
    from mindseye.lab.probes.measuring import internals_of, measure
    from mindseye.lab.probes.transcript import answering_call

# Raise it when a probe's values change, so that saved ones are not mixed with new ones.
VERSION = 1


class Prober:
    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._plan, self._internals = model, plan, internals_of(model, plan)

    async def one(self, example: Example, strategy: str, trace: Trace) -> Findings:
        return self._findings(strategy, [await self._probe(example, trace, None, Journal())], {})

    async def run(self, folder: RunFolder, strategy: str, limit: int | None, progress: Progress) -> Findings:
        """Each item is saved as it finishes, and never measured again."""
        against = self._plan.against if isinstance(self._plan, Attention) else None
        examples = finished_items(folder, [strategy, *([against] if against else [])], limit)
        journal = Journal(folder)

        async def probe(example: Example) -> Probed:
            trace, other = (folder.trace(example.id, name or "") for name in (strategy, against))
            return await self._probe(example, trace or Trace(), other, journal)

        probed, errors = await results_of(examples, probe, 1, progress, "Probing")
        if not (items := list(filter(None, probed))):
            raise InputError(f"No item could be probed. {errors.most_common(1)[0][0]}")
        return self._findings(strategy, items, errors)

    async def _probe(self, example: Example, trace: Trace, against: Trace | None, journal: Journal) -> Probed:
        async def work() -> Measured:
            try:
                return await compute(
                    partial(measure, self._internals, self._plan, example.problem, trace, against)
                )
            # torch's own failures, such as running out of memory on one long trace.
            except RuntimeError as error:
                raise ModelError(f"The local model failed: {type(error).__name__}: {error}") from error

        traces = [each and each.fingerprint() for each in (trace, against)]
        key = digest_of([VERSION, self._plan.name, self._plan.fingerprint(), example.id, traces])
        shares = [*example.problem.images, *([] if example.group is None else [example.group])]
        measured = await journal.once(key, Measured, work)
        return Probed(example.id, measured, answering_call(trace).request.images, shares)

    def _findings(self, strategy: str, items: Sequence[Probed], errors: Mapping[str, int]) -> Findings:
        return Findings(self._plan, str(self._model.settings["model"]), strategy, items, errors)


def finished_items(folder: RunFolder, strategies: Sequence[str], limit: int | None) -> list[Example]:
    """The first items, in the run's order, that all these strategies answered."""
    for name in strategies:
        if name in folder.facts.on_fallback:
            raise InputError(
                f"{name} was answered by the fallback, and a probe looks inside the run's own model."
            )
        if name not in folder.strategies():
            raise unknown_name("strategy of this run", name, chosen_strategies(folder))
    finished = set.intersection(*(folder.finished(name) for name in strategies))
    if not finished:
        raise InputError(
            f"{folder.path} has no answer by {' and '.join(strategies)}. Finish the run with `eval`."
        )
    return list(islice((example for example in folder.examples() if example.id in finished), limit))


def default_strategy(folder: RunFolder) -> str:
    """The first that made a thought on its first item, or else the first."""
    if not (names := [name for name in chosen_strategies(folder) if name not in folder.facts.on_fallback]):
        raise InputError(f"{folder.path} has no results yet. Finish the run with `eval`.")
    for name in names:
        trace = folder.trace(min(folder.finished(name), default=""), name)
        if trace and trace.thoughts:
            return name
    return names[0]


def check_same_model(folder: RunFolder, model: Model) -> None:
    """A model's folder may have moved, so its name is not compared."""
    used = folder.facts.settings
    for name, value in model.settings.items():
        if name != "model" and used.get(name) != value:
            raise InputError(
                f"{folder.path} was made with other weights: {name} was {used.get(name)} and is now {value}. "
                "Give the run's own model with --model."
            )


def save(findings: Findings, out: Path, folder: RunFolder | None = None) -> Findings:
    """Write the figures and the numbers. A run's folder also gets them for its report."""
    figures = draw(findings)
    label = _file_label(findings.strategy) if folder else ""
    files = {f"{name}{label}.png": picture for name, picture in figures.items()}
    numbers = findings.as_json()
    if folder:
        numbers["per_item"] = [_row(item) for item in findings.items]
        header, rows = findings.table()
        pictures = {name: base64.b64encode(picture).decode() for name, picture in figures.items()}
        saved = SavedProbe(
            strategy=findings.strategy,
            title=findings.title,
            note=findings.note,
            header=header,
            rows=rows,
            figures=pictures,
        )
        folder.record(
            Facts(probes={**folder.facts.probes, f"{findings.strategy} {findings.plan.name}": saved})
        )
    files[f"{findings.plan.name}{label}.json"] = json.dumps(numbers).encode()
    for name, content in files.items():
        with writing(out / name):
            (out / name).write_bytes(content)
    findings.files = [out / name for name in files]
    return findings


def _row(item: Probed) -> dict[str, Any]:
    return {"id": item.id, **item.measured.values, **item.measured.details}


def _file_label(strategy: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "-", strategy).strip("-")[:60]
    return f"-{plain}" if plain == strategy else f"-{plain}-{digest_of(strategy)[:6]}"
