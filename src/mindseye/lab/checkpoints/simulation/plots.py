"""Plots of sweeps, and the look that all the simulator's figures share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mindseye.io.files import writing
from mindseye.lab.checkpoints.simulation.exact import Forecast
from mindseye.lab.checkpoints.simulation.sweeping import Point, crossings_along

STYLES: dict[str, dict[str, Any]] = {
    "text": {"label": "Text only", "color": "#0072b2"},
    "checkpoint": {"label": "Checkpoints", "color": "#d55e00"},
    "best_of_n_floor": {"label": "Best of N, published control", "color": "#999999", "linestyle": "--"},
    "best_of_n": {"label": "Best of N, fair control", "color": "#009e73"},
    "majority_vote": {"label": "Majority vote", "color": "#cc79a7", "linestyle": ":"},
}
LIFT_COLOURS = "RdBu_r"
_BREAK_EVEN = "Break-even effective detection rate"


def new_figure(
    panels: int, width: float, height: float, *, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = list(figure.subplots(1, panels, squeeze=False, sharey=share_y)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save(figure: Figure, path: Path) -> None:
    with writing(path):
        figure.savefig(path, dpi=130)


def legend_below(figure: Figure, panel: Axes, columns: int = 4) -> None:
    figure.legend(
        *panel.get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False
    )


def plot_accuracies(panel: Axes, values: Sequence[float], results: Sequence[Forecast]) -> None:
    for name, style in STYLES.items():
        marker = "." if len(values) < 8 and "linestyle" not in style else None
        panel.plot(values, [getattr(result, name) for result in results], marker=marker, **style)
    panel.grid(alpha=0.25)


def plot_axis(panel: Axes, name: str, points: list[Point]) -> None:
    """Accuracy along one parameter, with a line wherever checkpoints and the fair control change places."""
    plot_accuracies(panel, [point.values[name] for point in points], [point.forecast for point in points])
    crossings = crossings_along(name, points)
    for number, value in enumerate(crossings):
        panel.axvline(value, color="black", linewidth=1, label=None if number else "Break-even")
    if len(crossings) == 1:
        place = {"xycoords": ("data", "axes fraction"), "xytext": (4, -12), "textcoords": "offset points"}
        panel.annotate(f"{crossings[0]:.3g}", (crossings[0], 1), **place)  # type: ignore[arg-type]
    panel.set(xlabel=name, ylabel="Accuracy")


def sweep_figure(points: list[Point], title: str) -> Figure:
    names = list(points[0].values)
    # The break-even rate does not depend on the visual channel's own rate.
    others = [name for name in names if name not in ("detection", "effectiveness")]
    figure, panels = new_figure(2 if others else 1, 11 if others else 7.5, 4.8)
    figure.suptitle(title, parse_math=False)
    if len(names) == 1:
        plot_axis(panels[0], names[0], points)
        legend_below(figure, panels[0], 3)
    else:
        _plot_lift(figure, panels[0], points)
    if len(others) == 1:
        _plot_break_even(panels[1], others[0], points)
    elif others:
        across, up, rates = _surface(points, [point.break_even for point in points])
        panels[1].set(xlabel=names[0], ylabel=names[1], facecolor="#dddddd", title="Grey: no rate is enough")
        mesh = panels[1].pcolormesh(across, up, rates, shading="nearest", vmin=0, vmax=1)
        figure.colorbar(mesh, label=_BREAK_EVEN)
    return figure


def _surface(points: list[Point], heights: list[Any]) -> tuple[Any, Any, Any]:
    across, up = (list(dict.fromkeys(point.values[name] for point in points)) for name in points[0].values)
    return across, up, np.array(heights, dtype=float).reshape(len(across), len(up)).T


def _plot_lift(figure: Figure, panel: Axes, points: list[Point]) -> None:
    across, up, lifts = _surface(points, [point.forecast.lift for point in points])
    mesh = panel.pcolormesh(across, up, lifts, shading="nearest", cmap=LIFT_COLOURS, norm=CenteredNorm())
    figure.colorbar(mesh, label="Lift of checkpoints over the fair control")
    panel.set(**dict(zip(("xlabel", "ylabel"), points[0].values, strict=True)))
    if lifts.min() > 0 or lifts.max() <= 0:
        panel.set_title(f"Checkpoints win {'everywhere' if lifts.min() > 0 else 'nowhere'} in this range")
    elif min(lifts.shape) > 1:
        panel.contour(across, up, lifts, levels=[0], colors="black")
        figure.legend(
            [Line2D([], [], color="black")], ["Break-even"], loc="outside lower left", frameon=False
        )


def _plot_break_even(panel: Axes, name: str, points: list[Point]) -> None:
    by_value = {point.values[name]: point.break_even for point in points}
    values, rates = list(by_value), np.array(list(by_value.values()), dtype=float)
    border = np.nan_to_num(rates, nan=1)
    panel.fill_between(
        values, border, 1, color=STYLES["checkpoint"]["color"], alpha=0.2, label="Checkpoints win"
    )
    panel.fill_between(
        values, 0, border, color=STYLES["best_of_n"]["color"], alpha=0.2, label="Sampling wins"
    )
    panel.plot(values, rates, color="black", marker=".", label="Break-even")
    own = {point.forecast.chain.parameters.visual_detection for point in points}
    if len(own) == 1:
        panel.axhline(own.pop(), color=STYLES["checkpoint"]["color"], linestyle="--", label="This checker")
    panel.set(xlabel=name, ylabel="Effective detection rate", ylim=(0, 1), xmargin=0)
    panel.legend()
