"""Strategies inside a user's own."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from support.thinking import detect, question, scene, trace_of

import mindseye
from mindseye import Needs, Problem, Strategy, Thought
from mindseye.session.nesting import for_category
from mindseye.strategies import Adaptive, Caption, Direct, Zoom
from mindseye.strategies.ablations import ablate
from mindseye.strategies.routed import Routed
from mindseye.testing import ScriptedModel, text_of


@dataclass(frozen=True)
class Vote:
    inner: Strategy

    async def __call__(self, problem, session):
        answers = await asyncio.gather(*(self.inner(problem, session.branch(str(n))) for n in range(3)))
        [(winner, _)] = Counter(mindseye.normal_form(one.text, problem) for one in answers).most_common(1)
        return mindseye.Answer(text=winner or "", method="vote")


def test_a_wrapper_gets_the_tools_of_what_it_holds():
    result = mindseye.ask(
        scene(), "Colour?", strategy=Vote(Zoom()), model=ScriptedModel("Red."), tools=[detect]
    )
    assert (result.answer, len(result.thoughts)) == ("red", 3)


def test_needs_are_gathered_through_any_field():
    class Own:
        needs = Needs(("tile",), ("depth",), ("steer",), donor=True)

        def __init__(self, *members):
            self.members, self.me = {"all": members[0]}, self

        async def __call__(self, problem, session): ...

    assert Needs.of(Vote(Own(Adaptive()))) == Needs(
        ("tile", "detect", "zoom"), ("depth", "read"), ("steer",), donor=True
    )


def test_a_route_inside_a_wrapper_is_followed():
    assert for_category(Vote(Routed({"a": Zoom()}, Direct())), "a") == Vote(Zoom())


def test_an_ablation_keeps_every_thought_of_a_vote():
    trace = trace_of(ablate(Vote(Caption()), ["blank"]), question(scene()), ScriptedModel("red"))
    assert [thought.text for thought in trace.thoughts] == ["(left blank)"] * 3


def test_equal_thoughts_are_told_apart_as_parents():
    async def siblings(problem, session):
        *_, last = (session.note(Thought(kind="idea", text="Same.")) for _ in range(3))
        await session.think(problem, "Go on.", thoughts=[last])
        return await session.answer(problem)

    assert trace_of(siblings, question(), ScriptedModel()).thoughts[-1].parents == (2,)


def test_an_ablation_leaves_the_questions_on_the_way_alone():
    async def checking(problem, session):
        await session.answer(Problem(question="Is it there?", images=problem.images), reason=False)
        return await session.answer(problem, [session.note(Thought(kind="idea", text="Yes."))])

    model = ScriptedModel()
    trace_of(ablate(checking, ["thought-only"]), question(scene()), model)
    assert [("there?" in text_of(one), len(one.images)) for one in model.requests] == [(True, 1), (False, 0)]
