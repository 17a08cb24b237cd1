"""The examples of docs/python.md run, and the docs' links lead somewhere."""

import re
from pathlib import Path

import pytest
from support.questions import write_questions
from support.scripted import ScriptedModel

from mindseye import registry

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    write_questions(tmp_path)
    (tmp_path / "photo.jpg").write_bytes((tmp_path / "0.png").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "load_model", lambda *_: ScriptedModel())
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert printed.startswith("A Answer: A") and "always-first" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
