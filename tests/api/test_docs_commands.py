"""The docs' commands run, in a page's order, on small files of the names that they use."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import PIL.Image
import pytest
import typer.main
from support.cli import mindseye
from support.docs import PAGES, blocks
from support.questions import write_questions
from support.server import MockServer
from support.sheets import tick_all

from mindseye import registry
from mindseye.cli.main import build_app
from mindseye.testing import ScriptedModel

# These need a benchmark's files, a cluster or an interrupt. Other tests run what they do.
ONLY_PARSED = {"serve", "review", "--ray", "scienceqa", "examples/visual-thoughts.toml"}
EARLIER_RUN = ["eval", "questions.jsonl", "-s", "direct,caption,zoom", "--max-tokens", "4"]
FEATURES = dict.fromkeys(
    ["spatial_objects", "related_percent", "state_variables", "derivation_depth", "symbolic_percent"], 4
)
DETECTOR = """
from mindseye import Box, Image, ToolResult

def detect(image: Image, objects: list[str], min_score: float = 0, draw: bool = True) -> ToolResult:
    "Find the top left corner."
    return ToolResult(regions=(Box(image=image.digest, left=0, top=0, right=0.4, bottom=0.4),))
"""


def commands(name):
    text = "\n".join(blocks(name, "sh")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"^ *mindseye (.*)", text, re.MULTILINE)]


def runnable(name):
    return (
        [] if name == "results.md" else [words for words in commands(name) if ONLY_PARSED.isdisjoint(words)]
    )


def gains_by_zoom(request):
    """A route has something to choose only where strategies differ."""
    return "Answer: A" if len(request.images) > 1 else "Answer: B"


def judge(asked):
    return json.dumps(FEATURES) if "spatial_objects" in json.dumps(asked.body) else "2"


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def files(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    questions = write_questions(tmp_path, 6, category="colour")
    for copy in ("train.jsonl", "test.jsonl"):
        shutil.copy(questions, copy)
    Path("photos").mkdir()
    shutil.copy("0.png", "photo.jpg")
    shutil.copy("0.png", "photos/door.png")
    if name == "data.md":
        Path("sheet.csv").write_text("Frage,Bild,answer\nOffen?,door.png,ja\n")
    write_lines("problems.jsonl", [{"question": f"Is f(x) = x^{n} even?", "answer": "yes"} for n in (2, 4)])
    write_lines(
        "chains.jsonl", [{"steps": 8, "mistake_index": n % 11 if n % 11 < 8 else None} for n in range(44)]
    )
    Path("figure.json").write_text(blocks("drawing.md", "json")[0])
    Path("replies.jsonl").write_text(blocks("grading.md", "json")[0])
    Path("my_tools.py").write_text(blocks("tools.md", "python")[0])
    Path("vote.py").write_text(blocks("strategies.md", "python")[1])
    Path("adds_up.py").write_text(blocks("checks.md", "python")[0])
    Path("longer.py").write_text(blocks("verdict.md", "python")[0])
    shutil.copytree("photos", "receipts")
    for number in range(1, 13):
        PIL.Image.new("RGB", (40 + number, 30), "red").save(f"receipts/{number:03}.jpg")
    Path("labels.csv").write_text("file,answer\n" + "".join(f"receipts/{n:03}.jpg,B\n" for n in range(1, 13)))
    Path("study.toml").write_text('data = "questions.jsonl"\nstrategies = ["direct", "cot"]')
    Path("stand_in.py").write_text(DETECTOR)


@pytest.fixture
def run(name, files, tiny_folder, monkeypatch):
    """Models on a server are the loopback one. The default is scripted, or tiny where it is looked into."""
    load_model = registry.load_model

    def stand_in(spec, *options):
        if spec.startswith("openai/"):
            return load_model(spec, *options)
        return (
            load_model(f"hf/{tiny_folder('idefics3')}")
            if name == "probes.md"
            else ScriptedModel("Answer: A" if name == "daily-use.md" else gains_by_zoom)
        )

    def command(*words):
        words = [re.sub(r"http://\S+", server.url, word) for word in words]
        if words[0] in ("ask", "eval", "predict") and re.search("zoom|auto|vote", " ".join(words)):
            words += ["--tools", "stand_in.py"]
        done = mindseye(*words)
        assert done.code == 0, (words, done.err)

    monkeypatch.setattr(registry, "load_model", stand_in)
    with MockServer(judge) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        yield command


def fill_in(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [{**row, "relevance": 1, "clarity": 2, "conciseness": 3} for row in csv.DictReader(file)]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


@pytest.mark.parametrize("name", [name for name in PAGES if runnable(name)])
def test_the_commands_run(name, run):
    for words in runnable(name):
        if words[0] in ("report", "export", "rate", "probe", "vbp"):
            read = [word for word in words if re.fullmatch(r"RUN|runs/.*", word) and not Path(word).exists()]
            for folder in read:
                run(*EARLIER_RUN, "--out", folder)
        if words[0] == "teach" and words[1].endswith(".xlsx"):
            tick_all(words[1])
        if "--from-csv" in words:
            fill_in(Path("sheet.csv"))
        run(*words)


@pytest.mark.parametrize("name", [name for name in PAGES if commands(name) != runnable(name)])
def test_the_other_commands_are_accepted(name):
    for words in commands(name):
        command = typer.main.get_command(build_app())
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("mindseye", words).args == []
