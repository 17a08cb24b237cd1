"""A study as tables and a page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from mindseye.io.tables.writing import write_rows
from mindseye.io.terminal import Table, grid, join, paragraphs
from mindseye.report import paper
from mindseye.report.charts import Chart, Mark, Series
from mindseye.report.figures import COLOURS, cost_axis, share_axis
from mindseye.report.page import write_page
from mindseye.report.privacy import without_paths
from mindseye.report.scoreboard import MEAN, Cell, Column, Row, Scoreboard
from mindseye.report.sections import Section
from mindseye.verdict import wording
from mindseye.verdict.study import Setup, Study
from mindseye.verdict.study_scores import Measured

STUDY_NAME = "study.html"
TABLE_FILES = {"Markdown": "study.md", "LaTeX": "study.tex", "CSV": "study.csv"}
_COLUMNS_AT_A_TIME = 5


class Frontier(NamedTuple):
    chart: Chart
    legend: list[tuple[str, str]]
    """Styles, with what they stand for."""


def frontiers(study: Study) -> Iterator[Frontier]:
    """One for each unit, since costs in two units have no order."""
    models = dict.fromkeys(one.model for one in study.setups)
    styles = {model: f"c{number % COLOURS}" for number, model in enumerate(models)}
    for unit in filter(None, dict.fromkeys(one.unit for one in study.setups)):
        own = [one for one in study.setups if one.unit == unit]
        series = [Series(styles[one.model], [_mark(study, one)]) for one in own]
        legend = list(dict.fromkeys((styles[one.model], one.model) for one in own))
        for one in filter(own.__contains__, study.cheapest_by_unit):
            legend.append((f"{styles[one.model]} ring", _standing(study, one)))
        best = [Mark(one.cost or 0, one.score, one.name) for one in own if one.on_frontier]
        if len(best) > 1:
            series.append(Series("control", best))
            legend.append(("control", "no cheaper set-up beats these"))
        if study.target:
            ends = [Mark(one.cost or 0, study.target, "target") for one in (own[0], own[-1])]
            series.append(Series("control resolution", ends))
            legend.append(("control resolution", f"the target, {wording.percent(study.target)}"))
        score = "Mean score" if len(study.data) > 1 else "Score"
        yield Frontier(Chart(series, cost_axis(unit), share_axis(score)), legend)


def _mark(study: Study, one: Setup) -> Mark:
    sized = len({other.image_size for other in study.setups}) > 1
    return Mark(
        one.cost or 0,
        one.score,
        f"{one.name}: {wording.percent(one.score)} for {wording.price(one.cost, one.unit)}",
        (one.low, one.high),
        one.strategy + f", {one.image_size or 'default'}" * sized,
        ring=one in study.cheapest_by_unit,
    )


def _standing(study: Study, one: Setup) -> str:
    if one in study.cheapest_by_unit:
        return "recommended" if study.recommended else "cheapest in its unit"
    return "yes" if one.good_enough else "no"


class PrintedStudy(Study):
    report: Path = Field(exclude=True)

    def table(self) -> Table:
        """A row for each of `setups`."""
        rows = [
            [
                *(one.name, _standing(self, one), wording.percent(one.score)),
                *(wording.interval(one.low, one.high), wording.percent(one.at_least)),
                *(wording.item_cost(one.cost, one.unit), f"{one.n:,}", f"{one.errors:,}"),
            ]
            for one in self.setups
        ]
        header = ["set-up", "good enough", "score", "95% interval", "at least", "cost", "n", "errors"]
        return Table(header, rows, (0, 1))

    def scoreboard(self) -> Scoreboard | None:
        """None where it would only repeat `table`."""
        if len(self.data) == 1 and not self.published_source:
            return None
        columns = {str(name): Column(name.label, name.part) for name in self.data}
        rows = [
            Row(
                one.model,
                one.strategy,
                {columns[name]: _cell(cell) for name, cell in one.by_data.items()} | {MEAN: _cell(one.mean)},
            )
            for one in self.scores
        ]
        errors = ["Errors count as wrong."] if any(one.mean.errors for one in self.scores) else []
        credit = [" ".join(self._credit())] if self.published_source else []
        return Scoreboard(list(columns.values()), rows, [*errors, *credit, *self.published_notes])

    def _credit(self) -> Iterator[str]:
        yield f"Published figures are from {str(self.published_source).removesuffix('.')}."
        ran = [one for one in self.scores if one.mean.n]
        beside = {one.model: one.published_for for one in ran if one.published_for}
        for model in dict.fromkeys(one.model for one in ran):
            if model in beside:
                yield f"Those with {model} are the source's for {beside[model]}."
            else:
                yield f"The source has none for {model}. Its figures are for other models."

    def numbers(self) -> Iterator[dict[str, Any]]:
        """A row for each cell of the table, in plain numbers."""
        for one in self.scores:
            for data, cell in (one.by_data | ({"mean": one.mean} if len(self.data) > 1 else {})).items():
                names = {"model": one.model, "strategy": one.strategy, "data": data}
                credit = {"published_for": one.published_for, "published_source": self.published_source}
                yield {
                    **{column: without_paths(name) for column, name in names.items()},
                    **cell.model_dump(),
                    **(dict.fromkeys(credit) if cell.published is None else credit),
                }

    def __str__(self) -> str:
        commands = [command for one in self.cheapest_by_unit for command in one.commands.values()]
        how = commands and ["With your files in place of FILES, or as a server:"]
        board = self.scoreboard()
        return join(
            [
                *(_in_pieces(board.section()) if board else ()),
                [*grid(self.table()), *paragraphs(self.notes)],
                paragraphs([self.conclusion]),
                how + commands,
            ]
        )


def _in_pieces(section: Section) -> Iterator[list[str]]:
    """A few columns at a time, since a terminal would wrap the lines of all."""
    table, names = section.table, section.table.text_columns
    figures = range(len(names), len(table.header))
    for start in range(0, len(figures), _COLUMNS_AT_A_TIME):
        shown = (*names, *figures[start : start + _COLUMNS_AT_A_TIME])
        header, *rows = ([row[column] for column in shown] for row in (table.header, *table.rows))
        yield grid(Table(header, rows, names))
    yield paragraphs(section.notes)


def _cell(one: Measured) -> Cell:
    return Cell(one.score, one.low, one.high, one.n, one.errors, published=one.published)


def publish_study(study: Study, top: Path) -> PrintedStudy:
    made = PrintedStudy(**dict(study), report=top / STUDY_NAME)
    setups = Section("setups", "Set-ups", made.table(), [*made.notes, made.conclusion])
    board, numbers = made.scoreboard(), list(made.numbers())
    for kind in ("Markdown", "LaTeX"):
        paper.write_tables(top / TABLE_FILES[kind], [board, setups] if board else [setups])
    write_rows(numbers, dict.fromkeys(numbers[0], "string"), top / TABLE_FILES["CSV"], "csv")
    write_page(
        "study.html", made.report, study=made, board=board, frontiers=frontiers(made), files=TABLE_FILES
    )
    return made
