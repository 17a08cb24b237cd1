import asyncio
import json

import pytest
from support.cli import mindseye

from mindseye.errors import InputError, ModelError, RunStopped
from mindseye.grading import Scoring
from mindseye.run.replies import grade_file
from mindseye.store import RunFolder
from mindseye.testing import ScriptedModel, picture
from mindseye.verdict import summarise


def row(id="1", strategy="direct", response="A", **cells):
    return {
        "id": id,
        "strategy": strategy,
        "response": response,
        "answer": "A",
        "choices": ["cat", "dog"],
    } | cells


def open_row(id, response):
    return row(id, response=response, answer="sofa", choices=[])


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        path = tmp_path / "replies.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


@pytest.fixture
def graded(write, tmp_path):
    """The outcomes, by item and strategy, after grading these rows into the test's one run folder."""

    def graded(*rows, **options):
        with RunFolder(asyncio.run(grade_file(write(*rows), tmp_path / "run", **options))) as folder:
            return {(one.id, name): one for name in folder.strategies() for one in folder.outcomes(name)}

    return graded


def test_the_command_compares_strategies_and_writes_the_report(write, tmp_path):
    rows = [row(n, "direct", "B" if n < 10 else "A") for n in range(12)]
    rows += [row(n, "cot", "It purrs. Answer: cat") for n in range(11)]
    done = mindseye("grade", write(*rows), "--out", tmp_path / "run", "--json")
    summary = done.json()
    assert done.code == 0
    assert {name: (one["n"], one["correct"]) for name, one in summary["strategies"].items()} == {
        "direct": (12, 2),
        "cot": (11, 11),
    }
    [comparison] = summary["comparisons"]
    assert (comparison["lift"], comparison["verdict"]) == (pytest.approx(10 / 11), "helps")
    assert (tmp_path / "run" / "report.html").is_file()


def test_an_error_exits_1_with_the_results_printed(write, tmp_path):
    done = mindseye("grade", write(row(), row("2", error="HTTP 500")), "--out", tmp_path / "run", "--json")
    direct = done.json()["strategies"]["direct"]
    assert (done.code, direct["errors"], direct["accuracy"]) == (1, 1, 1)
    assert "HTTP 500" in done.err


def test_replies_that_hold_no_answer(graded):
    outcomes = graded(
        row("null", response=None),
        row("empty", response=""),
        row("silent", response=None, finish_reason="stop"),
        row(
            "cut", response=None, finish_reason="length", usage={"prompt_tokens": 9, "completion_tokens": 64}
        ),
        row("failed", error={"code": 429}),
        row("fine", error=False, input_tokens="1,200", output_tokens="n/a"),
    )
    assert {item: outcome.grade.status for (item, _), outcome in outcomes.items()} == {
        "null": "error",
        "empty": "unparsed",
        "silent": "unparsed",
        "cut": "truncated",
        "failed": "error",
        "fine": "ok",
    }
    assert outcomes["cut", "direct"].cost.tokens == 73
    cost = outcomes["fine", "direct"].cost
    assert (cost.input_tokens, cost.output_tokens, cost.seconds) == (1200, None, None)


def test_a_spreadsheet_with_its_own_spellings(tmp_path):
    path = tmp_path / "replies.csv"
    path.write_text(
        "ID;Strategy;Response;Correct Answer;Options\n007;direct;(B);dog;cat | dog\n007;cot;cat;;\n"
    )
    with RunFolder(asyncio.run(grade_file(path, tmp_path / "run"))) as folder:
        grades = [
            (one.id, one.grade.prediction, one.grade.correct)
            for name in ("direct", "cot")
            for one in folder.outcomes(name)
        ]
    assert grades == [("007", "B", True), ("007", "A", False)]


def test_precision_unit_and_other_answers_are_read(graded):
    outcomes = graded(
        row("1", response="0.3141 m", answer=31.4, choices=None, precision=1, unit="cm"),
        row("2", response="couch", answer=["sofa", "couch"], choices=None),
        row("3", response="B", also_accepted="dog"),
    )
    assert [outcome.grade.correct for outcome in outcomes.values()] == [True] * 3


def test_each_reply_is_read_against_the_choices_that_it_saw(graded, caplog):
    outcomes = graded(row(response="cat"), row(strategy="cot", response="lion", choices=["lion", "dog"]))
    assert [outcome.grade.correct for outcome in outcomes.values()] == [True, True]
    assert "choices of item '1'" in caplog.text


def test_items_that_name_one_image_are_one_cluster(graded, tmp_path):
    graded(row("1", image="a.png"), row("2", image="a.png"), row("3", image="b.png"))
    with RunFolder(tmp_path / "run") as folder:
        assert summarise(folder).clusters == 2


def shown(tmp_path):
    with RunFolder(tmp_path / "run") as folder:
        return [(one.files, [image.width for image in one.problem.images]) for one in folder.examples()]


@pytest.mark.parametrize("cell", [["a.png", "b.png"], "['a.png', 'b.png']", [{"path": "a.png"}, "b.png"]])
def test_a_list_of_images_is_named_and_found(graded, tmp_path, cell):
    for name, width in (("a.png", 8), ("b.png", 9)):
        picture("red", (width, 8)).pixels().save(tmp_path / name)
    graded(row(images=cell), row(strategy="cot"), row("2", images=[]))
    assert shown(tmp_path) == [(("a.png", "b.png"), [8, 9]), ((), [])]


def test_images_that_are_not_at_hand_stay_names_and_may_be_found_later(graded, tmp_path, caplog):
    (tmp_path / "far").mkdir()
    picture("red", (8, 8)).pixels().save(tmp_path / "far" / "a.png")
    (tmp_path / "bad.png").write_text("no picture")
    rows = [row(image="a.png"), row("2", image="bad.png"), row("3", image="http://127.0.0.1/c.png")]
    before = graded(*rows)
    assert shown(tmp_path)[0] == (("a.png",), [0]) and "3, such as a.png" in caplog.text
    assert graded(*rows, images=tmp_path / "far") == before
    assert [widths for _, widths in shown(tmp_path)] == [[8], [0], [0]]


def test_a_refused_file_with_other_images_costs_no_result(graded, tmp_path):
    graded(row(image="a.png"), row("2"))
    with pytest.raises(InputError, match="never mixed"):
        graded(row(image="b.png"), row("2", question="Another?"))
    with RunFolder(tmp_path / "run") as folder:
        assert folder.finished("direct") == {"1", "2"}


def test_a_row_may_name_its_scorer_and_the_flag_overrides_it(graded):
    rows = [
        row("1", response="102", answer="100", choices=[], scorer="Relaxed"),
        row("1", "cot", response="103", answer="100", choices=[]),
        row("2", response="102", answer="100", choices=[]),
        row("3", response='{"a": "1", "b": "3"}', answer={"a": "1", "b": "2"}, choices=[], scorer="fields"),
    ]
    assert [one.grade.score for one in graded(*rows).values()] == [1, 0, 0.5, 1]
    assert [one.grade.score for one in graded(*rows, scoring=Scoring()).values()] == [0, 0, 0, 0]


def test_a_repeated_row_counts_once_and_a_retry_replaces_its_failure(graded):
    outcomes = graded(row(), row(), row("2", error="timeout"), row("2"))
    assert [outcome.grade.correct for outcome in outcomes.values()] == [True, True]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no replies|empty"),
        ([row(), row(response="B")], "line 2: duplicate.*line 1"),
        ([row(), row(strategy="cot", answer="B")], "line 2.*answer 'B', but 'A' at .*line 1"),
        ([row(scorer="mine.py:score")], "line 1: the column 'scorer' has 'mine.py:score'"),
        ([row(scorer="exact"), row(strategy="cot", scorer="anls")], "line 2.*scored alike"),
        ([row(answer="F")], "not one of the options"),
        ([row(answer=None)], "no gold answers"),
        ([row(id=None)], "'id' is empty"),
        ([row(strategy="")], "'strategy' is empty"),
        ([row(), row("2", strategy="Direct")], "one spelling"),
        ([row(strategy="control/sample-0")], "kept for controls"),
        ([{"id": 1, "answer": "4"}], "no column 'response'"),
        ([row(response=["A"])], "expected text"),
        ([row(input_tokens="1.200")], "input_tokens is '1.200'"),
        ([row(output_tokens=-1)], "output_tokens"),
        ([row(strategy=n) for n in range(201)], "over 200 strategies"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(graded, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        graded(*rows)
    assert not (tmp_path / "run").exists()


def test_a_file_may_grow_mend_errors_and_change_gold(graded):
    graded(row(), row("2", response=None))
    outcomes = graded(row(answer="B"), row("2"), row("3"), row(strategy="cot", response="B", answer="B"))
    assert [outcome.grade.correct for outcome in outcomes.values()] == [False, True, True, True]


@pytest.mark.parametrize("lost", [0, 1, 2, None])
def test_changed_or_missing_replies_are_never_mixed_with_old_ones(graded, lost):
    rows = [row(), row("2"), row(strategy="cot")]
    before = graded(*rows)
    changed = [row(response="B"), *rows[1:]] if lost is None else rows[:lost] + rows[lost + 1 :]
    with pytest.raises(InputError, match="never mixed"):
        graded(*changed)
    assert graded(*rows) == before


def test_the_judge_is_not_paid_twice_even_after_a_stop(graded):
    rows = [open_row("1", "couch"), open_row("2", "settee"), open_row("3", "sofa")]
    verdicts = iter(["correct"])

    def dies(request):
        if (verdict := next(verdicts, None)) is None:
            raise RunStopped("The server is down.")
        return verdict

    with pytest.raises(RunStopped):
        graded(*rows, judge=ScriptedModel(dies))
    judge = ScriptedModel("correct")
    for _ in range(2):
        assert [outcome.grade.judged for outcome in graded(*rows, judge=judge).values()] == [
            True,
            True,
            False,
        ]
    assert len(judge.requests) == 1
    assert [outcome.grade.correct for outcome in graded(*rows).values()] == [False, False, True]


def test_a_judge_that_always_fails_leaves_errors_and_no_accuracy(graded, tmp_path):
    def fails(request):
        raise ModelError("HTTP 500")

    graded(open_row("1", "couch"), open_row("2", "bed"), judge=ScriptedModel(fails))
    with RunFolder(tmp_path / "run") as folder:
        direct = summarise(folder).strategies["direct"]
    assert (direct.errors, direct.accuracy) == (2, None)


@pytest.mark.parametrize(("name", "floor"), [("blink", 0.97), ("mathvision", 0.98)])
def test_agreement_with_published_extraction(shared_data, graded, name, floor):
    lines = (shared_data / "responses" / f"{name}.jsonl").read_text().rstrip().split("\n")
    rows = [json.loads(line) for line in lines]
    outcomes = graded(*rows)
    grades = [(one, outcomes[one["id"], one["strategy"]].grade) for one in rows]
    agreed = [
        grade.prediction == one["published_choice"]
        for one, grade in grades
        if one.get("published_choice") in ("A", "B")
    ]
    agreed += [
        grade.correct == one["published_correct"] for one, grade in grades if "published_correct" in one
    ]
    assert sum(agreed) / len(agreed) >= floor


def test_gold_objects_are_graded_by_field_as_in_eval(graded):
    row = {"id": 1, "answer": {"shop": "Ann's", "total": "9.00"}}
    [outcome] = graded(row | {"response": '{"shop": "Bob", "total": "9.00"}'}).values()
    assert outcome.grade.fields == {"shop": False, "total": True}
