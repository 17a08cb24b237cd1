"""Tables and figures for a paper, in the format that a file's ending names."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mindseye.errors import InputError
from mindseye.io.files import replacing
from mindseye.io.tables.writing import write_rows
from mindseye.report import figures, tables
from mindseye.report.charts import Chart, Shape
from mindseye.report.privacy import without_paths
from mindseye.report.scoreboard import Scoreboard
from mindseye.report.sections import Section
from mindseye.report.typeset import Typesetter
from mindseye.verdict.summary import Summary

SUFFIXES = (".md", ".markdown", ".csv", ".tex", ".svg", ".pdf")
# The styles of style.css, in Matplotlib's terms.
_COLOURS = {"base": "0.1", "control": "0.4", "axis": "0.4", "grid": "0.88"}
_PENS: dict[str, dict[str, Any]] = {
    "grid": {"linewidth": 0.7},
    "zero": {"linewidth": 2},
    "leader": {"linewidth": 0.5},
    "interval": {"alpha": 0.4},
    "best-of-n": {"linestyle": ":"},
    "resolution": {"linestyle": "--"},
}
_ALIGNED = {"start": "left", "middle": "center", "end": "right"}


def write_for_paper(
    out: Path,
    summaries: Mapping[str, Summary],
    shown: Sequence[Section | Scoreboard],
    names: Mapping[str, str] = {},
) -> None:
    """`summaries` are by run. CSV is for programs, so it has one table of plain numbers."""
    kind, shared = out.suffix.lower(), partial(without_paths, names=names)
    if kind == ".csv":
        rows = [
            {column: shared(value) if isinstance(value, str) else value for column, value in row.items()}
            for run, summary in summaries.items()
            for row in _numbers(run, summary)
        ]
        write_rows(rows, dict.fromkeys(rows[0] if rows else (), "string"), out, "csv")
    elif kind in (".svg", ".pdf"):
        titled = ((shared(tables.subject(one)), one) for one in summaries.values())
        draw(out, [(title, chart) for title, one in titled for chart in figures.for_paper(one)])
    else:
        write_tables(out, shown, names)


def write_tables(out: Path, shown: Sequence[Section | Scoreboard], names: Mapping[str, str] = {}) -> None:
    """As LaTeX if `out` ends in .tex, and else as Markdown. `names` are what to call some paths."""
    setter = Typesetter(partial(without_paths, names=names))
    text = "\n".join(map(setter.latex if out.suffix.lower() == ".tex" else setter.markdown, shown))
    with replacing(out) as path:
        path.write_text(text, encoding="utf-8", errors="replace")


def _numbers(run: str, summary: Summary) -> Iterable[dict[str, Any]]:
    lifts = {one.strategy: one for one in summary.comparisons if one.kind == "baseline"}
    own = ("n", "accuracy", "score", "score_low", "score_high", "unparsed", "truncated", "errors")
    compared = {
        "lift": "lift",
        "lift_low": "low",
        "lift_high": "high",
        **{name: name for name in ("p_adjusted", "verdict", "better", "worse")},
    }
    for name, one in summary.strategies.items():
        yield {
            "run": run,
            "model": summary.model,
            "data": summary.data,
            "strategy": name,
            **{column: getattr(one, column) for column in own},
            **{unit: one.cost[unit] for unit in ("tokens", "flops", "money", "seconds")},
            **{column: getattr(lifts.get(name), field, None) for column, field in compared.items()},
        }


def draw(out: Path, charts: Sequence[tuple[str, Chart]]) -> None:
    """Matplotlib only writes the file. The shapes are the page's, in pixels from the top left."""
    import matplotlib
    from matplotlib.figure import Figure

    if not charts:
        raise InputError(f"Cannot write {out}: nothing has a score, so there is no figure.")
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42}):
        figure = Figure(figsize=(6.6, 4 * len(charts)))
        spacing = {"left": 0, "right": 1, "top": 1, "bottom": 0, "hspace": 0}
        rows = figure.subplots(len(charts), squeeze=False, gridspec_kw=spacing)
        for [axes], (title, chart) in zip(rows, charts, strict=True):
            axes.set(xlim=(-10, 650), ylim=(370, -30))
            axes.set_axis_off()
            for shape in [Shape("base", [(0, -10)], title[-90:]), *chart.plots()["wide"].shapes()]:
                styles = shape.style.split()
                colour = _COLOURS.get(styles[0], styles[0].upper())
                if len(shape.points) == 1 and not shape.radius:
                    axes.text(*shape.points[0], shape.text, color=colour, size=9, ha=_ALIGNED[shape.anchor])
                else:
                    pen = {name: value for style in styles for name, value in _PENS.get(style, {}).items()}
                    x, y = zip(*shape.points, strict=True)
                    axes.plot(x, y, color=colour, marker="o", markersize=1.4 * shape.radius, **pen)
        with replacing(out) as path:
            figure.savefig(path, format=out.suffix[1:].lower())
