import csv
import re
from dataclasses import replace

import pytest
from support.cli import mindseye

from mindseye.lab.checkpoints.simulation.paper import published
from mindseye.lab.checkpoints.simulation.paper.figures import FIGURES
from mindseye.lab.checkpoints.simulation.paper.page import render_page
from mindseye.lab.checkpoints.simulation.paper.replication import REPORTED, run_study
from mindseye.lab.checkpoints.simulation.parameters import DOMAINS
from mindseye.lab.checkpoints.simulation.sweeping import sweep


@pytest.fixture(scope="module")
def study():
    return run_study()


@pytest.fixture(scope="module")
def tables(study):
    return study.tables


def distances(rows, names):
    return sorted(round(abs(row[f"{name}_distance"]), 1) for row in rows for name in names)


def test_the_published_values_lie_within_sampling_error(tables):
    assert distances(tables["table1"], REPORTED)[-1] <= 2.2
    assert distances(tables["table2"], REPORTED)[-2:] == [2.3, 3.2]
    assert distances(tables["table4"], ["vbp"])[-1] <= 1.7


def test_published_values_never_enter_a_result(tables, monkeypatch):
    monkeypatch.setattr(published, "TABLE_1", dict.fromkeys(published.TABLE_1, (0.5,) * 3))
    monkeypatch.setattr(published, "TABLE_2", dict.fromkeys(published.TABLE_2, (0.5,) * 4))
    monkeypatch.setattr(published, "VBP_MEANS", dict.fromkeys(published.VBP_MEANS, 0.5))
    monkeypatch.setattr(published, "SENSITIVITY", dict.fromkeys(published.SENSITIVITY, 0.5))
    for name, rows in run_study().tables.items():
        for row, before in zip(rows, tables[name], strict=True):
            changed = [column for column in row if row[column] != before[column]]
            assert all(column.endswith(("_published", "_distance")) for column in changed)


def page_of(study):
    """Each figure's name stands where its picture would be."""
    return " ".join(render_page(study, {name: name for name in FIGURES}).split())


def caption_of(study, name):
    return re.search(rf"<figcaption>((?:(?!<figcaption>).)*)base64,{name}", page_of(study))[1].lower()


def test_the_prose_quotes_the_extremes_that_are_plotted_and_counts_the_rows_that_lose(study):
    plotted, page = FIGURES["figure4"](study).axes[1].images[0].get_array(), page_of(study)
    assert f"win by up to {100 * plotted.max():.1f} points (topology, 20 steps)" in page
    assert f"lose by up to {-100 * plotted.min():.1f} points (algebra, 10 steps)" in page
    by_length, by_domain = (table.count('class="loses"') for table in page.split("<table>")[1:3])
    assert f"lose in {by_length} of the 12 rows of Table 1, and in {by_domain} of the 10 domains" in page


@pytest.mark.parametrize("name", FIGURES)
def test_a_caption_names_all_that_its_legend_does(study, name):
    figure = FIGURES[name](study)
    labels = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    labels = labels or [panel.get_title() for panel in figure.axes[:2]]
    caption = caption_of(study, name).replace(",", "")
    for label in labels:
        assert re.sub(r"^best of n, |, as in the paper", "", label.lower()) in caption


def test_a_line_at_break_even_is_named_only_where_it_is_drawn(study):
    crossing = sweep(DOMAINS["euclidean-geometry"], 20, 5, {"detection": [0.05, 0.9]})
    wider = replace(study, sensitivity=study.sensitivity | {"detection": crossing})
    for shown, has_line in ((study, False), (wider, True)):
        drawn = [line.get_label() for panel in FIGURES["figure5"](shown).axes for line in panel.lines]
        assert ("Break-even" in drawn) == ("upright line" in caption_of(shown, "figure5")) == has_line


def test_the_command_writes_tables_figures_and_a_page(tmp_path):
    result = mindseye("simulate", "paper", "--out", tmp_path, "--json").json()
    assert {"domain": "algebra", "steps": 20} in result["reversed_by_fair_control"]["table1"]
    sizes = [len(list(csv.DictReader((tmp_path / f"table{n}.csv").read_text().splitlines()))) for n in "1234"]
    assert sizes == [12, 10, 10, 10]
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == len(list(tmp_path.glob("figure?.png"))) == 5
    assert all(value in page for value in ("0.2208", "0.224", "−0.040"))
