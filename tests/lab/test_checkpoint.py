import asyncio
import json
import math
import random
import re
from itertools import combinations, pairwise

import pytest

from mindseye import evaluate
from mindseye.core.model import Reply
from mindseye.core.problem import Problem
from mindseye.lab.checkpoints.checkpoint import Checkpoint
from mindseye.lab.checkpoints.drawing import tools
from mindseye.registry import load_strategies
from mindseye.session import Session
from mindseye.simulation import Chain, Parameters, Plan, forecast, write_plan
from mindseye.testing import ScriptedModel, picture, text_of

STEPS = 20


def walk_problem(seed):
    chance = random.Random(seed)
    weights = {pair: chance.randint(11, 40) for pair in combinations("ABCDE", 2)}
    walk = ["A"]
    while len(walk) <= STEPS:
        walk.append(chance.choice([node for node in "ABCDE" if node != walk[-1]]))
    edges = ", ".join(f"{a}-{b} ({weight})" for (a, b), weight in weights.items())
    question = f"A graph has the edges {edges}. What is the total weight of the walk {' '.join(walk)}?"
    return {"question": question, "answer": str(sum(weights[tuple(sorted(step))] for step in pairwise(walk)))}


def solver(slip):
    """Adds up a walk from the prompt alone. `slip(step, chance)` is the error that it makes at a step."""

    def reply(request):
        text = text_of(request)
        weights = {frozenset((a, b)): int(w) for a, b, w in re.findall(r"(\w)-(\w) \((\d+)\)", text)}
        walk = re.search(r"walk ([A-E ]+)\?", text)[1].split()
        totals = [0, *map(int, re.findall(r"makes (-?\d+)", text.partition("Rejected steps")[0]))]
        if request.json_schema:
            return json.dumps({"kind": "graph", "path": walk[: len(totals)], "path_weight": totals[-1]})
        asked = re.search(r"Write steps \d+ to (\d+)", text)
        chance, lines = random.Random(f"{text}{request.seed}"), []
        for step in range(len(totals), min(int(asked[1]) if asked else STEPS, STEPS) + 1):
            totals.append(totals[-1] + weights[frozenset(walk[step - 1 : step + 1])] + slip(step, chance))
            lines.append(f"Step {step}: going from {walk[step - 1]} to {walk[step]} makes {totals[-1]}.")
        return "\n".join([*lines, f"Answer: {totals[-1]}"] if len(totals) > STEPS else lines)

    return reply


def slipping(rate):
    return solver(lambda _, chance: chance.choice([-1, 1]) * chance.randint(1, 10) * (chance.random() < rate))


def run(strategy, script, **model_options):
    model = ScriptedModel(script, **model_options)
    trace = asyncio.run(Session(model).run(strategy, Problem(question=walk_problem(0)["question"])))
    return trace, model.requests


def kinds(trace, *wanted):
    return [thought for thought in trace.thoughts if thought.kind in wanted]


def test_it_beats_the_matched_vote_and_agrees_with_the_forecast(tmp_path, monkeypatch):
    # The exact checker never looks at the hundreds of pictures, and other tests draw them for real.
    monkeypatch.setattr(tools, "render", lambda figure: picture())
    items, rate, strategy = 32, 0.15, Checkpoint(every=4, max_redos=3)
    results = evaluate(
        [walk_problem(seed) for seed in range(items)],
        model=ScriptedModel(slipping(rate)),
        strategies=[strategy],
        controls=True,
        max_samples=64,
        out=tmp_path,
        progress=False,
    )
    [vote] = [each for each in results.summary.comparisons if each.against == "vote"]
    assert vote.verdict == "helps"
    steady = {"complexity_effect": 0, "depth_effect": 0, "compounding": 0}
    parameters = Parameters(base_rate=rate, detection=1, mending="redo", max_redos=3, **steady)
    expected = forecast(Chain.every(parameters, STEPS, 4)).checkpoint
    measured = results.summary.strategies[vote.strategy].accuracy
    print(results, f"forecast {expected:.3f}")
    assert measured == pytest.approx(expected, abs=2.5 * math.sqrt(expected * (1 - expected) / items))


def test_a_finding_redoes_only_the_steps_since_the_last_good_checkpoint():
    slips = [3]
    trace, requests = run(
        Checkpoint(every=10), solver(lambda step, _: slips.pop() if step == 12 and slips else 0)
    )
    assert trace.answer.text.endswith(walk_problem(0)["answer"])
    stretch = ["step"] * 10 + ["figure", "state", "exact-check"]
    assert [thought.kind for thought in trace.thoughts] == [*stretch, *stretch, "mend", *stretch]
    [redo] = [request for request in requests if "rejected your steps" in text_of(request)]
    assert "Write steps 11 to 20" in text_of(redo) and "The weight of the path is stated as" in text_of(redo)
    assert redo.images == kinds(trace, "state")[1].images


def test_redos_stop_at_the_cap():
    trace, _ = run(Checkpoint(every=20, max_redos=2), solver(lambda step, _: step == 1))
    assert (len(kinds(trace, "exact-check")), trace.status) == (3, "ok")
    assert "No redo is left" in kinds(trace, "mend")[-1].text


def test_a_plan_sets_the_checkpoints_and_is_pinned_by_its_content(tmp_path):
    path = tmp_path / "plan.json"
    write_plan(path, Plan(20, (3, 12)))
    [(name, strategy)] = load_strategies(f"checkpoint(plan={path})").items()
    trace, _ = run(strategy, slipping(0))
    assert [len(json.loads(figure.text)["path"]) - 1 for figure in kinds(trace, "figure")] == [3, 12]
    assert len(kinds(trace, "step")) == STEPS
    write_plan(path, Plan(20, (4,)))
    assert name not in load_strategies(f"checkpoint(plan={path})")


def looking(*looks):
    replies, slips = iter(looks), [3]
    solve = solver(lambda *_: slips.pop() if slips else 0)
    return lambda request: next(replies) if "Do not solve" in text_of(request) else solve(request)


def test_the_model_can_be_the_checker():
    script = looking("The total is off. Answer: B", "Answer: A")
    trace, requests = run(Checkpoint(every=20, checker="vision"), script)
    assert [check.kind for check in kinds(trace, "exact-check", "vision-check")] == ["vision-check"] * 2
    assert sum("Image 1: The total is off." in text_of(request) for request in requests) == 1


def test_with_both_the_model_looks_only_at_what_passed_the_exact_check():
    trace, _ = run(Checkpoint(every=20, checker="both"), looking("Answer: A"))
    checks = [check.kind for check in kinds(trace, "exact-check", "vision-check")]
    assert checks == ["exact-check", "exact-check", "vision-check"]


def test_a_state_that_is_no_figure_is_not_a_finding():
    solve = slipping(0)
    trace, _ = run(Checkpoint(every=10), lambda request: "Sorry." if request.json_schema else solve(request))
    assert (len(kinds(trace, "drawing-error")), kinds(trace, "mend"), trace.status) == (2, [], "ok")


@pytest.mark.parametrize(
    ("reply", "steps"),
    [
        ("**Step 1:** a\nmore\n\n### Step 2: b\nStep 3: c\nAnswer: 9", ["a\nmore", "b"]),
        ("1. a\n2. b", ["a", "b"]),
        ("Step 1: a. Step 2: b.", ["a.", "b."]),
        (Reply(text="Step 1: a\nStep 2: cut o", stop="length"), ["a"]),
        ("", []),
    ],
)
def test_steps_as_models_write_them(reply, steps):
    trace, _ = run(Checkpoint(every=2, max_steps=2), lambda _: reply)
    assert [step.text for step in kinds(trace, "step")] == [f"Step {n}: {s}" for n, s in enumerate(steps, 1)]
