"""Figures 1 to 5, each with the fair control added and the published values marked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from mindseye.lab.checkpoints.simulation.paper.replication import (
    FOCUS_DOMAINS,
    LENGTHS,
    REPORTED,
    Replication,
    best_interval,
)
from mindseye.lab.checkpoints.simulation.parameters import DOMAINS
from mindseye.lab.checkpoints.simulation.plots import (
    LIFT_COLOURS,
    STYLES,
    legend_below,
    new_figure,
    plot_accuracies,
    plot_axis,
)
from mindseye.lab.checkpoints.vbp.potential import HIGH_VBP, LOW_VBP, band

RATE_NAMES = {"base_rate": "Base error rate", "detection": "Detection rate"}
_PUBLISHED: dict[str, Any] = {"marker": "x", "linestyle": "none", "zorder": 3, "markersize": 7}
_BAND_COLOURS = {"high": "#d55e00", "intermediate": "#0072b2", "low": "#9ecae1"}


def vbp_by_domain(study: Replication) -> Figure:
    rows = study.tables["table4"][::-1]
    names, means = [row["domain"] for row in rows], [row["drawn_mean"] for row in rows]
    figure, [panel] = new_figure(1, 9, 4.6)
    colours = [_BAND_COLOURS[band(mean)] for mean in means]
    panel.barh(
        names, means, xerr=[row["drawn_sd"] for row in rows], color=colours, ecolor="#777777", capsize=3
    )
    panel.plot([row["vbp_published"] for row in rows], names, color="black", label="Published", **_PUBLISHED)
    panel.axvline(HIGH_VBP, color="black", linewidth=1, linestyle="--", label=f"High above {HIGH_VBP}")
    panel.axvline(LOW_VBP, color="black", linewidth=1, linestyle=":", label=f"Low below {LOW_VBP}")
    panel.set_xlabel("Visual Benefit Potential: mean and standard deviation")
    legend_below(figure, panel)
    return figure


def accuracy_by_length(study: Replication) -> Figure:
    figure, panels = new_figure(3, 11, 4.3, share_y=True)
    for panel, domain in zip(panels, FOCUS_DOMAINS, strict=True):
        plot_accuracies(panel, LENGTHS, [best_interval(study.grid, domain, steps)[1] for steps in LENGTHS])
        rows = [row for row in study.tables["table1"] if row["domain"] == domain]
        for name in REPORTED:
            theirs = [row[f"{name}_published"] for row in rows]
            panel.plot([row["steps"] for row in rows], theirs, color=STYLES[name]["color"], **_PUBLISHED)
        panel.set(title=domain, xlabel="Steps", xticks=LENGTHS)
    panels[0].plot([], [], color="black", label="Published", **_PUBLISHED)
    panels[0].set_ylabel("Accuracy")
    legend_below(figure, panels[0], 6)
    return figure


def lift_by_domain(study: Replication) -> Figure:
    rows = study.tables["table2"]
    places = np.arange(len(rows))
    figure, [panel] = new_figure(1, 11, 4.4)
    controls = {
        "text": "text only",
        "best_of_n_floor": "the published control",
        "best_of_n": "the fair control",
    }
    for shift, (name, label) in zip((-0.27, 0, 0.27), controls.items(), strict=True):
        lifts = [row["checkpoint"] - row[name] for row in rows]
        panel.bar(places + shift, lifts, 0.26, color=STYLES[name]["color"], label=f"Over {label}")
    theirs = [row["lift_floor_published"] for row in rows]
    panel.plot(places, theirs, color="black", label="Published", **_PUBLISHED)
    panel.axhline(0, color="black", linewidth=0.8)
    panel.set_xticks(places, [row["domain"].replace("-", "\n") for row in rows])
    panel.set_ylabel("Lift of checkpoints")
    legend_below(figure, panel)
    return figure


def lift_heatmaps(study: Replication) -> Figure:
    figure, panels = new_figure(2, 11, 5, share_y=True)
    reach = max(row["lift"] for row in study.lifts("text"))
    titles = {"text": "Over text only, as in the paper", "best_of_n": "Over the fair control"}
    for panel, (control, title) in zip(panels, titles.items(), strict=True):
        lifts = np.reshape([row["lift"] for row in study.lifts(control)], (len(DOMAINS), len(LENGTHS)))
        image = panel.imshow(lifts, cmap=LIFT_COLOURS, norm=CenteredNorm(halfrange=reach), aspect="auto")
        for (row, column), lift in np.ndenumerate(lifts):
            colour = "white" if abs(lift) > 0.6 * reach else "black"
            printed = f"{lift:+z.3f}".replace("-", "\N{MINUS SIGN}")
            panel.text(column, row, printed, ha="center", va="center", color=colour)
        panel.set_xticks(range(len(LENGTHS)), list(map(str, LENGTHS)))
        panel.set_yticks(range(len(DOMAINS)), list(DOMAINS))
        panel.set(title=title, xlabel="Steps")
    figure.colorbar(image, ax=panels, label="Lift of checkpoints")
    return figure


def sensitivity(study: Replication) -> Figure:
    figure, panels = new_figure(2, 11, 4.3, share_y=True)
    for panel, (name, points) in zip(panels, study.sensitivity.items(), strict=True):
        plot_axis(panel, name, points)
        panel.set_xlabel(RATE_NAMES[name])
        for row in study.tables["figure5"]:
            if row["parameter"] == name:
                colour = STYLES[row["strategy"]]["color"]
                panel.plot(row["value"], row["accuracy_published"], color=colour, **_PUBLISHED)
    panels[1].plot([], [], color="black", label="Published", **_PUBLISHED)
    panels[1].set_ylabel("")
    legend_below(figure, panels[1])
    return figure


FIGURES: dict[str, Callable[[Replication], Figure]] = {
    "figure1": vbp_by_domain,
    "figure2": accuracy_by_length,
    "figure3": lift_by_domain,
    "figure4": lift_heatmaps,
    "figure5": sensitivity,
}
