"""What is learnt from a server about what it can do, and what a run makes of that."""

import json

import numpy as np
import PIL.Image
import pytest
from support.server import MockServer, completion, failure
from support.thinking import scene

import mindseye
from mindseye.core.dataurl import data_in, to_data_url
from mindseye.testing import picture

TOOLS = "call-tools(menu=[zoom])"
SURE = {"content": [{"token": "A", "logprob": -0.01}]}


def run(server, out, count, strategies, **options):
    items = [{"question": f"Item {number}?", "choices": ["a", "b"], "answer": "A"} for number in range(count)]
    items = [item | {"images": [picture().pixels()]} for item in items]
    options |= {"model": "openai/m", "base_url": server.url, "strategies": strategies, "progress": False}
    return mindseye.evaluate(items, out=out, **options).rows()


def test_items_that_start_together_learn_of_a_refusal_from_the_first(tmp_path, caplog):
    refusal = failure(400, "Unsupported parameter: 'logprobs'.")
    with MockServer(lambda asked: refusal if "logprobs" in asked.body else "A") as server:
        assert [row["correct"] for row in run(server, tmp_path, 8, "direct")] == [True] * 8
    assert len(server.requests) == 9
    [said] = [message for message in caplog.messages if "logprobs" in message]
    assert "steer by the checks" in said and "vLLM" in said


def test_log_probabilities_are_learnt_for_each_effort_and_the_way_back_is_named(caplog):
    def gpt(asked):
        if asked.body.get("reasoning_effort") == "none":
            return completion("A", logprobs=SURE if "logprobs" in asked.body else None)
        return failure(400, "logprobs are not supported with reasoning.") if "logprobs" in asked.body else "A"

    with MockServer(gpt) as server:
        model = mindseye.load_model("openai/m", base_url=server.url)
        answers = [
            mindseye.ask([], "Which?", model=model, strategy=strategy, thinking="high").trace.answer
            for strategy in ("think", "direct", "think")
        ]
    assert [answer.confidence is not None for answer in answers] == [False, True, False]
    assert (len(server.requests), caplog.text.count("--thinking off")) == (4, 1)


def showing_no_tools(asked):
    """Its chat template leaves them out, and adds 9 tokens of its own."""
    read = 9 + len(asked.text.split()) + 64 * len(asked.image_urls)
    return completion("A", usage={"prompt_tokens": read, "completion_tokens": 1})


@pytest.mark.parametrize(
    ("refusal", "tries"),
    [
        (failure(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'), 1),
        (failure(400, "registry.ollama.ai/library/m does not support tools"), 1),
        (failure(400, "Function calling is not enabled for models/m"), 1),
        (failure(404, "No endpoints found that support tool use."), 1),
        (failure(500, "tools param requires --jinja flag"), 1),
        (None, 2),
    ],
    ids=["vLLM", "Ollama", "Gemini", "OpenRouter", "llama.cpp", "ignored"],
)
def test_tools_that_a_server_will_not_take_are_offered_in_words_after_one_try(
    refusal, tries, tmp_path, caplog
):
    with MockServer(
        lambda asked: refusal if refusal and "tools" in asked.body else showing_no_tools(asked)
    ) as server:
        assert [row["correct"] for row in run(server, tmp_path, 4, TOOLS)] == [True] * 4
    assert ["tools" in asked.body for asked in server.requests] == [True] * tries + [False] * 4
    assert '"name": "zoom"' in server.requests[-1].text
    assert caplog.text.count("offered in words") == 1


def test_a_model_that_sees_its_tools_and_calls_none_keeps_them(tmp_path):
    def counting_tools(asked):
        read = 9 + len(json.dumps(asked.body["tools"])) // 4 + 64 * len(asked.image_urls)
        return completion("A", usage={"prompt_tokens": read, "completion_tokens": 1})

    with MockServer(counting_tools) as server:
        run(server, tmp_path, 3, TOOLS)
    assert ["tools" in asked.body for asked in server.requests] == [True] * 4


def test_a_prompt_that_is_too_long_is_not_blamed_on_tools(tmp_path):
    with MockServer(failure(400, "Over the context length: 9 in the messages, 7 in the tools.")) as server:
        result = mindseye.ask(picture(), "What?", model="openai/m", base_url=server.url, strategy=TOOLS)
    assert "longer context" in result.trace.error and len(server.requests) == 1


@pytest.mark.parametrize("gains", [True, False])
def test_a_run_goes_on_when_its_server_has_gained_or_lost_what_it_can_do(gains, tmp_path):
    def able(asked):
        return completion("A", logprobs=SURE)

    def unable(asked):
        return failure(400, "m does not support tools") if "tools" in asked.body else "A"

    strategies = f"{TOOLS},adaptive(then=cot)"
    with MockServer(unable if gains else able) as server:
        before = run(server, tmp_path, 2, strategies)
        server.script = able if gains else unable
        server.requests.clear()
        after = run(server, tmp_path, 3, strategies)
    assert [row for row in after if row["id"] in {row["id"] for row in before}] == before
    assert all("Item 2" in asked.text for asked in server.requests)
    assert [row["confidence"] is not None for row in after if row not in before] == [gains] * 2


def test_a_large_picture_goes_at_2000_pixels_unless_the_run_says_otherwise():
    page = scene(size=(2480, 3509))
    with MockServer() as server:
        options = {"model": "openai/m", "base_url": server.url, "strategy": "direct"}
        result = mindseye.ask([page, picture()], "What?", enlarge=True, **options)
        mindseye.ask(page, "What?", image_size=2100, **options)
        mindseye.ask(page, "What?", **options | {"strategy": TOOLS, "box_format": "pixels"})
    sizes = [[image.size for image in asked.images] for asked in server.requests]
    assert sizes[:2] == [[(1414, 2000), (64, 48)], [(1484, 2100)]]
    assert result.trace.calls[0].request.image_size == 2000
    assert "1414" in server.requests[2].text


def test_a_grainy_grey_scan_is_sent_small_and_a_drawing_without_loss():
    grain = np.random.default_rng(0).normal(225, 4, (1400, 1000)).astype(np.uint8)
    scan, drawing = to_data_url(mindseye.Image.open(PIL.Image.fromarray(grain))), scene(size=(1000, 1400))
    assert scan.startswith("data:image/jpeg") and len(data_in(scan)) < 1_000_000
    assert to_data_url(drawing).startswith("data:image/png")
