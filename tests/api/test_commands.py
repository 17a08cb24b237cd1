"""`ask` and `eval` as typed, against a loopback server."""

import sys

import pytest
from support.cli import mindseye
from support.questions import write_questions
from support.server import MockServer, failure

from mindseye.registry.strategies import STRATEGIES


@pytest.fixture
def server():
    with MockServer() as running:
        yield running


@pytest.fixture
def remote(server):
    return ("-m", "openai/mock", "--base-url", server.url)


@pytest.fixture
def data(tmp_path):
    return write_questions(tmp_path)


def test_ask_prints_json_with_the_promised_keys(remote, data):
    done = mindseye(
        "ask",
        data.parent / "0.png",
        "-q",
        "Red?",
        "-c",
        "yes",
        "-c",
        "no",
        "-s",
        "caption",
        "--json",
        *remote,
    )
    result = done.json()
    assert (done.code, result["answer"], result["status"], result["method"]) == (0, "A", "ok", "text")
    assert (result["thoughts"][0]["kind"], result["cost"]["calls"]) == ("caption", 2)


def test_ask_keeps_escape_codes_out_of_the_terminal(remote, server):
    server.script = "\x1b[2J [bold]Answer: B"
    done = mindseye("ask", "-q", "Red?", "-c", "yes", "-c", "no", *remote)
    assert "\x1b" not in done.out and "[bold]" in done.out and "answer: B. no" in done.out


def test_ask_exits_1_on_an_error(remote, server):
    server.script = failure(400, "No good.")
    done = mindseye("ask", "-q", "Red?", "--json", *remote)
    assert (done.code, done.json()["answer"], done.json()["status"]) == (1, None, "error")
    assert "No good." in done.err


def test_eval_prints_the_table_and_keeps_progress_apart(remote, data, tmp_path):
    done = mindseye("eval", data, "-s", "direct", "-s", "cot", "--out", tmp_path / "run", *remote)
    assert done.code == 0 and "100.0%" in done.out and "no evidence" in done.out.lower()
    assert "8/8" in done.err and "8/8" not in done.out
    assert len(mindseye("export", tmp_path / "run").rows()) == 8


def test_a_model_that_refuses_gets_nothing_right(remote, server, data, tmp_path):
    server.script = "I cannot help with that."
    score = mindseye("eval", data, "--out", tmp_path / "run", "--json", *remote).json()["strategies"][
        "direct"
    ]
    assert (score["n"], score["correct"], score["unparsed"]) == (4, 0, 4)


def test_credentials_in_the_command_are_not_stored(server, data, tmp_path):
    url = server.url.replace("//", "//me:hunter2-hunter2@") + "?key=sesame-sesame"
    assert (
        mindseye("eval", data, "-m", "openai/mock", f"--base-url={url}", "--out", tmp_path / "run").code == 0
    )
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file())
    assert server.url.encode() in stored and b"hunter2" not in stored and b"sesame" not in stored


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-s", "capton"], "Did you mean 'caption'"),
        (["-m", "gpt"], "Unknown model 'gpt'"),
        (["--image-size", "-5"], "--image-size"),
        (["--answer-by", "guess"], "--answer-by"),
        (["--max-cost", "1"], "--price-input"),
        (["-s", "imagine"], "--generator"),
    ],
)
def test_bad_usage_exits_2_before_any_call_or_folder(remote, server, data, tmp_path, arguments, message):
    done = mindseye("eval", data, "--out", tmp_path / "run", *remote, *arguments)
    assert (done.code, server.requests, (tmp_path / "run").exists()) == (2, [], False)
    assert message in done.err


def test_a_corrupt_image_on_the_last_line_exits_2_before_any_call(remote, server, data, tmp_path):
    (tmp_path / "3.png").write_bytes(b"\x89PNG broken")
    done = mindseye("eval", data, "--out", tmp_path / "run", *remote)
    assert (done.code, server.requests) == (2, [])
    assert "line 4" in done.err and "3.png" in done.err


def test_a_missing_extra_is_named(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("mindseye.models.local")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    done = mindseye("ask", "-q", "Red?")
    assert done.code == 2 and "[local]" in done.err


def test_the_help_agrees_with_the_registry():
    for command in ("ask", "eval"):
        listed = mindseye(command, "--help").out.partition("Strategies:")[2]
        assert "".join(listed.split()).split(",") == list(STRATEGIES)
