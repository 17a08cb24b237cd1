import pytest
from support.thinking import question, scene, trace_of

from mindseye.core.model import Reply
from mindseye.session import Journal
from mindseye.testing import ScriptedModel


@pytest.mark.parametrize(
    ("quick", "thinks"),
    [
        (Reply(text="red", confidence=0.95), False),
        (Reply(text="red", confidence=0.5), True),
        (Reply(text="red"), False),
        (Reply(text="It is", confidence=0.95, stop="length"), True),
    ],
    ids=["sure", "unsure", "no confidence", "cut short"],
)
def test_it_thinks_only_when_unsure(quick, thinks):
    model = ScriptedModel(
        lambda request: quick if len(request.images) == 1 else "looked", abilities=["confidence"]
    )
    trace = trace_of("adaptive", question(scene()), model)
    assert (trace.answer.text == "looked") == thinks
    assert (trace.cost.calls, trace.cost.tool_calls) == ((2, 2) if thinks else (1, 0))


def test_beside_direct_and_zoom_a_steerable_model_is_asked_nothing_new():
    model = ScriptedModel(lambda _: Reply(text="", scores=(-0.6, -0.8)), abilities=["steer", "confidence"])
    journal = Journal()
    for spec in ("direct", "zoom", "adaptive"):
        trace = trace_of(spec, question(scene(), choices=("red", "blue")), model, journal=journal)
    assert (len(model.requests), trace.cost.calls) == (2, 2)
