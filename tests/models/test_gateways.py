"""What vLLM, OpenRouter, Gemini and reasoning models do, on the loopback server."""

import asyncio
import json

import anyio
import pytest
from support.cli import mindseye as command
from support.questions import write_questions
from support.server import MockServer, Raw, completion, failure

import mindseye
from mindseye.errors import RunStopped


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
        for strategy in ("think", "search", "direct"):
            ask(server, strategy=strategy, thinking="high")
        ask(server, strategy="think")
    sent = [
        (one.body.get("reasoning_effort"), one.body.get("chat_template_kwargs")) for one in server.requests
    ]
    assert sent == [
        *[("high", {"enable_thinking": True})] * 2,
        ("none", {"enable_thinking": False}),
        (None, None),
    ]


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


def generate(model, **fields):
    request = mindseye.Request(messages=(mindseye.Message(parts=("What?",)),), max_tokens=9, **fields)
    return asyncio.run(model.generate(request))


def model_on(server):
    return mindseye.load_model("openai/m", base_url=server.url)


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        (["none"], ["none", "minimal", "minimal", "high"]),
        (["none", "minimal"], ["none", "minimal", "low", "low", "high"]),
        (["none", "minimal", "low"], ["none", "minimal", "low", None, None, "high"]),
    ],
)
def test_a_model_that_cannot_stop_thinking_thinks_least_and_keeps_its_other_efforts(refused, sent, caplog):
    def gemini(asked):
        if asked.body.get("reasoning_effort") not in refused:
            return "red"
        return Raw(
            [{"error": {"message": "Budget 0 is invalid. This model only works in thinking mode."}}], 400
        )

    with MockServer(gemini) as server:
        model = model_on(server)
        for thinking in ("off", "off", "high"):
            assert generate(model, thinking=thinking).text == "red"
    assert [one.body.get("reasoning_effort") for one in server.requests] == sent
    assert len(caplog.messages) == 1


def test_an_error_in_a_list_is_read():
    with MockServer(Raw([{"error": {"message": "Bad image"}}], 400)) as server:
        assert ask(server, strategy="direct").trace.error.endswith("HTTP 400: Bad image.")


def test_geminis_bad_key_stops_the_run_and_its_wait_is_kept(monkeypatch):
    waits, sleep = [], anyio.sleep
    monkeypatch.setattr(anyio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "23.5s"}
    replies = iter([Raw([{"error": {"message": "Quota", "details": [{}, wait]}}], 429), "red"])
    with MockServer(lambda _: next(replies)) as server:
        assert (generate(model_on(server)).text, waits) == ("red", [23.5])
        server.script = Raw([{"error": {"message": "API key not valid. Please pass a valid API key."}}], 400)
        with pytest.raises(RunStopped, match="OPENAI_API_KEY"):
            generate(model_on(server))
        server.script = completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL")
        assert "MALFORMED" in ask(server, strategy="direct").trace.error


def test_tools_go_with_no_reasoning_where_they_must():
    def gpt(asked):
        refused = "tools" in asked.body and asked.body.get("reasoning_effort") != "none"
        return failure(400, "Function tools with reasoning_effort are not supported.") if refused else "red"

    with MockServer(gpt) as server:
        model, tools = model_on(server), ({"type": "function", "function": {"name": "zoom"}},)
        for offered in (tools, tools, ()):
            generate(model, tools=offered)
    assert [one.body.get("reasoning_effort") for one in server.requests] == [None, "none", "none", None]


@pytest.mark.parametrize(
    ("call", "word"),
    [
        ('<|tool_call>call:count{word:<|"|>a "b", c: d<|"|>,times:2}<tool_call|>', 'a "b", c: d'),
        ('<|channel>thought\nHm<channel|><|tool_call>call:count{times:2,word:<|"|>a<|"|>}<tool_call|>', "a"),
        ('call:count{times:2,word:"a"}', "a"),
    ],
)
def test_a_server_with_no_tool_calling_is_offered_tools_in_words_and_gemmas_call_is_read(call, word):
    seen = []

    def count(word: str, times: int) -> str:
        """Count a word."""
        seen.append((word, times))
        return "seven"

    def vllm(asked):
        if "tools" in asked.body:
            return failure(400, '"auto" tool choice requires --enable-auto-tool-choice to be set')
        return "Answer: 7" if "seven" in asked.text else call

    with MockServer(vllm) as server:
        assert ask(server, strategy="call-tools(menu=count)", tools=[count]).answer == "7"
    assert seen == [(word, 2)]


def test_only_the_schema_that_cannot_be_strict_goes_without():
    def openai(asked):
        sent = asked.body["response_format"]["json_schema"]
        refused = sent.get("strict") and "additionalProperties" not in sent["schema"]
        return failure(400, "Invalid schema for response_format 'reply'.") if refused else "{}"

    loose, closed = {"type": "object"}, {"type": "object", "additionalProperties": False}
    with MockServer(openai) as server:
        model = model_on(server)
        for schema in (loose, loose, closed):
            generate(model, json_schema=schema)
    strict = [one.body["response_format"]["json_schema"].get("strict") for one in server.requests]
    assert strict == [True, None, None, True]


def test_a_server_that_needs_strict_keeps_the_schemas_that_can_have_it():
    def claude(asked):
        sent = asked.body.get("response_format", {}).get("json_schema")
        if sent and not sent.get("strict"):
            return failure(400, "response_format.json_schema.strict: Field required")
        return failure(400, "Unsupported schema.") if sent and "maxItems" in sent["schema"] else "{}"

    with MockServer(claude) as server:
        model = model_on(server)
        for schema in ({"type": "array", "maxItems": 3}, {"type": "array"}):
            generate(model, json_schema=schema)
    assert ["response_format" in one.body for one in server.requests] == [True, True, False, True]


def test_confidence_follows_the_bytes_of_split_characters():
    pieces = [(b"\xe2\x82", -4), (b"\xac", -3), (b" 5.\n", -2), (b"Answer:", -1), (b" 5", -0.001)]
    tokens = [{"token": repr(one)[2:-1], "bytes": list(one), "logprob": score} for one, score in pieces]
    with MockServer(completion("€ 5.\nAnswer: 5", logprobs={"content": tokens})) as server:
        assert generate(model_on(server), want_confidence=True).confidence == pytest.approx(0.999, abs=1e-4)


def test_a_server_that_ignores_logprobs_is_named_once(caplog):
    with MockServer("red") as server:
        model = model_on(server)
        assert [generate(model, want_confidence=True).confidence for _ in range(2)] == [None, None]
    assert caplog.text.count("no confidence") == 1


def test_a_thought_signature_goes_back_with_its_call():
    def now() -> str:
        """Tell the time."""
        return "noon"

    signed = {"google": {"thought_signature": "abc"}}
    call = {"id": "1", "function": {"name": "now", "arguments": "{}"}, "extra_content": signed}
    with MockServer(
        lambda asked: "noon" if "noon" in asked.text else completion(None, tool_calls=[call])
    ) as server:
        ask(server, strategy="call-tools(menu=now)", tools=[now])
    assert server.requests[1].body["messages"][1]["tool_calls"][0]["extra_content"] == signed
