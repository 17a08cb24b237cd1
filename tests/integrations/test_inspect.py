import base64
import io
import subprocess
import sys

import inspect_ai
import pytest
from inspect_ai._cli.main import inspect as inspect_command
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import (
    ChatMessageUser,
    ContentDocument,
    ContentImage,
    ContentText,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import choice
from inspect_ai.util import registry_create
from support.serving import from_data_url
from support.thinking import detect, middle, scene

from mindseye.core.dataurl import to_data_url
from mindseye.integrations.inspect_ai.messages import from_inspect
from mindseye.registry.strategies import STRATEGIES

TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.scorer import choice

@task
def marker():
    content = [ContentImage(image="scene.png"), ContentText(text="What colour is the marker?")]
    return Task([Sample([ChatMessageUser(content=content)], ["red", "blue"], "A")], scorer=choice())
"""


def run(solver, model, **options):
    content = [ContentImage(image=to_data_url(scene())), ContentText(text="What colour is the marker?")]
    task = inspect_ai.Task(
        [Sample([ChatMessageUser(content=content)], ["blue", "red"], "B")], scorer=choice()
    )
    [log] = inspect_ai.eval(task, solver=solver, model=model, **options)
    return log


def mock(*texts, seen=None):
    replies = iter(texts)

    def reply(messages, *_):
        (seen if seen is not None else []).append(messages)
        output = ModelOutput.from_content("mock", next(replies))
        output.usage = ModelUsage(input_tokens=100, output_tokens=5, total_tokens=105)
        return output

    return get_model("mockllm/model", custom_outputs=reply, memoize=False)


@pytest.mark.parametrize("name", [name for name in STRATEGIES if name not in ("given", "taught")])
def test_every_strategy_is_a_solver(name):
    assert callable(registry_create("solver", f"mindseye/{name}"))


def test_a_solver_thinks_with_any_of_inspects_models_and_is_scored():
    seen, solver = [], registry_create("solver", "mindseye/zoom", tools=[detect], margin=0, image_size=64)
    [sample] = run(solver, mock("It looks red to me.\nAnswer: red", seen=seen)).samples
    assert (sample.scores["choice"].value, sample.output.completion) == ("C", "ANSWER: B")
    original, crop = (from_data_url(part.image) for part in seen[0][-1].content[:2])
    assert (original.width, middle(crop)) == (64, (255, 0, 0))
    assert sample.store["mindseye"]["cost"]["input_tokens"] == 100


def test_a_document_is_given_as_its_pages():
    scene().pixels().save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=[scene().pixels()])
    url = f"data:application/pdf;base64,{base64.b64encode(pdf.getvalue()).decode()}"
    [message] = from_inspect([ChatMessageUser(content=[ContentDocument(document=url)])])
    assert [page.page for page in message.parts] == [1, 2]


def test_an_unclear_reply_is_wrong_and_inspects_limits_hold():
    caption = registry_create("solver", "mindseye/think", strategy="caption")
    assert run(caption, mock("A marker.", "No idea.")).samples[0].scores["choice"].value != "C"
    assert run(caption, mock("A marker.", "B"), token_limit=50).samples[0].limit.type == "token"


def in_a_new_process(arguments):
    subprocess.run([sys.executable, "-m", "inspect_ai", *arguments], check=True)


def in_this_process(arguments):
    inspect_command(arguments, standalone_mode=False)


# One new process shows that Inspect finds both the model and the solver unaided.
@pytest.mark.parametrize(
    ("command", "solver"),
    [
        (in_a_new_process, ["--solver", "mindseye/caption", "-S", "max_tokens=6"]),
        (in_this_process, ["--max-tokens", "6"]),
    ],
)
def test_the_real_command_runs_our_engine(tiny_folder, tmp_path, monkeypatch, command, solver):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task.py").write_text(TASK)
    scene().pixels().save(tmp_path / "scene.png")
    model = ["--model", f"mindseye/hf/{tiny_folder('idefics3')}", "-M", "image_size=32", "-M", "device=cpu"]
    command(["eval", "task.py", *model, *solver])
    log = read_eval_log(next((tmp_path / "logs").glob("*.eval")))
    first = next(event for event in log.samples[0].events if event.event == "model").output
    assert (log.status, first.usage.output_tokens) == ("success", 6)
    assert first.metadata["mindseye"]["usage"]["image_tokens"] == 4


def test_the_eval_s_temperature_and_limit_reach_the_model():
    configs = []

    def reply(messages, tools, tool_choice, config):
        configs.append((config.temperature, config.max_tokens))
        return ModelOutput.from_content("mock", "B").model_copy(update={"usage": ModelUsage()})

    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    run(registry_create("solver", "mindseye/caption"), model, temperature=0.9, max_tokens=32_000)
    assert configs == [(0.9, 32_000)] * 2
