"""A strategy leaves the same trace, whichever way it is reached. Ray's is in test_ray.py."""

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, get_model
from inspect_ai.util import registry_create
from support.contract import CHOICES, IMAGE, OPTIONS, QUESTION, SEED, STRATEGIES, as_from_python
from support.serving import serving, turn

from mindseye.core.dataurl import to_data_url


def through_the_server(name):
    with serving(name, ",".join(STRATEGIES), **OPTIONS) as client:
        for strategy in STRATEGIES:
            yield client.chat.completions.create(
                model=strategy,
                messages=[turn(IMAGE, QUESTION)],
                seed=SEED,
                extra_body={"choices": CHOICES, "trace": True},
            ).trace


def through_inspect(name):
    content = [ContentImage(image=to_data_url(IMAGE)), ContentText(text=QUESTION)]
    model = get_model(f"mindseye/{name}")
    for strategy in STRATEGIES:
        solver = registry_create("solver", "mindseye/think", strategy=strategy, seed=SEED, **OPTIONS)
        task = inspect_ai.Task([Sample([ChatMessageUser(content=content)], CHOICES)], solver=solver)
        yield inspect_ai.eval(task, model=model)[0].samples[0].store["mindseye"]


@pytest.mark.parametrize("way", [through_the_server, through_inspect])
def test_every_way_gives_the_traces_that_python_gives(way, tiny_folder):
    name = f"hf/{tiny_folder('idefics3')}"
    found, expected = as_from_python(way(name), name)
    assert found == expected
