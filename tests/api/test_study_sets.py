"""Studies of several data sets, and the flags of `study`."""

import json
import re

import pytest
from support.cli import mindseye as command
from support.server import MockServer, completion, failure

from mindseye.run.study_file import read_study

SIZES = {"big": 48, "small": 12}


def by_model(asked):
    """`cheap` is right on the big set alone. Each call costs 1 at a price of 1."""
    right = asked.body["model"] == "dear" or "big" in asked.text
    return completion("A" if right else "B", usage={"prompt_tokens": 999_999, "completion_tokens": 1})


@pytest.fixture
def server():
    with MockServer(by_model) as running:
        yield running


@pytest.fixture
def study(tmp_path, server):
    rows = [
        {"question": f"Is {kind} {number} so?", "choices": ["yes", "no"], "answer": "A", "category": kind}
        for kind, size in SIZES.items()
        for number in range(size)
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def run(*flags, keys="", data='{ name = "q.jsonl", parts = ["big", "small"] }', cheap=""):
        models = (
            f'[[model]]\nname = "openai/{name}"\nprice_input = {price}\nprice_output = {price}\n{more}'
            for name, price, more in (("cheap", 1, cheap), ("dear", 2, ""))
        )
        top = f'data = [{data}]\nstrategies = "direct"\nbase_url = "{server.url}"'
        (tmp_path / "s.toml").write_text("\n".join([top, keys, *models]))
        return command("study", tmp_path / "s.toml", "--json", *flags)

    return run


def test_a_small_set_counts_as_much_as_a_big_one(study):
    """Over all items `cheap` would be 20 points behind, and in the mean it is 50."""
    found = study("--min-lift", 25).json()
    assert [(one["model"], one["score"]) for one in found["setups"]] == [
        ("openai/cheap", pytest.approx(0.5)),
        ("openai/dear", pytest.approx(1)),
    ]
    assert found["recommended"]["model"] == "openai/dear" and "is shown (" in found["conclusion"]
    assert {name: cell["n"] for name, cell in found["scores"][0]["by_data"].items()} == {
        "q big": 48,
        "q small": 12,
    }

    lenient = study("--min-lift", 60).json()
    assert lenient["recommended"]["model"] == "openai/cheap"
    assert "On q small, direct on openai/dear is shown to do better" in lenient["conclusion"]

    assert study("--target", 20).json()["recommended"]["model"] == "openai/dear"
    unshown = study("--target", 90)
    assert (unshown.code, "on q small. More labelled items" in unshown.json()["conclusion"]) == (3, True)
    assert study("--limit", 5).json()["recommended"]["n"] == 10


def test_items_that_two_sets_share_do_not_count_twice_in_the_interval(study):
    twice = '{ name = "q.jsonl", label = "a" }, { name = "q.jsonl", label = "b", prompt = "own" }'
    [row] = study("-m", "openai/dear", "--limit", 12, data=twice).json()["scores"]
    assert row["mean"]["low"] == pytest.approx(row["by_data"]["a"]["low"])


def test_a_gain_through_errors_is_not_shown(study, server):
    def script(asked):
        return failure(400) if asked.body["model"] == "cheap" and re.search("[1357] so", asked.text) else "A"

    server.script = script
    done = study("--limit", 24)
    assert (done.code, done.json()["recommended"]["model"]) == (1, "openai/dear")
    assert "not yet shown" in done.json()["conclusion"]


def test_what_only_failed_is_not_recommended(study, server):
    server.script = failure(400)
    done = study("--limit", 1)
    assert (done.code, done.json()["recommended"]) == (1, None)


def test_one_cap_holds_over_all_runs_and_the_study_goes_on(study, server):
    """The four runs cost 3, 3, 6 and 6."""
    flags = ("--limit", 3, "--concurrency", 1)
    planned = study(*flags, "--dry-run", "--max-cost", 1e-9).json()
    assert (planned["total"]["calls"], server.requests) == (12, [])
    assert "would stop" in planned["assumptions"][-1]

    stopped = study(*flags, keys="max_cost = 8")
    assert (stopped.code, len(server.requests)) == (2, 7)
    assert "run 3 of 4" in stopped.err and "spent 8, which reaches --max-cost 8." in stopped.err
    assert study(*flags, "--dry-run").json()["total"]["calls"] == 5
    assert study(*flags, "--max-cost", 10).code == 0 and len(server.requests) == 12
    assert study(*flags, "--max-cost", 0).code == 0


def test_a_model_s_own_cap_holds_over_its_runs(study, server):
    stopped = study("--limit", 3, "--concurrency", 1, keys="max_cost = 100", cheap="max_cost = 4")
    assert (len(server.requests), "4 on openai/cheap" in stopped.err) == (4, True)


@pytest.mark.parametrize(
    ("data", "keys", "cause"),
    [
        ('{ name = "q.jsonl", parts = ["big", "smal"] }', "", "Did you mean 'small'"),
        ('"q.jsonl", "gone.jsonl"', "", "no file or folder"),
        ('"q.jsonl", { name = "q.jsonl", label = "b", columns = "answer=" }', "", "b has no gold answers"),
        ('"q.jsonl", "q.csv"', "", "2 data sets are called 'q'"),
        ('{ name = "q.jsonl", prats = ["big"] }', "", "Did you mean 'parts'"),
        ('{ name = "q.jsonl", parts = [] }', "", "`parts` takes texts"),
        ('"q.jsonl", { name = "q.jsonl", label = "b", limit = 2 }', "", "q and b are the same"),
        ('{ label = "a" }', "", "needs one name"),
        ("3", "", "needs one name"),
        ("", "", "is empty"),
        ('"q.jsonl"', "published = { columns = [], model = [] }", "published.source"),
        ('"q.jsonl"', 'published = { source = "S", columns = ["r"], model = [] }', "which are: q."),
        (
            '"q.jsonl"',
            'published = { source = "S", columns = ["q"], model = [{ name = "m", scores.cot = [1, 2] }] }',
            "2 scores for 1 columns",
        ),
    ],
)
def test_a_fault_in_any_set_is_named_before_any_call(study, server, data, keys, cause):
    done = study(data=data, keys=keys)
    assert (done.code, server.requests) == (2, []) and cause in done.err


def test_a_flag_s_server_gets_no_key_of_the_server_that_it_replaces(study, monkeypatch):
    monkeypatch.setenv("OWN_KEY", "the-secret")
    with MockServer("A") as other:
        done = study(
            "-m", "openai/cheap", "--base-url", other.url, "--limit", 1, cheap='api_key_env = "OWN_KEY"'
        )
    assert (done.code, len(other.requests)) == (0, 2) and "the-secret" not in str(other.requests)


def test_a_cascade_is_a_set_up_with_its_price_and_its_commands(study, server):
    def script(asked):
        unsure = asked.body["model"] == "cheap" and "small 0" in asked.text
        return completion("Hm." if unsure else "A", usage={"prompt_tokens": 999_999, "completion_tokens": 1})

    server.script = script
    flags = [
        "-m",
        "openai/cheap",
        "--limit",
        4,
        "--fallback",
        "openai/big",
        "--fallback-base-url",
        server.url,
    ]
    flags += ["--fallback-price-input", 5, "--fallback-price-output", 5]
    planned = study(*flags, "--dry-run").json()["total"]
    assert (planned["calls"], planned["fallback_calls"], server.requests) == (16, 8, [])
    found = study(*flags).json()
    first, cascade, second = found["setups"]
    assert [one["cost"] for one in found["setups"]] == pytest.approx([1, 1 + 5 / 8, 5])
    assert found["recommended"] == cascade
    assert cascade["name"] == "cascade(direct) on openai/cheap, then openai/big"
    served = [one["commands"]["serve"].replace(server.url, "U") for one in (first, cascade, second)]
    assert served == [
        "mindseye serve -m openai/cheap -s direct --base-url U",
        "mindseye serve -m openai/cheap -s direct --base-url U --fallback openai/big --fallback-base-url U",
        "mindseye serve -m openai/big -s direct --base-url U",
    ]


def test_files_of_a_data_set_start_from_the_study_s_folder(tmp_path):
    (tmp_path / "fields.txt").write_text("total:money")
    (tmp_path / "s.toml").write_text('data = [{ name = "a/q.csv", fields = "fields.txt", images = "scans" }]')
    [run] = read_study(tmp_path / "s.toml", {}).runs
    found = [run.data.source, run.options["fields"], run.options["images"]]
    assert found == [str(tmp_path / name) for name in ("a/q.csv", "fields.txt", "scans")]


def test_a_released_study_file_keeps_its_folders(tmp_path):
    """The names are those that the first release gave."""
    (tmp_path / "old.toml").write_text(
        'data = "q.jsonl"\nimage_size = [512]\nseed = [0, 1]\nbase_url = "http://localhost:8000/v1"\n'
        'model = ["openai/a", { name = "openai/b", temperature = 0.5, seed = 3, concurrency = 1 }]'
    )
    plan = read_study(tmp_path / "old.toml", {})
    assert plan.out == tmp_path / "runs/old"
    assert [str(run.folder) for run in plan.runs] == [
        "a-c7f076-512-seed0",
        "a-c7f076-512-seed1",
        "b-fc8f2b-512-seed3",
    ]
