"""The docs' Python examples run, their commands are accepted, and their links lead somewhere."""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest
import typer.main
from support.questions import write_questions
from support.scripted import ScriptedModel
from support.serving import serving

from mindseye import registry
from mindseye.cli.main import build_app
from mindseye.drawing import check, parse_figure

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[name], re.DOTALL)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_the_python_examples_run(name, tmp_path, monkeypatch):
    write_questions(tmp_path)
    (tmp_path / "photo.jpg").write_bytes((tmp_path / "0.png").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "load_model", lambda *_: ScriptedModel())
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    with serving(ScriptedModel()) as client:
        for example in blocks(name, "python"):
            exec(example.replace("http://127.0.0.1:8000/v1", str(client.base_url)), vars(module))
    assert [defined for defined in vars(module) if not defined.startswith("_")]


@pytest.mark.parametrize("name", PAGES)
def test_the_commands_are_accepted(name):
    for line in re.findall(
        r"^ *mindseye (.*)", "\n".join(blocks(name, "sh")).replace("\\\n", ""), re.MULTILINE
    ):
        command, arguments = typer.main.get_command(build_app()), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        assert command.make_context("mindseye", arguments).args == []


def test_the_example_figure_is_consistent():
    assert check(parse_figure(blocks("drawing.md", "json")[0])).status == "consistent"


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name])
    assert [target for target in targets if not (folder / target).exists()] == []
