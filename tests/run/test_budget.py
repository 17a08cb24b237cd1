import asyncio

import pytest

from mindseye.core.model import Message, Reply, Request
from mindseye.core.usage import Prices, Usage
from mindseye.errors import InputError, RunStopped
from mindseye.run.budget import Budget, CapReached
from mindseye.testing import ScriptedModel

# With the scripted model a call reads one word and writes two, which costs 5.
PRICES = Prices(input=1e6, output=2e6)
REQUEST = Request(messages=(Message(parts=("Which?",)),))


def call_at_once(model, count):
    async def together():
        return await asyncio.gather(*(model.generate(REQUEST) for _ in range(count)), return_exceptions=True)

    return asyncio.run(together())


@pytest.mark.parametrize("concurrency", [1, 4])
def test_queued_calls_do_not_start_once_the_cap_is_reached(concurrency):
    model = ScriptedModel(concurrency=concurrency)
    budget = Budget(52)
    capped = budget.model(model, PRICES)
    results = call_at_once(capped, 100)
    paid = sum(isinstance(result, Reply) for result in results)
    assert paid == len(model.requests)
    assert 52 <= budget.spent == 5 * paid < 52 + 5 * concurrency
    assert all(isinstance(result, RunStopped) for result in results[paid:])
    assert "--max-cost 52" in str(results[-1])


def test_spending_adds_up_across_event_loops():
    capped = Budget(15).model(ScriptedModel(concurrency=1), PRICES)
    kinds = [type(result) for _ in range(2) for result in call_at_once(capped, 2)]
    assert kinds == [Reply, Reply, Reply, CapReached]


def test_unknown_usage_keeps_the_reply_and_stops_the_next_call():
    model = ScriptedModel(Reply(text="A", usage=Usage.unknown(calls=1)), concurrency=1)
    first, second = call_at_once(Budget(1000).model(model, PRICES), 2)
    assert first.text == "A"
    assert isinstance(second, RunStopped)
    assert "did not report" in str(second)


def test_the_cap_is_no_setting_so_a_capped_run_can_go_on_without_it():
    model = ScriptedModel(abilities=["confidence"])
    capped = Budget(1).model(model, PRICES)
    assert (capped.settings, capped.abilities) == (model.settings, model.abilities)


@pytest.mark.parametrize("cap", [-1, float("nan"), float("inf")])
def test_a_cap_that_caps_nothing_is_refused(cap):
    with pytest.raises(InputError, match="--max-cost"):
        Budget(cap)
