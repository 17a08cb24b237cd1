"""The Python equal of each command."""

import json
import subprocess
import sys
import typing

import pytest
from support.cli import mindseye as command
from support.questions import write_questions
from support.server import MockServer

import mindseye
import mindseye.simulation
from mindseye.api import keywords
from mindseye.core import options
from mindseye.testing import ScriptedModel


@pytest.fixture
def run(tmp_path):
    data = write_questions(tmp_path, 6, category="colour")
    return mindseye.evaluate(data, model=ScriptedModel(), strategies="direct,caption", out=tmp_path / "run")


def test_an_opened_run_is_the_one_that_was_made(run, tmp_path):
    opened = mindseye.open_run(str(run.folder))
    assert isinstance(run, mindseye.Run)
    assert (opened.rows(), str(opened)) == (run.rows(), str(run))
    assert opened.trace(run.rows()[0]["id"], "caption").thoughts[0].kind == "caption"
    assert opened.report().is_file()
    assert opened.export(tmp_path / "rows.csv").read_text(encoding="utf-8-sig").startswith("id,strategy")
    with pytest.raises(mindseye.InputError, match="not a run folder"):
        mindseye.open_run(tmp_path)


def test_a_run_is_routed_rated_and_scored(run):
    assert run.route().default == json.loads((run.folder / "route.json").read_text())["default"] == "direct"
    assert run.rate(ScriptedModel("high")).thoughts == 6
    assert run.summary.ratings[0].means["caption"]["clarity"] == 3
    features = [
        "spatial_objects",
        "related_percent",
        "state_variables",
        "derivation_depth",
        "symbolic_percent",
    ]
    assert len(run.vbp(model=ScriptedModel(json.dumps(dict.fromkeys(features, 4)))).items) == 6
    assert run.summary.vbp is not None
    with pytest.raises(mindseye.InputError, match="not made by a local model"):
        run.probe("knockout", sources="image")


def test_the_other_commands_have_calls(tmp_path):
    data, model = write_questions(tmp_path), ScriptedModel()
    assert [example.answer for example in mindseye.load_data(data, limit=2)] == ["A", "A"]
    assert mindseye.estimate(data, model=model, strategies="caption", out=tmp_path / "run").total.calls == 8
    assert (model.requests, (tmp_path / "run").exists()) == ([], False)
    (tmp_path / "replies.csv").write_text("id,strategy,response,answer\n1,direct,4,4\n2,direct,5,4\n")
    assert (
        mindseye.grade(tmp_path / "replies.csv", tmp_path / "graded").summary.strategies["direct"].accuracy
        == 0.5
    )
    drawn = mindseye.draw({"kind": "plot", "curves": [{"formula": "x^2"}]}, tmp_path / "plot.png")
    assert mindseye.Image.open(tmp_path / "plot.png") == drawn.image
    domain = next(iter(mindseye.simulation.DOMAINS))
    assert mindseye.calibrate(domains=domain, pairs=2).domains[domain].wrong_states == 2
    with pytest.raises(mindseye.InputError, match="--port"):
        mindseye.serve(model, port=-1)


def test_a_tilde_means_the_home_folder_in_the_labs_calls_too(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    run.rate(to_csv="~/sheet.csv")
    mindseye.calibrate(domains="algebra", pairs=1, out="~/rates.toml")
    (home / "curve.txt").write_text("y = x^2")
    assert mindseye.draw("~/curve.txt", "~/plot.png").kind == "plot"
    assert all((home / name).is_file() for name in ("sheet.csv", "rates.toml", "plot.png"))
    assert not (tmp_path / "~").exists()


def test_a_target_holds_for_each_of_several_runs(tmp_path):
    data, model = write_questions(tmp_path, 6), ScriptedModel(mindseye.Reply(text="A", confidence=0.9))
    folders = [
        mindseye.evaluate(data, model=model, strategies="direct", out=tmp_path / n).folder for n in "ab"
    ]
    for one in command("report", *folders, "--target", 70, "--json").json()["runs"]:
        assert [short["target"] for short in one["summary"]["strategies"]["direct"]["shortfalls"]] == [0.7]


ASKING = (options.Settings, options.ModelOptions, options.ToolOptions, options.FallbackOptions)


@pytest.mark.parametrize(
    ("typed", "groups"),
    [
        (keywords.ModelKeywords, [options.ModelOptions]),
        (keywords.DataKeywords, [options.DataOptions]),
        (keywords.AskKeywords, ASKING),
        (keywords.EvalKeywords, [*ASKING, options.DataOptions, options.RunOptions]),
        (keywords.ServeKeywords, [*ASKING, options.ServerOptions]),
    ],
)
def test_the_keywords_that_editors_see_are_the_options(typed, groups):
    fields = {name: field.annotation for group in groups for name, field in group.model_fields.items()}
    hints = typing.get_type_hints(typed)
    assert set(hints) == set(options.names_in(*groups))
    converted = {"controls", "choices", "fields", "target", "extra_body", "fallback", "fallback_extra_body"}
    converted |= {"review_below"}
    assert {name for name, hint in hints.items() if hint != fields[name]} <= converted


@pytest.mark.parametrize("words", ["ask", "eval", "grade", "rate", "vbp", "calibrate", "serve", "probe flow"])
def test_every_command_with_a_model_has_all_its_flags(words):
    shown = command(*words.split(), "--help").out
    assert all(f"--{name}".replace("_", "-") in shown for name in options.names_in(options.ModelOptions))


def test_a_flag_that_is_given_twice_warns():
    with MockServer() as server:
        twice = ("-m", "openai/a", "-m", "openai/b", "-c", "x", "-c", "y")
        done = command("ask", "-q", "Red?", *twice, "--base-url", server.url)
    assert (done.code, server.requests[0].body["model"]) == (0, "b")
    assert done.err == "Warning: --model/-m is given 2 times. Only the last is used.\n"


def test_importing_changes_no_warning_filter():
    program = (
        "import warnings, numpy, scipy.stats, matplotlib.figure, pydantic; before = list(warnings.filters);"
        "import mindseye, mindseye.strategies; mindseye.evaluate; assert warnings.filters == before"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
