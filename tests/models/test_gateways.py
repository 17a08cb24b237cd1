"""What vLLM, OpenRouter, Gemini and reasoning models do, on the loopback server."""

import json

import pytest
from support.cli import mindseye as command
from support.questions import write_questions
from support.server import MockServer, Raw, completion, failure

import mindseye


def ask(server, **options):
    return mindseye.ask([], "What?", model="openai/m", base_url=server.url, **options)


def test_a_sample_undoes_the_checkpoint_s_top_k_unless_the_server_knows_none():
    with MockServer("red") as server:
        ask(server, temperature=0.7)
        assert (server.requests[0].body["top_k"], server.requests[0].body["repetition_penalty"]) == (-1, 1)
        server.script = lambda asked: failure(400, "Unknown: top_k") if "top_k" in asked.body else "red"
        assert ask(server, temperature=0.7).answer == "red"


def test_thinking_is_asked_for_in_both_dialects_but_never_by_direct():
    with MockServer("red") as server:
        for strategy in ("think", "direct"):
            ask(server, strategy=strategy, thinking="high")
        ask(server, strategy="think")
    sent = [
        (one.body.get("reasoning_effort"), one.body.get("chat_template_kwargs")) for one in server.requests
    ]
    assert sent == [("high", {"enable_thinking": True}), ("none", {"enable_thinking": False}), (None, None)]


def test_an_extra_body_is_sent_and_is_a_setting_with_no_key_in_it(tmp_path):
    body = json.dumps({"provider": {"order": ["x"]}, "api_key": "hunter2-hunter2"})
    with MockServer("A") as server:
        flags = [
            write_questions(tmp_path),
            "-m",
            "openai/m",
            "--base-url",
            server.url,
            "--out",
            tmp_path / "run",
        ]
        assert command("eval", *flags, "--extra-body", body).code == 0
        assert "extra_body was" in command("eval", *flags).err
        assert command("eval", *flags, "--extra-body", "{oops").code == 2
    assert server.requests[0].body["provider"] == {"order": ["x"]}
    assert not any(
        b"hunter2" in (tmp_path / "run" / name).read_bytes() for name in ("run.sqlite", "report.html")
    )


def test_cached_tokens_have_their_own_price(tmp_path):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}
    with MockServer(completion("A", usage=usage)) as server:
        options = {"model": "openai/m", "base_url": server.url, "strategies": "direct", "out": tmp_path}
        run = mindseye.evaluate(
            [{"question": "?"}], price_input=10, price_cached=1, price_output=1, **options
        )
    assert run.rows()[0]["money"] == pytest.approx(0.0028)


def routed(code, raw):
    error = {
        "code": code,
        "message": "Provider returned error",
        "metadata": {"raw": json.dumps({"error": raw})},
    }
    return Raw({"error": error}, 200, {"retry-after-ms": "1"})


def test_a_provider_s_error_inside_a_200_is_read_retried_and_worked_round():
    replies = iter([routed(429, {"message": "Slow down"}), routed(400, {"message": "No logprobs"}), "red"])
    with MockServer(lambda _: next(replies)) as server:
        assert ask(server).answer == "red"
        server.script = routed(400, {"message": "The image is too wide"})
        assert "too wide" in ask(server).trace.error


def test_a_filter_with_a_reason_is_an_error():
    with MockServer(completion("", "content_filter: RECITATION")) as server:
        result = ask(server)
    assert result.status == "error" and "RECITATION" in result.trace.error


def test_the_health_check_does_not_stop_a_reasoning_model(tmp_path):
    def script(asked):
        if "Say OK" in asked.text:
            return failure(400, "Could not finish the message because max_tokens was reached.")
        return "A" if "item 29" in asked.text else failure(400, "This item is refused.")

    with MockServer(script) as server:
        options = {
            "model": "openai/m",
            "base_url": server.url,
            "strategies": "direct",
            "out": tmp_path / "run",
        }
        direct = mindseye.evaluate(write_questions(tmp_path, 30), **options).summary.strategies["direct"]
    assert (direct.errors, direct.correct) == (29, 1)
