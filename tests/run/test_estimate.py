import json

import pytest
from support.cli import mindseye
from support.server import MockServer, completion

PRICES = ("--price-input", 2, "--price-output", 10)


@pytest.fixture
def server():
    usage = {"prompt_tokens": 1000, "completion_tokens": 50}
    with MockServer(completion("Answer: A", usage=usage)) as running:
        yield running


@pytest.fixture
def evaluate(server, tmp_path):
    def run(*flags, data="demo"):
        done = mindseye(
            "eval", data, "-m", "openai/m", "--base-url", server.url, "--out", tmp_path / "run", *flags
        )
        assert done.code == 0, done.err
        return done

    return run


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_dry_run_calls_and_writes_nothing_and_counts_the_calls_of_the_real_run(evaluate, server, tmp_path):
    flags = ("-s", "direct,cot,caption,scene-graph", "--limit", 4, *PRICES)
    planned = evaluate(*flags, "--dry-run", "--json").json()
    assert not server.requests
    assert not (tmp_path / "run").exists()
    assert [row["calls"] for row in planned["strategies"].values()] == [4, 4, 8, 8]
    total = planned["total"]
    assert total["money"] == pytest.approx((2 * total["input_tokens"] + 10 * total["output_tokens"]) / 1e6)
    assert total["money"] < total["money_at_limit"]
    evaluate(*flags)
    assert len(server.requests) == total["calls"]


def test_a_cap_does_not_change_the_estimate(evaluate):
    flags = ("-s", "direct", "--limit", 2, *PRICES, "--dry-run", "--json")
    assert evaluate(*flags, "--max-cost", 1).json()["total"] == evaluate(*flags).json()["total"]


def test_only_what_is_lacking_is_estimated_and_finished_items_correct_the_guess(evaluate, tmp_path):
    evaluate("-s", "direct", "--limit", 3)
    before = files(tmp_path / "run")
    planned = evaluate("-s", "direct,cot", "--limit", 8, "--dry-run", "--json").json()
    direct, cot = planned["strategies"].values()
    assert (direct["results"], direct["calls"], direct["output_tokens"], cot["calls"]) == (5, 5, 250, 8)
    assert direct["input_tokens"] == pytest.approx(5000, rel=0.25)
    assert direct["money"] is None
    assert "finished: direct." in " ".join(planned["assumptions"])
    assert "Guessed: cot." in " ".join(planned["assumptions"])
    assert files(tmp_path / "run") == before


def test_a_finished_run_with_controls_costs_nothing_more(evaluate, server):
    flags = ("-s", "direct,caption", "--limit", 2, "--controls")
    assert evaluate(*flags, "--dry-run", "--json").json()["strategies"]["controls"]["calls"] >= 4
    evaluate(*flags)
    assert evaluate(*flags, "--dry-run", "--json").json()["total"]["calls"] == 0


def test_pictures_are_priced_and_not_bought(evaluate, server):
    flags = ("-s", "imagine", "--generator", "openai/g", "--generator-base-url", server.url, "--limit", 3)
    assert "--price-picture" in evaluate(*flags, *PRICES, "--dry-run").out
    total = evaluate(*flags, *PRICES, "--price-picture", 100, "--dry-run", "--json").json()["total"]
    assert (total["bought_pictures"], int(total["money"]), server.requests) == (3, 300, [])


def test_a_large_set_is_scaled_up_from_a_sample(evaluate, tmp_path):
    data = tmp_path / "items.jsonl"
    data.write_text("".join(json.dumps({"question": f"{number} + 1?"}) + "\n" for number in range(1000)))
    table = evaluate("-s", "direct", "--dry-run", data=data).out
    assert table.splitlines()[2].split()[:3] == ["direct", "1,000", "1,000"]
