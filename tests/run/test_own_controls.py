import pytest
from support.cli import mindseye as command
from support.questions import write_questions
from support.server import MockServer

import mindseye
from mindseye.controls import Rung
from mindseye.core.model import Traits
from mindseye.core.usage import Prices
from mindseye.run.budget import Budget
from mindseye.testing import ScriptedModel


class Longer(mindseye.Control):
    name = "longer"
    settings = (10, 100, 400, 800)

    async def run(self, problem, session, setting):
        return await session.branch(self.name, max_tokens=setting).answer(problem)


class Halved(Longer):
    name = "halved"

    def score(self, attempts):
        return [Rung(one.setting, one.score / 2, one.cost) for one in attempts]


def wordy(request):
    return (
        "word " * min(request.max_tokens, 400) * ("Describe" in str(request) or request.max_tokens < 999)
        + "Answer: A"
    )


def test_a_users_control_is_planned_run_and_scored_by_its_own_class(tmp_path):
    data, model = write_questions(tmp_path), ScriptedModel(wordy)
    options = {"model": model, "strategies": "direct,caption(max_tokens=100)", "out": tmp_path / "run"}
    options |= {"controls": [Longer(), Halved], "max_samples": 2}
    planned = mindseye.estimate(data, **options).strategies["controls"].results
    run = mindseye.evaluate(data, **options)
    assert [point.setting for point in run.summary.curves["longer"]] == [10, 100, 400]
    matches = {match.control: match for match in run.summary.controls}
    assert (matches["longer"].accuracy, matches["halved"].accuracy) == (1, 0.5)
    assert 100 < matches["longer"].setting < 400 and planned > 0
    assert mindseye.open_run(run.folder).summary.controls == run.summary.controls
    calls = len(model.requests)
    mindseye.evaluate(data, **options)
    assert len(model.requests) == calls


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x = 1", "defines no control"),
        ("class A(Control): pass", "with a `name`"),
        ("class A(Control): name = 'a'", "needs `async def run"),
        ("class A(Control):\n name = 'vote'\n async def run(self): pass", "is taken"),
    ],
)
def test_a_bad_control_is_refused_before_any_call(body, message, tmp_path):
    (tmp_path / "own.py").write_text(f"from mindseye import Control\n{body}\n")
    with MockServer() as server:
        flags = ("-m", "openai/m", "--base-url", server.url, "--out", tmp_path / "run")
        done = command("eval", write_questions(tmp_path), "--control", tmp_path / "own.py", *flags)
    assert (done.code, server.requests) == (2, []) and message in done.err


def test_a_wrapped_model_keeps_every_attribute():
    model = ScriptedModel()
    model.traits = Traits(spare_items=3)
    assert Budget(1).model(model, Prices(input=1, output=1)).traits.spare_items == 3
