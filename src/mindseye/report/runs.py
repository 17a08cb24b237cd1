"""Several runs as a table and a page, side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from mindseye.io.terminal import Table, join, paragraphs
from mindseye.report import paper, tables, terminal
from mindseye.report.page import publish, write_page
from mindseye.report.sections import Section
from mindseye.store import RunFolder
from mindseye.verdict import wording
from mindseye.verdict.runs import SideBySide, side_by_side
from mindseye.verdict.summary import Comparison, Summary

# Past this many categories a data set gets one column, and its own report has the rest.
_MAX_COLUMNS = 10


class Cell(NamedTuple):
    accuracy: float | None
    errors: int = 0
    details: Sequence[str] = ()

    def __str__(self) -> str:
        return "-" if self.accuracy is None else f"{100 * self.accuracy:.1f}"

    def is_best(self, rows: Iterable[Sequence["Cell"]], column: int) -> bool:
        """A figure that leaves out errors is never marked."""
        rivals = (row[column].accuracy or 0 for row in rows if not row[column].errors)
        return not self.errors and self.accuracy == max(rivals) > 0


class PrintedRuns(SideBySide):
    def columns(self) -> dict[str, list[str | None]]:
        """Each data set with its categories, then None for the whole set."""
        found: dict[str, dict[str, None]] = {}
        for run in self.runs:
            found.setdefault(run.data, {}).update(dict.fromkeys(part.name for part in run.summary.categories))
        return {
            data: [*(names if 1 < len(names) <= _MAX_COLUMNS else ()), None] for data, names in found.items()
        }

    def blocks(self) -> dict[str, dict[str, list[Cell]]]:
        """By model and strategy, a cell for each column, and for the mean of several data sets."""
        columns, blocks = self.columns(), dict[str, dict[str, list[Cell]]]()
        for model in dict.fromkeys(run.model for run in self.runs):
            own = {run.data: run.summary for run in self.runs if run.model == model}
            for strategy in dict.fromkeys(name for one in own.values() for name in one.strategies):
                row = [_cell(own.get(data), strategy, part) for data in columns for part in columns[data]]
                means = [_mean([_cell(own.get(data), strategy, None) for data in columns])]
                blocks.setdefault(model, {})[strategy] = row + means if len(columns) > 1 else row
        return blocks

    def sections(self) -> list[Section]:
        columns = self.columns()
        header = [part or data for data in columns for part in columns[data]] + ["mean"] * (len(columns) > 1)
        rows = [
            ["" if index else model, strategy, *_marked(cells, block.values())]
            for model, block in self.blocks().items()
            for index, (strategy, cells) in enumerate(block.items())
        ]
        legend = "Accuracy, or the mean score, in per cent. * marks each model's highest that has no errors."
        tests = _tests(
            ["run", "against", "strategy"],
            (([one.run, one.against_run, one.strategy], one) for one in self.comparisons),
        )
        notes = [f"{one.run} against {one.against_run}: {one.note}" for one in self.comparisons if one.note]
        pooled = _tests(
            ["runs", "strategy", "against"],
            (
                ([" + ".join(pool.runs), one.strategy, one.against], one)
                for pool in self.pooled
                for one in pool.comparisons
            ),
        )
        settings = Table(
            ["setting", *(run.path for run in self.runs)],
            [[name, *values.values()] for name, values in self.differences.items()],
            tuple(range(len(self.runs) + 1)),
        )
        found = [
            Section("accuracy", "Accuracy", Table(["model", "strategy", *header], rows, (0, 1)), [legend]),
            Section("tests", "Runs against each other, on the items that they share", tests, notes),
            Section("pooled", "Seeds pooled, with each item's mean score", pooled),
            Section("settings", "Settings that differ", settings),
        ]
        return [section for section in found if section.table.rows]

    def __str__(self) -> str:
        unfinished = (f"{run.path}: {run.summary.unfinished}" for run in self.runs if run.summary.unfinished)
        verdicts = (
            [*paragraphs([f"{run.path}: {tables.subject(run.summary)}"]), *terminal.verdict(run.summary)]
            for run in self.runs
        )
        notes = paragraphs(f"Note: {warning}" for warning in self.warnings)
        return join([paragraphs(unfinished), *map(terminal.block, self.sections()), notes, *verdicts])


def _cell(summary: Summary | None, strategy: str, category: str | None) -> Cell:
    if summary is None or (whole := summary.strategies.get(strategy)) is None:
        return Cell(None)
    parts = (part.strategies[strategy] for part in summary.categories if part.name == category)
    if (score := whole if category is None else next(parts, None)) is None:
        return Cell(None)
    details = [f"{wording.interval(score.score_low, score.score_high)}, n = {score.n:,}"]
    if category is None and summary.unit:
        details.append(wording.amount(whole.cost[summary.unit], summary.unit))
    return Cell(score.score, whole.errors, details)


def _mean(cells: Sequence[Cell]) -> Cell:
    known = [cell.accuracy for cell in cells if cell.accuracy is not None]
    return Cell(
        sum(known) / len(cells) if len(known) == len(cells) else None, sum(one.errors for one in cells)
    )


def _marked(cells: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    for column, one in enumerate(cells):
        yield f"{one} ({one.errors:,} errors)" if one.errors else "*" * one.is_best(rows, column) + str(one)


def _tests(header: list[str], tests: Iterable[tuple[list[str], Comparison]]) -> Table:
    rows = [[*names, f"{one.n:,}", *tables.lift_cells(one)] for names, one in tests]
    return Table([*header, "n", *tables.LIFT_HEADER], rows, (0, 1, 2, 7))


def compare_runs(paths: Sequence[Path], out: Path, target: float | None = None) -> SideBySide:
    """Write each run's own report, and to `out` the page that sets them side by side."""
    with ExitStack() as opened:
        folders = [opened.enter_context(RunFolder(path)) for path in paths]
        summaries = [publish(folder, target=target) for folder in folders]
        compared = PrintedRuns(**dict(side_by_side(folders, summaries)))
    repeats = Counter(path.name for path in paths)
    names = {
        str(path): path.name + f" ({number})" * (repeats[path.name] > 1)
        for number, path in enumerate(paths, 1)
        if path.is_absolute()
    }
    if out.suffix.lower() in paper.SUFFIXES:
        shown = [one for one in compared.sections() if one.name != "settings"]
        paper.write_for_paper(out, {run.path: run.summary for run in compared.runs}, shown, names)
    else:
        write_page("runs.html", out, names, compared=compared)
    return compared
