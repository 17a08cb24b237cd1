"""The study as files: CSV tables, PNG figures, and one page that holds them all."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from mindseye.lab.checkpoints.simulation.files import write_csv, write_text
from mindseye.lab.checkpoints.simulation.paper.figures import FIGURES, RATE_NAMES
from mindseye.lab.checkpoints.simulation.paper.published import TRIALS
from mindseye.lab.checkpoints.simulation.paper.replication import (
    FOCUS_DOMAINS,
    FOCUS_INTERVAL,
    FOCUS_STEPS,
    INTERVALS,
    Replication,
)
from mindseye.lab.checkpoints.simulation.parameters import Parameters
from mindseye.lab.checkpoints.simulation.plots import STYLES, save
from mindseye.lab.checkpoints.simulation.sweeping import crossings_along
from mindseye.lab.checkpoints.vbp.potential import DIFFICULTIES, HIGH_VBP, LOW_VBP, PROBLEMS_PER_DIFFICULTY


def write_study(study: Replication, folder: Path) -> Path:
    """Returns the page, which needs no other file."""
    for name, rows in study.tables.items():
        write_csv(folder / f"{name}.csv", rows)
    images = {}
    for name, draw in FIGURES.items():
        path = folder / f"{name}.png"
        save(draw(study), path)
        images[name] = base64.b64encode(path.read_bytes()).decode()
    page = folder / "index.html"
    write_text(page, render_page(study, images))
    return page


def render_page(study: Replication, images: dict[str, str]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("page.html").render(images=images, **_facts(study))


def _facts(study: Replication) -> dict[str, Any]:
    """All that the prose may quote. Each comes from what the tables and plots are made of."""
    return {
        **study.tables,
        **study.summary(),
        "fair_lifts": study.lifts("best_of_n"),
        "has_crossing": any(crossings_along(*axis) for axis in study.sensitivity.items()),
        "seed": study.seed,
        "defaults": Parameters(),
        "intervals": INTERVALS,
        "focus": {"domain": FOCUS_DOMAINS[0], "steps": FOCUS_STEPS, "interval": FOCUS_INTERVAL},
        "trials": TRIALS,
        "vbp": {"low": LOW_VBP, "high": HIGH_VBP, "problems": len(DIFFICULTIES) * PROBLEMS_PER_DIFFICULTY},
        "names": RATE_NAMES | {name: style["label"] for name, style in STYLES.items()},
    }
