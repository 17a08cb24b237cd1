"""A fallback on a server: its key, its failures, and the commands that use it."""

import json
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.cascades import QUESTION, small, write_numbers
from support.cli import mindseye as command
from support.server import HANG, MockServer, failure
from support.serving import serving, turn
from support.sheets import column

import mindseye
from mindseye import InputError, RunStopped
from mindseye.integrations.server import service
from mindseye.models.remote import connection
from mindseye.registry.keys import share_key
from mindseye.testing import ScriptedModel, picture

KEYS = {"OPENAI_API_KEY": "ambient-key-123456", "ONE": "first-key-1234567", "TWO": "second-key-123456"}
OPENAI = "https://api.openai.com/v1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)


def keys_seen(server):
    headers = json.dumps([asked.headers for asked in server.requests])
    return [name for name, key in KEYS.items() if key in headers]


@pytest.mark.parametrize(
    ("flags", "first", "second"),
    [
        ([], ["OPENAI_API_KEY"], []),
        (["--api-key-env", "ONE"], ["ONE"], []),
        (["--fallback-api-key-env", "TWO"], ["OPENAI_API_KEY"], ["TWO"]),
        (["--fallback-api-key-env", "OPENAI_API_KEY"], [], ["OPENAI_API_KEY"]),
    ],
)
def test_each_key_goes_only_to_its_own_server_and_is_never_saved(flags, first, second):
    with MockServer("") as one, MockServer("0") as two:
        models = ["-m", "openai/small", "--base-url", one.url, "--fallback", "openai/big"]
        models += ["--fallback-base-url", two.url.replace("//", "//me:hidden-word@" * (not flags) or "//")]
        models += ['--fallback-extra-body={"api_key": "hidden-word"}']
        done = command("eval", write_numbers(1), "-s", "direct", *models, *flags, "--out", "run")
    assert (done.code, keys_seen(one), keys_seen(two), len(two.requests)) == (0, first, second, 1)
    saved = b"".join(path.read_bytes() for path in Path("run").rglob("*") if path.is_file())
    assert not [key for key in (*KEYS.values(), "hidden-word") if key.encode() in saved or key in done.err]


def test_beside_a_local_model_the_fallback_on_another_server_gets_no_key_unasked():
    with MockServer("cat") as server:
        options = {"fallback": "openai/big", "fallback_base_url": server.url, "strategy": "direct"}
        assert mindseye.ask(picture(), "What?", model=ScriptedModel(""), **options).answer == "cat"
    assert keys_seen(server) == []


@pytest.mark.parametrize(
    ("given", "default", "keys"),
    [
        ({"model": "hf/a"}, None, (None, None)),
        ({}, None, (None, None)),
        ({"base_url": "http://a/v1", "fallback_base_url": OPENAI}, None, ("", None)),
        ({"base_url": "http://a/v1", "fallback_base_url": "http://a/v1/"}, None, (None, None)),
        ({"api_key_env": "ONE"}, None, ("ONE", "ONE")),
        ({"fallback_base_url": OPENAI}, "http://a/v1", (None, "")),
    ],
)
def test_which_server_gets_which_variable(given, default, keys, monkeypatch):
    if default:
        monkeypatch.setenv("OPENAI_BASE_URL", default)
    [shared] = share_key({"model": "openai/small", "fallback": "openai/big", **given})
    assert (shared.get("api_key_env"), shared.get("fallback_api_key_env")) == keys
    assert share_key(shared) == [shared]


def test_a_fallback_that_could_be_on_either_server_is_refused():
    with pytest.raises(InputError, match="Say where the fallback is"):
        share_key({"model": "openai/small", "base_url": "http://a/v1", "fallback": "openai/big"})


@pytest.mark.parametrize(
    "fault", [None, failure(401), failure(503), HANG], ids=["refused", "401", "503", "hang"]
)
def test_a_server_that_is_down_costs_few_calls_and_does_not_stop_the_run(fault, monkeypatch):
    monkeypatch.setattr(connection, "RETRIES", 0)
    write_numbers(14)
    with ExitStack() as held:
        server, closed = held.enter_context(MockServer(fault)), held.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        url = server.url if fault else f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        options = {"fallback": "openai/big", "fallback_base_url": url, "fallback_concurrency": 1}
        options |= {"fallback_timeout": 0.2 if fault is HANG else 30, "review_below": 1, "progress": False}
        mindseye.predict("pictures", QUESTION, model=small(), strategy="direct", **options)
    assert len(server.requests) < 11
    assert (set(column("review")), set(column("status")), column("answer")[13]) == ({"True"}, {"ok"}, "13")


def test_ask_says_who_answered_and_what_it_cost():
    write_numbers(1)
    with MockServer("") as one, MockServer("a cat") as two:
        flags = [
            "pictures/000.png",
            "-q",
            "What?",
            "-s",
            "direct",
            "-m",
            "openai/small",
            "--base-url",
            one.url,
        ]
        flags += ["--fallback", "openai/big", "--fallback-base-url", two.url]
        flags += ["--fallback-price-input", 0, "--fallback-price-output", 1e6]
        text, described = command("ask", *flags).out, command("ask", *flags, "--json").json()
    assert "answered by: openai/big" in text
    assert (described["answered_by"], described["fallback_cost"]["money"]) == ("openai/big", 2)


@pytest.mark.parametrize(("pause", "later"), [(3600, "small"), (0, "big")])
def test_the_endpoint_says_who_answered_and_tries_a_fallback_again_after_a_pause(pause, later, monkeypatch):
    def script(_):
        if len(big.requests) == 1:
            raise RunStopped("It is down.")
        return "cat"

    monkeypatch.setattr(service, "FALLBACK_PAUSE", pause)
    big = ScriptedModel(script, name="big")
    with serving(ScriptedModel("dog", name="small"), "direct", fallback=big, review_below=0.5) as client:
        down, then, plain = (
            client.chat.completions.create(model=name, messages=[turn(picture(), "What?")])
            for name in ("direct", "direct", "plain")
        )
    assert (down.answer, down.answered_by, down.fallback_error) == ("dog", "small", "It is down.")
    assert down.cells["answer"]["review"]
    assert (then.answered_by, then.cells["answer"]["answered_by"]) == (later, later)
    assert plain.choices[0].message.content == "dog"
