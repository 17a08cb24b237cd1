import json
from dataclasses import dataclass

import pytest
from support.thinking import middle, question, scene, trace_of

from mindseye import Needs
from mindseye.core.model import Reply
from mindseye.core.trace import Answer
from mindseye.errors import InputError
from mindseye.registry import load_strategies
from mindseye.session import Journal
from mindseye.strategies.ablations import ablate
from mindseye.testing import ScriptedModel, text_of

NAMES = {(255, 0, 0): "red", (0, 0, 255): "blue", (128, 128, 128): "grey", (255, 255, 255): "white"}
OWN = question(scene("red"), text="Own?", choices=("x", "y"))
DONOR = question(scene("blue"), text="Other?", choices=("p", "q", "r"))
LOOK = {"tool": "zoom", "image": 1, "box": [20 / 320, 20 / 240, 30 / 320, 30 / 240]}


def seen(request):
    return [NAMES[middle(image)] for image in request.images]


def observer():
    """Sees the middle of each image, so it finds the marker only in a close-up."""

    def script(request):
        sight = f"saw {' '.join(seen(request))}"
        if request.json_schema:
            return json.dumps(
                {
                    "reasoning": sight,
                    "action": LOOK if "result of zoom" not in text_of(request) else {"tool": "answer"},
                }
            )
        return Reply(text=sight, confidence=0.5)

    return ScriptedModel(script, abilities=["confidence"])


def final_request(spec):
    model = observer()
    trace = trace_of(spec, OWN, model, donor=DONOR)
    assert trace.status == "ok"
    return model.requests[-1]


@pytest.mark.parametrize("base", ["zoom", "interleave", "adaptive"])
@pytest.mark.parametrize(
    ("suffix", "colours"),
    [
        ("", ["white", "red"]),
        (":blank", ["white", "grey"]),
        (":swapped", ["white", "blue"]),
        (":as-text", ["white"]),
        (":thought-only", ["red"]),
        (":thought-only:swapped", ["blue"]),
    ],
)
def test_what_the_answer_is_shown(base, suffix, colours):
    request = final_request(base + suffix)
    assert seen(request) == colours
    assert "Own?" in text_of(request) and "Other?" not in text_of(request)
    assert (OWN.images[0] in request.images) == ("thought-only" not in suffix)


@pytest.mark.parametrize("suffix", ["blank", "swapped"])
def test_notes_from_earlier_rounds_do_not_carry_the_content(suffix):
    assert "saw white red" in text_of(final_request("interleave"))
    assert "saw white red" not in text_of(final_request(f"interleave:{suffix}"))


def test_as_text_keeps_pictures_out_of_every_round_and_describes_each_once():
    model = observer()
    trace = trace_of("interleave:as-text", OWN, model)
    assert [seen(request) for request in model.requests] == [["white"], ["red"], ["white"], ["white"]]
    assert all("saw red" in text_of(request) for request in model.requests[2:])
    assert trace.cost.calls == 4


def test_a_blank_costs_what_the_picture_did():
    real, blank = final_request("zoom").images[1], final_request("zoom:blank").images[1]
    assert (real.width, real.height) == (blank.width, blank.height)


def test_the_trace_holds_what_the_model_was_shown():
    [thought] = trace_of("caption:blank", OWN, observer()).thoughts
    assert thought.text == "(left blank)"


def test_swapped_reuses_the_donors_thought_and_costs_what_the_strategy_does():
    model, journal = observer(), Journal()
    plain = trace_of("caption", DONOR, model, journal=journal)
    swapped = trace_of("caption:swapped", OWN, model, journal=journal, donor=DONOR)
    assert len(model.requests) == 3
    assert swapped.thoughts == plain.thoughts
    assert swapped.cost.calls == plain.cost.calls


@pytest.mark.parametrize("suffix", ["swapped", "thought-only"])
def test_the_choice_to_think_is_not_ablated(suffix):
    model = observer()
    trace_of(f"adaptive(threshold=0.4):{suffix}", OWN, model, donor=DONOR)
    [request] = model.requests
    assert request.images == OWN.images


def test_needs_pass_through_wrappers():
    [strategy] = load_strategies("adaptive(then=zoom:swapped):blank").values()
    assert Needs.of(strategy) == Needs(("detect", "zoom"), ("read",), donor=True)
    assert not Needs.of(*load_strategies("zoom:blank").values()).donor


def test_an_ablation_that_would_change_nothing_is_refused():
    @dataclass(frozen=True)
    class OwnWay:
        async def __call__(self, problem, session):
            return Answer(text=(await session.think(problem, "Think.")).text)

    with pytest.raises(InputError, match="does not hand its thoughts"):
        trace_of(ablate(OwnWay(), ["blank"]), OWN, observer())
