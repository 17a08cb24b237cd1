import json
import shutil

import PIL.Image
import pytest
from support.cli import mindseye

import mindseye as library
from mindseye.errors import InputError, ModelError
from mindseye.lab.probes import probing
from mindseye.lab.probes.measuring import measure
from mindseye.store import RunFolder
from mindseye.testing import ScriptedModel


@pytest.fixture(scope="module")
def data(tmp_path_factory, noise):
    folder = tmp_path_factory.mktemp("data")
    for number in range(3):
        noise(number).pixels().save(folder / f"{number}.png")
    rows = [
        {
            "id": f"${number}^$",
            "images": [f"{number % 3}.png"],
            "question": f"{number}?",
            "choices": ["x", "y"],
            "answer": "A",
        }
        for number in range(4)
    ]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture(scope="module")
def finished(data, model_of):
    options = {"strategies": "direct,caption", "max_tokens": 3, "image_size": 32, "progress": False}
    return library.evaluate(
        data / "questions.jsonl", model=model_of("idefics3"), out=data / "run", **options
    ).folder


@pytest.fixture
def run_folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def test_attention_on_one_question(data, tiny_folder, tmp_path):
    model = f"hf/{tiny_folder('qwen2_vl')}"
    asked = [data / "0.png", "-q", "What?", "-c", "x", "-c", "y", "-m", model, "--max-tokens", 2]
    found = mindseye("probe", "attention", *asked, "-s", "attend", "--out", tmp_path, "--json").json()
    assert [sum(layer.values()) for layer in found["layers"]] == pytest.approx([1, 1])
    assert all(layer["image"] and layer["thought"] and layer["question"] for layer in found["layers"])
    assert [thought["form"] for thought in found["thoughts"]] == ["text", "picture"]
    assert len(found["maps"]) == 2
    assert json.loads((tmp_path / "attention.json").read_text())["layers"] == found["layers"]
    assert {PIL.Image.open(tmp_path / name).format for name in ("attention.png", "heat.png")} == {"PNG"}


def test_a_run_gives_means_with_intervals_and_figures_in_its_report(run_folder):
    found = mindseye("probe", "attention", run_folder, "--against", "direct", "--json").json()
    assert (found["strategy"], found["items"], found["clusters"]) == ("caption", 4, 3)
    assert (
        found["low"]["layers"][1]["thought"]
        < found["layers"][1]["thought"]
        < found["high"]["layers"][1]["thought"]
    )
    assert found["without_thought"]["tokens"]["reasoning"] == 0
    items = json.loads((run_folder / "probes" / "attention-caption.json").read_text())["per_item"]
    assert found["layers"][0]["image"] == pytest.approx(sum(item["layers"][0]["image"] for item in items) / 4)
    assert "no such path" in mindseye("probe", "knockout", run_folder, "-s", "direct", "--limit", 2).out
    assert mindseye("report", run_folder).code == 0
    page = (run_folder / "report.html").read_text()
    assert "Attention of caption, 4 items" in page and "Knockout of direct, 2 items" in page
    assert page.count('src="data:image/png;base64,') == 3


def test_items_are_measured_once_and_failures_are_tried_again(run_folder, monkeypatch):
    measured = []

    def flaky(internals, plan, problem, *traces):
        measured.append(problem.question)
        if len(measured) == 2:
            raise ModelError("out of memory")
        return measure(internals, plan, problem, *traces)

    monkeypatch.setattr(probing, "measure", flaky)
    monkeypatch.setattr(probing, "draw", lambda findings: {})
    first = mindseye("probe", "flow", run_folder, "--limit", 3, "--json")
    assert (first.code, first.json()["items"], first.json()["errors"]) == (1, 2, {"out of memory": 1})
    monkeypatch.undo()
    monkeypatch.setattr(probing, "measure", flaky)
    second = mindseye("probe", "flow", run_folder, "--json")
    assert (second.code, second.json()["items"]) == (0, 4)
    assert len(measured) == 5 and measured[1] == measured[3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["flow", "IMAGE", "-q", "?", "-m", "openai/gpt", "--base-url", "http://127.0.0.1/v1"],
            "Use a local model",
        ),
        (["flow", "IMAGE", "-q", "?", "-m", "NEXT"], "architecture of SmolVLM"),
        (["flow", "IMAGE"], "give a question"),
        (["flow", "IMAGE", "-q", "?", "-s", "direct,cot"], "one strategy"),
        (["flow", "IMAGE", "-q", "?", "--out", "IMAGE"], "Cannot make the folder"),
        (["attention", "IMAGE", "-q", "?", "--against", "direct"], "for a run folder"),
        (["flow", "RUN", "-s", "captoin"], "Did you mean 'caption'"),
        (["flow", "RUN", "--image-size", "64"], "own questions and settings"),
        (["flow", "RUN", "-m", "OTHER"], "other weights"),
        (["knockout", "RUN", "--from", "thougth"], "Did you mean 'thought'"),
        (["knockout", "RUN", "--layers", "3-1"], "Cannot read '3-1'"),
        (["knockout", "RUN", "--layers", "0-2"], "layers 0 to 1"),
    ],
)
def test_bad_usage_is_refused(arguments, message, data, finished, tiny_folder):
    places = {"IMAGE": data / "0.png", "RUN": finished}
    places |= {"NEXT": f"hf/{tiny_folder('llava_next')}", "OTHER": f"hf/{tiny_folder('llava')}"}
    done = mindseye("probe", *(places.get(argument, argument) for argument in arguments))
    assert done.code == 2 and message in done.err


def test_a_run_of_a_remote_model_is_refused(data, tmp_path):
    model = ScriptedModel(name="openai/gpt")
    library.evaluate(data / "questions.jsonl", model=model, strategies="direct", out=tmp_path, progress=False)
    done = mindseye("probe", "attention", tmp_path)
    assert done.code == 2 and "does not show attention" in done.err


def test_what_a_fallback_answered_is_not_probed(data, tmp_path):
    models = {"model": ScriptedModel("Hm."), "fallback": ScriptedModel(name="large")}
    run = library.evaluate(
        data / "questions.jsonl", strategies="direct", out=tmp_path, progress=False, **models
    )
    with RunFolder(run.folder) as folder:
        assert probing.default_strategy(folder) == "direct"
        with pytest.raises(InputError, match="answered by the fallback"):
            probing.finished_items(folder, ["cascade(direct)"], None)
