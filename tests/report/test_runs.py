from support.cli import mindseye
from support.runs import new_run, save


def make(path, model, data, replies, **settings):
    facts = {"settings": {"model": model, "seed": 0, **settings}, "data": {"name": data, "synthetic": False}}
    with new_run(path, len(replies[0]), **facts) as folder:
        for name, letters in zip(("direct", "zoom"), replies, strict=False):
            save(folder, name, letters)
    return path


def test_models_by_data_sets_with_the_settings_that_differ(tmp_path):
    runs = [
        make(tmp_path / "a", "<small>", "one", ["ABBB", "AABB"]),
        make(tmp_path / "b", "<small>", "two", ["AB", "AA"]),
        make(tmp_path / "c", "large", "one", ["AAAB"], image_size=512),
    ]
    done = mindseye("report", *runs)
    lines = [line.split() for line in done.out.splitlines()]
    assert lines[0] == ["model", "strategy", "one", "two", "mean"]
    assert lines[2:5] == [
        ["<small>", "direct", "25.0", "50.0", "37.5"],
        ["zoom", "*50.0", "*100.0", "*75.0"],
        ["large", "direct", "*75.0", "-", "-"],
    ]
    assert set(mindseye("report", *runs, "--json").json()["differences"]) == {"model", "image_size"}
    page = (runs[0] / "comparison.html").read_text("utf-8")
    assert "&lt;small&gt;" in page and "<b>100.0</b>" in page


def test_two_runs_of_one_model_stay_apart_and_other_items_are_named(tmp_path):
    runs = [make(tmp_path / "a", "m", "one", ["AB"]), make(tmp_path / "b", "m", "one", ["AA!"])]
    done = mindseye("report", *runs, "--out", tmp_path / "both.html")
    assert done.code == 1
    assert f"m ({runs[0]})" in done.out and f"m ({runs[1]})" in done.out
    assert "do not hold the same items" in (tmp_path / "both.html").read_text("utf-8")
