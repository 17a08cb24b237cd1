"""A server that cuts a long prompt without saying so, and servers that only look as if they did."""

import asyncio

import pytest
from support.server import MockServer, completion, failure

import mindseye
from mindseye.core.model import Message, Request
from mindseye.errors import ModelError
from mindseye.testing import picture

LONG = "The ship left the harbour at dawn. " * 500


def counted(read, **details):
    usage = {"prompt_tokens": read, "completion_tokens": 1, "prompt_tokens_details": details}
    return completion("A", usage=usage)


def tokens_in(asked, image=1000):
    return 9 + len(asked.text) // 4 + image * len(asked.image_urls)


def cutting(context, to):
    return lambda asked: counted(to if tokens_in(asked) > context else tokens_in(asked))


def outcomes(script, *prompts):
    """What each prompt gives, a prompt being its parts or its messages, and how many requests that took."""

    async def one(model, prompt):
        messages = prompt if isinstance(prompt[0], Message) else [Message(parts=prompt)]
        try:
            return (await model.generate(Request(messages=messages))).text
        except ModelError as error:
            return "cut" if "cut the prompt" in str(error) else str(error)

    async def in_turn(model):
        return [await one(model, prompt) for prompt in prompts]

    with MockServer(script) as server:
        return asyncio.run(in_turn(mindseye.load_model("openai/m", base_url=server.url))), len(
            server.requests
        )


@pytest.mark.parametrize(("context", "to"), [(2048, 2048), (4096, 4095), (4096, 2050), (4000, 2002)])
@pytest.mark.parametrize("prompt", [[LONG], [picture()] * 5], ids=["text", "pages"])
def test_a_cut_prompt_is_an_error_and_a_short_one_is_not(context, to, prompt):
    results, requests = outcomes(cutting(context, to), ["Which?"], prompt, [*prompt, "Again?"], ["Which?"])
    assert results == ["A", "cut", "cut", "A"]
    assert requests <= 6


def test_a_text_is_seen_to_be_cut_at_any_length():
    assert outcomes(cutting(700, 700), [LONG])[0] == ["cut"]


def test_a_conversation_that_loses_its_first_message_is_an_error():
    def ollama(asked):
        return counted(3300 if len(asked.body["messages"]) == 1 else 1234)

    first = [Message(parts=(picture(), "Which?"))]
    later = [*first, Message(role="assistant", parts=("Zoom.",)), Message(parts=(picture("blue"),))]
    results, _ = outcomes(lambda asked: ollama(asked) if asked.image_urls else counted(20), first, later)
    assert results == ["A", "cut"]


@pytest.mark.parametrize(
    ("script", "prompt"),
    [
        (lambda asked: counted(40, cached_tokens=tokens_in(asked) - 40), [LONG]),
        (lambda asked: completion("A"), [LONG]),
        (lambda asked: counted(1), [LONG]),
        (lambda asked: counted(tokens_in(asked, image=3)), [picture()] * 20),
        (lambda asked: counted(len(asked.text) // 2), ["船は夜明けに港を出た。" * 301]),
        (lambda asked: counted(len(asked.text) // 5), ["เรือออกจากท่าเมื่อรุ่งสาง " * 300]),
        (lambda asked: counted(len(asked.text) // 16), ["." * 20_000 + " " * 20_000]),
    ],
    ids=["cached", "no usage", "a placeholder", "cheap images", "Japanese", "Thai", "dots and spaces"],
)
def test_an_honest_count_raises_no_alarm_and_costs_no_test(script, prompt):
    assert outcomes(script, prompt) == (["A"], 1)


@pytest.mark.parametrize(
    ("script", "prompt", "tests"),
    [
        (lambda asked: counted(40 if asked.text.startswith("The") else tokens_in(asked)), [LONG], 2),
        (lambda asked: counted(len(asked.text) // 9), [LONG], 1),
        (lambda asked: counted(4095 + len(asked.text.split())), [picture(), "Which?"], 1),
        (lambda asked: counted(4096), [picture(), "Which?"], 2),
    ],
    ids=["a cache that is not declared", "long tokens", "a round count by chance", "a made-up count"],
)
def test_an_odd_count_is_tested_once_and_cleared(script, prompt, tests):
    assert outcomes(script, prompt, prompt, prompt) == (["A"] * 3, 3 + tests)


def test_a_test_that_is_refused_changes_nothing():
    def claude(asked):
        is_low = asked.body.get("max_tokens") == 16 and "reasoning_effort" in asked.body
        return failure(400, "It must be greater than thinking.budget_tokens.") if is_low else counted(2048)

    with MockServer(claude) as server:
        options = {"model": mindseye.load_model("openai/m", base_url=server.url), "thinking": "high"}
        answers = [mindseye.ask([], "Which?", strategy="think", **options).answer for _ in range(2)]
    assert answers == ["A", "A"]
    assert {asked.body["reasoning_effort"] for asked in server.requests} == {"high"}


def test_the_same_command_retries_a_cut_item_once_the_context_is_longer(tmp_path):
    items = [{"question": text, "answer": "A"} for text in ("Which?", LONG)]
    with MockServer(cutting(4096, 2050)) as server:
        options = {"model": "openai/m", "base_url": server.url, "strategies": "direct", "out": tmp_path}
        short, long = mindseye.evaluate(items, **options).rows()
        assert (short["status"], long["status"]) == ("ok", "error")
        assert "2,050 tokens" in long["error"] and "OLLAMA_CONTEXT_LENGTH" in long["error"]
        server.script = cutting(32768, 16386)
        assert [row["correct"] for row in mindseye.evaluate(items, **options).rows()] == [True, True]
