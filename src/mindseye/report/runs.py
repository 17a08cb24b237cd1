"""Several runs as a table and a page, side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from mindseye.io.terminal import Table, join, paragraphs
from mindseye.report import paper, tables, terminal
from mindseye.report.page import publish, write_page
from mindseye.report.scoreboard import Cell, Column, Row, Scoreboard
from mindseye.report.sections import Section
from mindseye.store import RunFolder
from mindseye.verdict import wording
from mindseye.verdict.runs import Entry, SideBySide, side_by_side
from mindseye.verdict.summary import Comparison, Score

# Past this many categories a data set gets one column, and its own report has the rest.
_MAX_COLUMNS = 10


class PrintedRuns(SideBySide):
    def scoreboard(self) -> Scoreboard:
        parts: dict[str, dict[str, None]] = {}
        cells: dict[str, dict[str, dict[Column, Cell]]] = {}
        for run in self.runs:
            parts.setdefault(run.data, {}).update(dict.fromkeys(one.name for one in run.summary.categories))
            for strategy in run.summary.strategies:
                cells.setdefault(run.model, {}).setdefault(strategy, {}).update(_cells(run, strategy))
        columns = [
            Column(data, part)
            for data, names in parts.items()
            for part in (None, *(names if 1 < len(names) <= _MAX_COLUMNS else ()))
        ]
        rows = [Row(model, *one) for model, own in cells.items() for one in own.items()]
        board = Scoreboard(columns, rows, self.warnings, mean=not self.sets_overlap)
        # A mean that no row has would be a column of dashes.
        return board if board.standings(board.shown[0]) else replace(board, mean=False)

    def headline(self) -> str:
        """Who leads, and whether a test bears that out."""
        board = self.scoreboard()
        column, sets = board.shown[0], len({run.data for run in self.runs})
        ranked = list(board.standings(column))
        if len(ranked) < 2 or (sets > 1 and column in board.columns):
            return f"{len(self.runs)} runs on {wording.count(sets, 'set')} of items."
        first, second = ranked[:2]
        one, other = (_name(row, board.rows) for row in (first, second))
        own, next_best, *others = (round(board.cell(row, column).score or 0, 9) for row in ranked)
        where = f" on the mean of {sets} sets" * (sets > 1)
        is_tie = board.best[column] != [first]
        if own < max([next_best, *others]) or is_tie != (own == next_best):
            leads = f"{one} and {other} tie" if is_tie else f"{one} leads"
            return (
                f"{leads}{where}, if errors and missing items count as wrong. Not all runs scored every item."
            )
        if is_tie:
            return f"{one} and {other} tie for the highest score{where}: {wording.percent(own)}."
        lead = f"{one} scores highest{where}: {wording.percent(own)} against {wording.percent(next_best)}"
        test = None if sets > 1 else self._test(first, second)
        sure = (
            "was not tested" if not test else "may be chance" if test.verdict == "no evidence" else "is shown"
        )
        return f"{lead} for {other}. That lead {sure}."

    def _test(self, one: Row, other: Row) -> Comparison | None:
        runs = {run.model: run for run in self.runs}
        wanted = {(runs[row.model].path, row.strategy) for row in (one, other)}
        own = runs[one.model]
        tests = [
            *(({(own.path, t.strategy), (own.path, t.against)}, t) for t in own.summary.comparisons),
            *(({(t.run, t.strategy), (t.against_run, t.against)}, t) for t in self.comparisons),
        ]
        return next((test for sides, test in tests if sides == wanted), None)

    def sections(self) -> list[Section]:
        between = [([one.run, one.against_run, one.strategy], one) for one in self.comparisons]
        pooled = [
            ([" + ".join(pool.runs), one.strategy, one.against], one)
            for pool in self.pooled
            for one in pool.comparisons
        ]
        settings = Table(
            ["setting", *(run.path for run in self.runs)],
            [[name, *values.values()] for name, values in self.differences.items()],
            tuple(range(len(self.runs) + 1)),
        )
        found = [
            Section(
                "tests",
                "Runs against each other, on the items that they share",
                *_tests(["run", "against", "strategy"], between),
            ),
            Section(
                "pooled",
                "Seeds pooled, with each item's mean score",
                *_tests(["runs", "strategy", "against"], pooled),
            ),
            Section("settings", "Settings that differ", settings),
        ]
        return [section for section in found if section.table.rows]

    def __str__(self) -> str:
        unfinished = (f"{run.path}: {run.summary.unfinished}" for run in self.runs if run.summary.unfinished)
        board = self.scoreboard()
        # The categories of several sets are too wide for a terminal.
        if len(wholes := [one for one in board.columns if one.part is None]) > 1:
            board = replace(board, columns=wholes)
        blocks = map(terminal.block, [board.section(), *self.sections()])
        advice = (f"Within {run.path}: {run.summary.advice}" for run in self.runs if run.summary.advice)
        return join([paragraphs(unfinished), *blocks, paragraphs([self.headline(), *advice])])


def _cells(run: Entry, strategy: str) -> Iterator[tuple[Column, Cell]]:
    whole, unit = run.summary.strategies[strategy], run.summary.unit
    cost = whole.cost[unit] if unit else None
    yield Column(run.data), replace(_cell(whole), errors=whole.errors, cost=cost, unit=unit)
    for part in run.summary.categories:
        yield Column(run.data, part.name), _cell(part.strategies[strategy])


def _cell(score: Score) -> Cell:
    return Cell(score.score, score.score_low, score.score_high, score.n)


def _name(row: Row, rows: Sequence[Row]) -> str:
    if len({one.strategy for one in rows}) == 1:
        return row.model
    return row.strategy if len({one.model for one in rows}) == 1 else f"{row.model} with {row.strategy}"


def _tests(header: list[str], tests: Sequence[tuple[list[str], Comparison]]) -> tuple[Table, Iterable[str]]:
    footnotes = tables.Footnotes(one for _, one in tests)
    rows = [[*names, f"{one.n:,}", *tables.lift_cells(one, footnotes)] for names, one in tests]
    table = Table([*header, "n", *tables.LIFT_HEADER], rows, (0, 1, 2, 3 + len(tables.LIFT_HEADER)))
    return table, [*footnotes.lines(), tables.about_lifts("score")]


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
        tests = [one for one in compared.sections() if one.name != "settings"]
        shown: list[Section | Scoreboard] = [compared.scoreboard(), *tests]
        paper.write_for_paper(out, {run.path: run.summary for run in compared.runs}, shown, names)
    else:
        write_page("runs.html", out, names, compared=compared)
    return compared
