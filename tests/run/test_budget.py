import asyncio
import base64

import pytest
from support.server import MockServer, completion

import mindseye
from mindseye.core.image import file_bytes
from mindseye.core.model import Message, Reply, Request
from mindseye.core.tool import ToolResult
from mindseye.core.usage import Prices, Usage
from mindseye.errors import InputError, RunStopped
from mindseye.run.budget import Budget, CapReached
from mindseye.testing import ScriptedModel, picture
from mindseye.tools.function import FunctionTool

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


def priced(text, finish="stop"):
    """At the prices of `spend`, it costs 1."""
    return completion(text, finish, usage={"prompt_tokens": 10, "completion_tokens": 0})


def spend(server, out, **options):
    items = [{"question": f"What is thing {number}?", "answer": "a cat"} for number in range(20)]
    options = {"strategies": "direct", "price_input": 1e5, "price_output": 0, "max_cost": 10} | options
    with pytest.raises(RunStopped, match="reaches --max-cost 10"):
        mindseye.evaluate(items, model="openai/m", base_url=server.url, concurrency=1, out=out, **options)


def test_a_judge_is_counted_at_its_own_prices(tmp_path):
    with MockServer(priced("some small feline")) as server, MockServer(priced("correct")) as judge:
        options = {"judge": "openai/j", "judge_base_url": judge.url}
        with pytest.raises(InputError, match="--judge-price-input"):
            spend(server, tmp_path, **options)
        assert not server.requests
        spend(server, tmp_path, judge_price_input=4e5, judge_price_output=0, **options)
    assert (len(server.requests), len(judge.requests)) == (2, 2)


def test_a_model_that_judges_itself_needs_no_second_price(tmp_path):
    with MockServer(
        lambda asked: priced("correct" if "reference" in asked.text else "some feline")
    ) as server:
        spend(server, tmp_path, judge="openai/m", judge_base_url=server.url)
    assert len(server.requests) == 10


def test_bought_pictures_are_counted(tmp_path):
    painted = {"created": 0, "data": [{"b64_json": base64.b64encode(file_bytes(picture())).decode()}]}
    with MockServer(lambda asked: priced(asked.text[:40])) as server, MockServer(painted) as painter:
        options = {"strategies": "imagine", "generator": "openai/p", "generator_base_url": painter.url}
        with pytest.raises(InputError, match="--price-picture"):
            spend(server, tmp_path, **options)
        spend(server, tmp_path, price_picture=3, **options)
    assert (len(server.requests), len(painter.requests)) == (4, 2)


def test_pictures_that_are_on_order_count_already():
    async def generate(prompt: str) -> ToolResult:
        """Paint."""
        await asyncio.sleep(0)
        return ToolResult(usage=Usage(bought_pictures=1))

    async def together(tool):
        return await asyncio.gather(*(tool(None, {"prompt": "a"}) for _ in range(9)), return_exceptions=True)

    budget, prices = Budget(10), Prices(input=0, output=0, picture=4)
    [tool] = budget.tools({"generate": FunctionTool(generate, {"generator": "openai/p"})}, prices).values()
    assert [type(result) for result in asyncio.run(together(tool))] == [ToolResult] * 3 + [CapReached] * 6
    assert budget.spent == 12


def test_a_reply_that_is_no_answer_is_paid_for(tmp_path):
    with MockServer(
        lambda asked: priced("", "stop" if "Say OK" in asked.text else "content_filter")
    ) as server:
        spend(server, tmp_path)
    assert len(server.requests) == 10


def test_a_test_of_the_server_is_paid_for_and_charged_to_no_strategy():
    def script(asked):
        return completion(
            "A", usage={"prompt_tokens": 1023 + len(asked.text.split()), "completion_tokens": 0}
        )

    with MockServer(script) as server:
        budget = Budget(1e9)
        [reply] = call_at_once(budget.model(mindseye.load_model("openai/m", base_url=server.url), PRICES), 1)
    assert (len(server.requests), reply.usage.input_tokens) == (2, 1024)
    assert budget.spent > 2 * 1024
