"""A strategy leaves the same trace, whichever way it is reached."""

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, get_model
from inspect_ai.util import registry_create
from support.serving import serving, turn
from support.thinking import detect, scene

import mindseye
from mindseye.core.dataurl import to_data_url

STRATEGIES = ["direct", "cot", "caption", "scene-graph", "zoom", "attend", "zoom:blank"]
IMAGE, QUESTION, CHOICES = scene(), "What colour is the marker?", ["red", "blue"]
OPTIONS = {"image_size": 32, "max_tokens": 12, "temperature": 0.7, "tools": [detect]}
SEED = 5


def through_python(name, _):
    model = mindseye.load_model(name)
    for strategy in STRATEGIES:
        result = mindseye.ask(
            IMAGE, QUESTION, choices=CHOICES, model=model, strategy=strategy, seed=SEED, **OPTIONS
        )
        yield result.trace.model_dump(mode="json")


def through_the_server(name, _):
    with serving(name, ",".join(STRATEGIES), **OPTIONS) as client:
        for strategy in STRATEGIES:
            yield client.chat.completions.create(
                model=strategy,
                messages=[turn(IMAGE, QUESTION)],
                seed=SEED,
                extra_body={"choices": CHOICES, "trace": True},
            ).trace


def through_inspect(name, _):
    content = [ContentImage(image=to_data_url(IMAGE)), ContentText(text=QUESTION)]
    model = get_model(f"mindseye/{name}")
    for strategy in STRATEGIES:
        solver = registry_create("solver", "mindseye/think", strategy=strategy, seed=SEED, **OPTIONS)
        task = inspect_ai.Task([Sample([ChatMessageUser(content=content)], CHOICES)], solver=solver)
        yield inspect_ai.eval(task, model=model)[0].samples[0].store["mindseye"]


def through_ray(name, folder):
    IMAGE.pixels().save(folder / "image.png")
    item = {"id": "one", "images": [str(folder / "image.png")], "question": QUESTION, "choices": CHOICES}
    results = mindseye.evaluate(
        [item], model=name, strategies=STRATEGIES, out=folder / "run", ray=True, seed=SEED, **OPTIONS
    )
    for strategy in STRATEGIES:
        yield results.trace("one", strategy).model_dump(mode="json")


def leaves(value, path=""):
    """Time is left out, since it is the one thing that may differ."""
    if not isinstance(value, dict | list):
        return {} if path.endswith("seconds") else {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, part in parts for place, leaf in leaves(part, f"{path}/{key}").items()}


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("way", [through_the_server, through_inspect, through_ray])
def test_every_way_gives_the_traces_that_python_gives(way, tiny_folder, tmp_path):
    name = f"hf/{tiny_folder('idefics3')}"
    expected = list(through_python(name, tmp_path))
    assert (
        all(trace["answer"] for trace in expected) and sum(len(trace["thoughts"]) for trace in expected) >= 5
    )
    # `evaluate` batches the strategies, which rounds otherwise than one request at a time.
    assert leaves(list(way(name, tmp_path))) == pytest.approx(leaves(expected), abs=2e-3)
