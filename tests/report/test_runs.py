import json
import re
import shutil
import subprocess

import pytest
from support.cli import mindseye
from support.runs import item, new_run, save

from mindseye import grade
from mindseye.report.paper import write_tables
from mindseye.report.runs import compare_runs
from mindseye.report.scoreboard import MEAN, Cell, Column, Row, Scoreboard


def make(path, model, data, replies, *, items="", **settings):
    facts = {"settings": {"model": model, "seed": 0, **settings}, "data": {"name": data, "synthetic": False}}
    examples = [item(n, question=f"{items or data} {n}?") for n in range(len(replies[0]))]
    with new_run(path, examples, **facts) as folder:
        for name, letters in zip(("direct", "zoom"), replies, strict=False):
            save(folder, name, letters)
    return path


def graded(folder, name, right, *, items=20, columns=lambda n: {}):
    """A run of replies made elsewhere, of which the first `right` are right."""
    rows = [{"id": n, "answer": ["yes", "no"][n % 2]} | columns(n) for n in range(items)]
    rows = [row | {"response": row["answer"] if n < right else "green"} for n, row in enumerate(rows)]
    (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return grade(folder / f"{name}.jsonl", folder / name).folder


def board_of(runs):
    return compare_runs(runs, runs[0] / "table.md").scoreboard()


def test_models_by_data_sets_with_the_settings_that_differ(tmp_path):
    runs = [
        make(tmp_path / "a", "<small>", "one", ["ABBB", "AABB"]),
        make(tmp_path / "b", "<small>", "two", ["AB", "AA"]),
        make(tmp_path / "c", "large", "one", ["AAAB"], image_size=512),
    ]
    lines = [" ".join(line.split()) for line in mindseye("report", *runs).out.splitlines()]
    assert {
        "model strategy mean one two",
        "n 6 4 2",
        "<small> direct 37.5 25.0 50.0",
        "zoom best 75.0 50.0 best 100.0",
        "large direct - best 75.0 -",
    } <= set(lines)
    assert set(mindseye("report", *runs, "--json").json()["differences"]) == {"model", "image_size"}
    assert "&lt;small&gt;" in (runs[0] / "comparison.html").read_text("utf-8")


def test_two_runs_of_one_model_stay_apart_and_other_items_are_named(tmp_path):
    runs = [make(tmp_path / "a", "m", "one", ["AB"]), make(tmp_path / "b", "m", "one", ["AA!"])]
    done = mindseye("report", *runs, "--out", tmp_path / "both.html")
    assert done.code == 1
    assert f"m ({runs[0]})" in done.out and f"m ({runs[1]})" in done.out
    assert "do not hold the same items" in (tmp_path / "both.html").read_text("utf-8")


def test_files_of_replies_to_the_same_items_share_a_column_with_one_best(tmp_path):
    runs = [graded(tmp_path, name, right) for name, right in (("a", 5), ("b", 19), ("c", 8))]
    compared = compare_runs(runs, tmp_path / "table.md")
    board = compared.scoreboard()
    assert board.shown == [Column("20 items")]
    assert [row.model for row in board.best[board.shown[0]]] == ["b"]
    assert compared.headline() == "b scores highest: 95.0% against 40.0% for c. That lead is shown."
    assert "| b | replies | **95.0** | 76.4 to 99.1 | 20 |" in (tmp_path / "table.md").read_text()


def test_a_column_goes_by_the_items_and_not_by_the_file_s_name(tmp_path):
    runs = [
        make(tmp_path / "a", "small", "tune.jsonl", ["AB"], items="signs"),
        make(tmp_path / "b", "large", "tune.jsonl", ["AA"], items="charts"),
        make(tmp_path / "c", "large", "copy.jsonl", ["AA"], items="signs"),
    ]
    board = board_of(runs)
    assert board.columns == [Column(f"tune.jsonl ({path})") for path in runs[:2]]
    assert [board.figure(row, board.columns[0]) for row in board.rows] == ["50.0", "100.0"]


@pytest.mark.parametrize(
    ("other", "columns"),
    [
        (lambda n: {}, 1),
        (lambda n: {"question": f"Is it cat {n}? Say yes or no.", "image": f"/data/{n}.jpg"}, 1),
        (lambda n: {"answer": "maybe"} if n == 0 else {}, 1),
        (lambda n: {"answer": "yes"}, 2),
        (lambda n: {"question": f"Is it dog {n}?"}, 2),
        (lambda n: {"image": f"other-{n}.png"}, 2),
    ],
)
def test_replies_with_the_same_ids_are_one_set_only_if_their_items_fit(tmp_path, other, columns):
    first = graded(tmp_path, "a", 5, columns=lambda n: {"question": f"Is it cat {n}?", "image": f"{n}.png"})
    compared = compare_runs([first, graded(tmp_path, "b", 9, columns=other)], tmp_path / "table.md")
    assert (len(compared.scoreboard().columns), len(compared.comparisons)) == (columns, 2 - columns)


def test_a_few_errors_do_not_take_the_mark_from_a_clear_leader_but_many_do(tmp_path):
    def best(replies):
        runs = [
            make(tmp_path / f"{replies}-{n}", f"m{n}", "one", [one])
            for n, one in enumerate(("AABBB", replies))
        ]
        board = board_of(runs)
        return [row.model for row in board.best[board.shown[0]]]

    assert (best("AAAA!"), best("A!!!!"), best("BBBAA")) == (["m1"], ["m0"], [])


@pytest.mark.parametrize(
    ("replies", "start"),
    [
        ("BBAA", "a and b tie for the highest score: 50.0%."),
        ("A!!!", "a leads, if errors and missing items count as wrong."),
        ("AAAB", "b scores highest: 75.0% against 50.0% for a. That lead may be chance."),
    ],
)
def test_the_heading_claims_no_more_than_the_table_shows(tmp_path, replies, start):
    runs = [make(tmp_path / "a", "a", "one", ["AABB"]), make(tmp_path / "b", "b", "one", [replies])]
    assert compare_runs(runs, tmp_path / "table.md").headline().startswith(start)


def test_the_mean_of_two_sets_is_surer_than_either():
    cell = Cell(0.5, 0.4, 0.6, 100)
    row = Row("m", "s", {Column("a"): cell, Column("b"): cell})
    mean = Scoreboard(list(row.cells), [row]).cell(row, MEAN)
    assert (mean.n, mean.score, mean.high) == (200, 0.5, pytest.approx(0.5 + 0.1 / 2**0.5))


@pytest.fixture
def latex(tmp_path):
    runs = [
        make(tmp_path / "a", "50%_[of] #1 & <b>", "one", ["B" * 12, "A" * 12]),
        make(tmp_path / "b", "large", "one", ["A" * 6 + "B" * 5 + "!"]),
    ]
    mindseye("report", *runs, "--out", tmp_path / "table.tex")
    return tmp_path / "table.tex"


def test_latex_has_intervals_n_cost_and_notes_and_no_star(latex):
    text = latex.read_text()
    assert r"zoom & \textbf{100.0} & 75.8 to 100.0 & 12 & - & 100 tokens \\" in text and "*" not in text
    assert "not a test of significance" in text and "ended in an error on 1 of 12 items" in text
    assert "Holm p is corrected" in text


def test_latex_of_several_sets_sets_the_details_below_each_score(tmp_path):
    cells = {
        Column("a"): Cell(0.5, 0.4, 0.6, 9, cost=5.767e-5, unit="money"),
        Column("b", "x"): Cell(0.5, 0, 1, 7),
    }
    write_tables(tmp_path / "t.tex", [Scoreboard(list(cells), [Row("m", "s", cells)], mean=False)])
    rows = re.sub(r"\\scriptsize |[{}]", "", (tmp_path / "t.tex").read_text()).splitlines()
    assert {
        r"n & 9 & 7 \\",
        r"s & 50.0 & 50.0 \\",
        r"95\% interval & 40.0 to 60.0 & 0.0 to 100.0 \\",
        r"cost & 0.0577 per 1,000 &  \\",
    } <= set(rows)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("packages", ["", r"\usepackage{graphicx}"])
def test_latex_compiles_alone_and_in_a_float(latex, packages):
    columns = [Column("set_1"), Column("set_2", "a"), Column("set_2", "b")]
    rows = [Row("m", "[x]", dict.fromkeys(columns, Cell(0.5, 0.4, 0.6, 9, published=0.3)))]
    write_tables(latex.with_name("parts.tex"), [Scoreboard(columns, rows, ["Use --judge."])])
    body = r"\input{table}\begin{table}\caption{A}\input{parts}\end{table}"
    source = rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    subprocess.run(["pdflatex", "-halt-on-error", source], cwd=latex.parent, check=True, input=b"")
