"""Run folders as releases wrote them. Never write these again: add a folder for each new format."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from support.cli import mindseye

from mindseye.store import RunFolder
from mindseye.store.database import FORMAT_VERSION

STORED = Path(__file__).parent / "formats"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_folder_opens_whole(version, tmp_path):
    run = shutil.copytree(STORED / str(version), tmp_path / "run")
    expected = [json.loads(line) for line in (STORED / f"{version}.jsonl").read_text().splitlines()]
    rows = mindseye("export", run).rows()
    assert [{key: row[key] for key in old} for row, old in zip(rows, expected, strict=True)] == expected
    summary = mindseye("report", run, "--json").json()
    assert [each["correct"] for each in summary["strategies"].values()] == [0, 0, 2]
    assert "vote" in summary["curves"]
    with RunFolder(run, writable=True) as folder:
        [crop] = folder.trace("1", "zoom").thoughts[0].images
        assert crop.pixels().size == (crop.width, crop.height)


@pytest.fixture
def program(monkeypatch):
    monkeypatch.syspath_prepend(STORED)
    return import_module("1_program")


def test_a_folder_of_the_first_release_goes_on_with_its_own_prompts(program, tmp_path, caplog):
    run, model = shutil.copytree(STORED / "1-unfinished", tmp_path / "run"), program.Parrot()
    assert len(program.run(run, 2, model).rows()) == 14
    assert model.prompts == []
    assert "use a new --out folder" in caplog.text

    results = program.run(run, 3, model)
    assert {(each.n, each.errors) for each in results.summary.strategies.values()} == {(3, 0)}
    assert all(prompt.startswith("Question:") for prompt in model.prompts)
    assert not any("- read(" in prompt for prompt in model.prompts)
    assert results.summary.strategies["adaptive"].evidence.held == 3


def test_a_strategy_that_is_younger_than_a_folder_puts_its_thoughts_first(program, tmp_path):
    run, model = shutil.copytree(STORED / "1-unfinished", tmp_path / "run"), program.Parrot()
    trace = program.run(run, 2, model, ["look"]).trace("red", "look")
    assert trace.calls[-1].request.messages[0].parts[-1].startswith("Image 2: A close-up")


def test_a_program_for_the_first_release_gets_todays_prompts_in_a_new_folder(program, tmp_path):
    model = program.Parrot()
    assert program.run(tmp_path, 2, model).summary.errors == 0
    assert any(prompt.startswith("Image 2: A corner.\n\nQuestion:") for prompt in model.prompts)
    assert any("- read(" in prompt for prompt in model.prompts)
