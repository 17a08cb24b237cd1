"""A study as a table and a page."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from mindseye.io.terminal import Table, grid, join, paragraphs
from mindseye.report.charts import Chart, Mark, Series
from mindseye.report.figures import COLOURS, cost_axis, share_axis
from mindseye.report.page import write_page
from mindseye.verdict import wording
from mindseye.verdict.study import Study

STUDY_NAME = "study.html"


def frontiers(study: Study) -> Iterator[Chart]:
    """One for each unit, since costs in two units have no order."""
    models = list(dict.fromkeys(one.model for one in study.setups))
    for unit in filter(None, dict.fromkeys(one.unit for one in study.setups)):
        own = [(one, one.cost or 0) for one in study.setups if one.unit == unit]
        series = []
        for one, cost in own:
            title = f"{one.name}: {wording.percent(one.score)} for {wording.amount(cost, unit)}"
            mark = Mark(
                cost, one.score, title, (one.low, one.high), f"{one.strategy}, {one.image_size or 'full'}"
            )
            series.append(Series(f"c{models.index(one.model) % COLOURS}", [mark]))
        series.append(
            Series("control", [Mark(cost, one.score, one.name) for one, cost in own if one.on_frontier])
        )
        if study.target:
            ends = [
                Mark(own[0][1], study.target, "target", label="target"),
                Mark(own[-1][1], study.target, "target"),
            ]
            series.append(Series("control resolution", ends))
        yield Chart(series, cost_axis(unit), share_axis("Score"))


class PrintedStudy(Study):
    report: Path = Field(exclude=True)

    def table(self) -> Table:
        rows = [
            [
                *(one.model, one.strategy, str(one.image_size or "full"), f"{one.n:,}", f"{one.errors:,}"),
                *(wording.percent(one.score), wording.interval(one.low, one.high)),
                *(wording.percent(one.at_least), wording.amount(one.cost, one.unit)),
                "recommended" if one == self.recommended else "yes" if one.good_enough else "no",
            ]
            for one in self.setups
        ]
        header = ["model", "strategy", "size", "n", "errors", "score", "95% interval", "at least", "cost"]
        return Table([*header, "good enough"], rows, (0, 1, 9))

    def __str__(self) -> str:
        commands = [command for one in self.cheapest_by_unit for command in one.commands.values()]
        how = commands and ["With your files in place of FILES, or as a server:"]
        return join([grid(self.table()), paragraphs([*self.notes, self.conclusion]), how + commands])


def publish_study(study: Study, top: Path) -> PrintedStudy:
    made = PrintedStudy(**dict(study), report=top / STUDY_NAME)
    runs = sorted({run for one in study.setups for run in one.runs})
    write_page("study.html", made.report, study=made, charts=frontiers(made), runs=runs)
    return made
