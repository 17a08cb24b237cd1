import json
import re
import shlex
import subprocess

import pytest
from support.cli import mindseye as command
from support.questions import write_questions
from support.server import MockServer, completion

import mindseye


def by_model(asked):
    """`large` is always right. `small` is right on the first half, and on all with a large image."""
    number = int(re.search(r"item (\d+)", asked.text)[1])
    right = asked.body["model"] == "large" or number < 20 or asked.images[0].width > 32
    return "A" if right else "B"


@pytest.fixture
def server():
    with MockServer(by_model) as running:
        yield running


@pytest.fixture
def study(tmp_path, server):
    write_questions(tmp_path, 40)

    def run(keys, prices=(1, 10)):
        tables = [
            f'[[model]]\nname = "openai/{name}"\nbase_url = "{server.url}"\n'
            + (f"price_input = {price}\nprice_output = {price}\n" if price else "")
            for name, price in zip(("small", "large"), prices, strict=True)
        ]
        path = tmp_path / "study.toml"
        path.write_text("\n".join(['data = "questions.jsonl"', 'strategies = "direct"', keys, *tables]))
        return command("study", path, "--json")

    return run


def test_it_recommends_the_cheapest_that_is_shown_to_reach_the_target(study, server, tmp_path):
    done = study("target = 0.8\nimage_size = [32, 64]\nseed = [0, 1]")
    best = done.json()["recommended"]
    assert (done.code, best["model"], best["image_size"], len(best["runs"])) == (0, "openai/small", 64, 2)
    assert shlex.split(best["commands"]["predict"])[:2] == ["mindseye", "predict"]
    assert "--image-size 64" in (tmp_path / "runs/study/study.html").read_text()
    calls = len(server.requests)
    assert study("target = 80\nimage_size = [32, 64]\nseed = [0, 1]").json() == done.json()
    assert len(server.requests) == calls


def test_with_no_target_it_passes_over_what_is_shown_to_be_worse(study):
    assert study("image_size = 32").json()["recommended"]["model"] == "openai/large"


def test_a_target_that_the_items_cannot_show_exits_3(study):
    done = study("target = 0.95")
    assert (done.code, done.json()["recommended"]) == (3, None)
    assert "More labelled items" in done.json()["conclusion"]


def test_costs_in_different_units_are_not_ranked(study):
    found = study("", prices=(None, 10)).json()
    assert (found["recommended"], len(found["cheapest_by_unit"])) == (None, 2)
    assert "price_input" in found["notes"][-1] and "openai/small" in found["notes"][-1]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [("imagesize = 64", "Did you mean 'image_size'"), ("seed = [0, 'x']", "seed"), ("target = ", "line 3")],
)
def test_a_wrong_key_is_named_before_any_call(study, server, keys, cause):
    done = study(keys)
    assert (done.code, cause in done.err, server.requests) == (2, True, [])


def evaluate(tmp_path, server, model, out, *more):
    flags = ["-s", "direct", "--image-size", 32, "-m", f"openai/{model}", "--base-url", server.url]
    return command("eval", tmp_path / "questions.jsonl", *flags, "--out", tmp_path / out, *more)


def test_against_an_earlier_run_a_fall_exits_3(tmp_path, server):
    write_questions(tmp_path, 40)
    evaluate(tmp_path, server, "large", "before")
    guard = ("--against", tmp_path / "before")
    assert evaluate(tmp_path, server, "large", "same", *guard).code == 0
    fallen = evaluate(tmp_path, server, "small", "after", *guard)
    assert fallen.code == 3 and "direct is worse" in fallen.out
    server.script = "I cannot say."
    assert evaluate(tmp_path, server, "large", "mute", *guard).code == 3
    assert evaluate(tmp_path, server, "large", "before", *guard).code == 2


def test_the_user_s_words_reach_every_call_and_are_settings(tmp_path, server):
    write_questions(tmp_path, 2)
    server.script = "A"
    words = ("--system", "Be brief.", "--instruction", "Say one letter.", "--controls", "-s", "caption:blank")
    evaluate(tmp_path, server, "large", "run", *words)
    assert {json.dumps(one.body["messages"][0]) for one in server.requests} == {
        '{"role": "system", "content": "Be brief."}'
    }
    answers = [one.text for one in server.requests if "Do not answer yet" not in one.text]
    assert all(text.endswith("Say one letter.") and "Answer" not in text for text in answers)
    assert "system was" in evaluate(tmp_path, server, "large", "run").err


def test_confidence_is_the_answer_s_on_a_server_and_gives_a_threshold(tmp_path, server):
    def script(asked):
        sure = int(re.search(r"item (\d+)", asked.text)[1]) < 30
        pieces = [("Hm, well.\nAnswer: ", -9.0), ("A" if sure else "B", -0.01 if sure else -1.0)]
        tokens = [{"token": token, "logprob": score} for token, score in pieces]
        return completion("".join(token for token, _ in pieces), logprobs={"content": tokens})

    write_questions(tmp_path, 40)
    server.script = script
    summary = evaluate(
        tmp_path, server, "m", "run", "-s", "cot,adaptive(then=cot)", "--target", 90, "--json"
    ).json()
    for one in summary["strategies"].values():
        assert [(cut["threshold"], cut["answered"], cut["score"]) for cut in one["thresholds"]] == [
            (0.99, 0.75, 1)
        ]


@pytest.mark.parametrize(
    ("ending", "start"),
    [
        ("md", b"### "),
        ("tex", b"% "),
        ("csv", b"\xef\xbb\xbfrun,"),
        ("svg", b"<?xml"),
        ("pdf", b"%PDF"),
    ],
)
@pytest.mark.parametrize("runs", [["a"], ["a", "b"]])
def test_report_writes_what_the_ending_names(tmp_path, ending, start, runs):
    for name in runs:
        rows = [{"id": 1, "strategy": one, "response": "x", "answer": "x"} for one in ("direct", "$a_b|&$")]
        (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, rows)))
        mindseye.grade(tmp_path / "r.jsonl", tmp_path / name)
    out = tmp_path / f"table.{ending}"
    assert command("report", *(tmp_path / name for name in runs), "--out", out).code == 0
    escaped = {"md": rb"\$a\_b\|\&\$", "tex": rb"\$a\_b\textbar{}\&\$", "svg": b"$a_b|&amp;$"}.get(
        ending, b""
    )
    assert out.read_bytes().startswith(start) and escaped in out.read_bytes()


def test_export_gives_right_traces_as_chats(tmp_path, server):
    write_questions(tmp_path, 22)
    evaluate(tmp_path, server, "small", "run", "-s", "caption")
    chats = command("export", tmp_path / "run", "--format", "chat").rows()
    asked, answered = chats[-1]["messages"]
    assert (len(chats), answered) == (40, {"role": "assistant", "content": "A\n\nA"})
    assert asked["content"][0]["image_url"]["url"].startswith("data:image/png")


def test_with_no_target_a_large_gain_is_not_given_up_for_a_small_saving(tmp_path, study, server):
    def script(asked):
        number = int(re.search(r"item (\d+)", asked.text)[1])
        return "A" if (number < 22 if asked.body["model"] == "small" else number >= 10) else "B"

    server.script = script
    found = study("", prices=(9, 10)).json()
    assert found["recommended"]["model"] == "openai/large" and "may be chance" in found["conclusion"]
    assert study("min_lift = 25", prices=(9, 10)).json()["recommended"]["model"] == "openai/small"


def test_the_printed_command_runs_as_it_stands_and_the_page_holds_no_path(tmp_path, server):
    write_questions(tmp_path, 2)
    server.script, system = "A", "Don't guess.\n\tSay $HOME \\n \x1b[0m \u200c."
    (tmp_path / "s.toml").write_text(
        f'data = "questions.jsonl"\nstrategies = "direct"\nsystem = {json.dumps(system)}\nthinking = false\n'
        f'model = "openai/m"\nbase_url = "{server.url}"'
    )
    out = command("study", tmp_path / "s.toml").out
    predict = out[out.index("mindseye predict") : out.index("mindseye serve")]
    split = subprocess.run(["sh", "-c", f"printf '%s\\0' {predict}"], capture_output=True, check=True)
    filled = {"FILES": tmp_path / "questions.jsonl", "answers.csv": tmp_path / "answers.csv"}
    server.requests.clear()
    assert command(*(filled.get(word, word) for word in split.stdout.decode().split("\0")[1:-1])).code == 0
    assert [one.body["messages"][0]["content"] for one in server.requests] == [system] * 2
    assert all("item" in one.text for one in server.requests) and "\x1b" not in out
    assert not any(str(tmp_path) in page.read_text("utf-8") for page in tmp_path.rglob("*.html"))


def test_a_guarded_study_weighs_the_replies_that_it_has_just_asked_for(tmp_path, study, server):
    evaluate(tmp_path, server, "large", "before")
    assert study('image_size = 64\nagainst = "before"').code == 0
    server.script = "B"
    fallen = study('image_size = 64\nagainst = "before"')
    assert fallen.code == 3 and {one["score"] for one in fallen.json()["setups"]} == {0}


def test_the_key_goes_to_one_server_of_a_study(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-first")
    monkeypatch.setenv("THIRD_KEY", "the-third")
    write_questions(tmp_path, 2)
    with MockServer("A") as first, MockServer("A") as second, MockServer("A") as third:
        servers = {first: "", second: "", third: 'api_key_env = "THIRD_KEY"'}
        tables = (
            f'[[model]]\nname = "openai/m"\nbase_url = "{one.url}"\n{key}' for one, key in servers.items()
        )
        keys = ['data = "questions.jsonl"', 'strategies = "direct"', "seed = [0, 1]"]
        (tmp_path / "s.toml").write_text("\n".join([*keys, *tables]))
        found = mindseye.study(tmp_path / "s.toml")
        tables = (tmp_path / "s.toml").read_text().replace('"openai/m"', '"openai/first"', 1)
        (tmp_path / "s.toml").write_text(tables)
        mindseye.study(tmp_path / "s.toml", tmp_path / "without-first", model="openai/m", seed=0)
    sent = [set(re.findall(r"the-\w+", str([asked.headers for asked in one.requests]))) for one in servers]
    assert sent == [{"the-first"}, set(), {"the-third"}]
    assert sum("--api-key-env ''" in one.commands["serve"] for one in found.setups) == 1
