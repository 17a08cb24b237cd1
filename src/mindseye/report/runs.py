"""Several runs side by side, as in Table 1 of the visual-thoughts paper."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from mindseye.core.record import Record, digest_of
from mindseye.report import tables, terminal, wording
from mindseye.report.page import publish, recipe, write_page
from mindseye.report.summary import Score, Summary
from mindseye.store import RunFolder

# Past this many categories a data set gets one column, and its own report has the rest.
_MAX_COLUMNS = 10


class Entry(Record):
    path: str
    model: str
    data: str
    summary: Summary


@dataclass(frozen=True)
class Cell:
    accuracy: float | None
    best: bool

    def __str__(self) -> str:
        return "-" if self.accuracy is None else f"{100 * self.accuracy:.1f}"


class SideBySide(Record):
    runs: tuple[Entry, ...]
    differences: dict[str, dict[str, str]]
    """Each setting that is not the same in all runs, with its value in each."""
    warnings: tuple[str, ...]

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
        columns, blocks = self.columns(), {}
        for model in dict.fromkeys(run.model for run in self.runs):
            summaries = {run.data: run.summary for run in self.runs if run.model == model}
            rows = {}
            for strategy in dict.fromkeys(name for one in summaries.values() for name in one.strategies):
                row = {
                    (data, part): _accuracy(summaries.get(data), strategy, part)
                    for data, parts in columns.items()
                    for part in parts
                }
                wholes = [share for data in columns if (share := row[data, None]) is not None]
                mean = sum(wholes) / len(wholes) if len(wholes) == len(columns) else None
                rows[strategy] = [*row.values(), *([mean] if len(columns) > 1 else [])]
            best = [max(share or 0 for share in column) for column in zip(*rows.values(), strict=True)]
            blocks[model] = {
                strategy: [Cell(share, share == top > 0) for share, top in zip(shares, best, strict=True)]
                for strategy, shares in rows.items()
            }
        return blocks

    def differences_table(self) -> tables.Table:
        rows = [[name, *values.values()] for name, values in self.differences.items()]
        return tables.Table(
            ["setting", *(run.path for run in self.runs)], rows, tuple(range(len(self.runs) + 1))
        )

    def __str__(self) -> str:
        columns = self.columns()
        header = ["model", "strategy", *(part or data for data, parts in columns.items() for part in parts)]
        rows = [
            ["" if index else model, strategy, *(f"{'*' * cell.best}{cell}" for cell in cells)]
            for model, block in self.blocks().items()
            for index, (strategy, cells) in enumerate(block.items())
        ]
        table = tables.Table([*header, *(["mean"] if len(columns) > 1 else [])], rows, (0, 1))
        blocks = [
            [
                *terminal.grid(table),
                "Accuracy, or the mean score, in per cent. * marks the highest for each model.",
            ]
        ]
        if self.differences:
            blocks.append(["Settings that differ", *terminal.grid(self.differences_table())])
        blocks.append(terminal.paragraphs(f"Note: {warning}" for warning in self.warnings))
        for run in self.runs:
            title = terminal.paragraphs([f"{run.path}: {tables.subject(run.summary)}"])
            blocks.append([*title, *terminal.verdict(run.summary)])
        return terminal.join(blocks)


def _accuracy(summary: Summary | None, strategy: str, category: str | None) -> float | None:
    if summary is None:
        return None
    score: Score | None = summary.strategies.get(strategy)
    if category is not None:
        score = next(
            (part.strategies.get(strategy) for part in summary.categories if part.name == category), None
        )
    return score.score if score else None


def compare_runs(paths: Sequence[Path], out: Path) -> SideBySide:
    """Write each run's own report, and to `out` the page that sets them side by side."""
    runs, settings, items = [], {}, {}
    for path in paths:
        with RunFolder(path) as folder:
            summary = publish(folder)
            settings[str(path)] = {
                name if topic == "settings" else f"{topic}: {name}": value
                for topic, values in recipe(folder, summary).items()
                for name, value in values.items()
                if topic != "data"
            }
            items[str(path)] = digest_of(sorted(example.fingerprint() for example in folder.examples()))
        data = (summary.data or "accuracy") + (" (synthetic)" if summary.synthetic else "")
        runs.append(Entry(path=str(path), model=summary.model or str(path), data=data, summary=summary))
    repeats = Counter((run.model, run.data) for run in runs)
    runs = [
        run.model_copy(update={"model": f"{run.model} ({run.path})"})
        if repeats[run.model, run.data] > 1
        else run
        for run in runs
    ]
    compared = SideBySide(
        runs=tuple(runs), differences=_differences(settings), warnings=tuple(_warnings(runs, items))
    )
    write_page("runs.html", out, compared=compared)
    return compared


def _differences(settings: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    found = {}
    for name in dict.fromkeys(name for values in settings.values() for name in values):
        values = {path: own.get(name, "-") for path, own in settings.items()}
        # The table itself shows which strategies a run lacks, and their tools go with them.
        absent = {"-"} if name.startswith(("strategies: ", "tools: ")) else set()
        if len(set(values.values()) - absent) > 1:
            found[name] = values
    return found


def _warnings(runs: Sequence[Entry], items: dict[str, str]) -> Iterator[str]:
    for one, other in combinations(runs, 2):
        if one.data == other.data and items[one.path] != items[other.path]:
            yield (
                f"{one.path} ({wording.count(one.summary.items, 'item')}) and {other.path} "
                f"({other.summary.items:,}) share a column but do not hold the same items."
            )
    for run in runs:
        yield from (f"{run.path}: {warning}" for warning in run.summary.warnings)
