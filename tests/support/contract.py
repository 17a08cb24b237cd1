"""A strategy leaves the same trace, whichever way it is reached."""

from functools import cache

import pytest

import mindseye
from support.thinking import detect, scene

STRATEGIES = ["direct", "cot", "caption", "scene-graph", "zoom", "attend", "zoom:blank"]
IMAGE, QUESTION, CHOICES = scene(), "What colour is the marker?", ["red", "blue"]
OPTIONS = {"image_size": 32, "max_tokens": 12, "temperature": 0.7, "tools": [detect]}
SEED = 5


def through_python(name):
    model = mindseye.load_model(name)
    for strategy in STRATEGIES:
        result = mindseye.ask(
            IMAGE, QUESTION, choices=CHOICES, model=model, strategy=strategy, seed=SEED, **OPTIONS
        )
        yield result.trace.model_dump(mode="json")


def _leaves(value, path=""):
    """Time is left out, since it is the one thing that may differ."""
    if not isinstance(value, dict | list):
        return {} if path.endswith("seconds") else {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, part in parts for place, leaf in _leaves(part, f"{path}/{key}").items()}


@cache
def _expected(name):
    traces = list(through_python(name))
    assert all(trace["answer"] for trace in traces) and sum(len(trace["thoughts"]) for trace in traces) >= 5
    return _leaves(traces)


def as_from_python(traces, name):
    """Two sides to compare. `evaluate` batches strategies, which rounds otherwise than one at a time."""
    return _leaves(list(traces)), pytest.approx(_expected(name), abs=2e-3)
