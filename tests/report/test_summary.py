import json

import pytest
from scipy.stats import binomtest
from support.cli import mindseye
from support.runs import item, new_run, save, tokens

from mindseye.core.usage import Prices, Usage
from mindseye.errors import InputError
from mindseye.report import printed, publish
from mindseye.testing import picture
from mindseye.verdict import summarise


def summary_of(path, replies, items=None, **facts):
    with new_run(path, items or max(map(len, replies.values())), **facts) as folder:
        for name, letters in replies.items():
            save(folder, name, letters)
        return summarise(folder)


def said(summary):
    return " ".join(str(printed(summary)).split())


def test_errors_are_left_out_and_unreadable_replies_are_wrong(tmp_path):
    summary = summary_of(tmp_path, {"zoom": "AA?~!", "direct": "BA!BB"})
    zoom = summary.strategies["zoom"]
    assert (zoom.items, zoom.n, zoom.correct, zoom.accuracy) == (5, 4, 2, 0.5)
    assert (zoom.unparsed, zoom.truncated, zoom.errors) == (1, 1, 1)
    assert (zoom.cost["tokens"], zoom.total_cost["tokens"], zoom.cost["flops"]) == (100, 400, None)
    [comparison] = summary.comparisons
    assert (comparison.against, comparison.n, comparison.lift) == ("direct", 3, pytest.approx(1 / 3))


def test_verdicts_follow_the_corrected_exact_test(tmp_path):
    base = "B" * 20 + "A" * 20
    replies = {"first": base, "good": "A" * 40, "bad": "B" * 40, "near": "A" * 6 + base[6:], "same": base}
    summary = summary_of(tmp_path, replies)
    good, bad, near, same = summary.comparisons
    assert [one.verdict for one in summary.comparisons] == ["helps", "hurts", "no evidence", "no evidence"]
    assert (good.against, bad.lift, same.p) == ("first", -0.5, 1)
    assert (near.p, near.p_adjusted) == pytest.approx((binomtest(6, 6).pvalue, 2 * binomtest(6, 6).pvalue))
    assert near.low > 0
    assert "does not survive the correction for 4 comparisons" in said(summary)
    assert "more items would show its gain of 15.0 points, if that is real." in said(summary)
    assert summary.conclusion == "good beat first, with no control at equal cost. bad did worse than first."


def test_the_terminal_s_verdict_leads_with_the_advice_and_repeats_no_lift(tmp_path):
    text = said(summary_of(tmp_path, {"direct": "B" * 7 + "A" * 2, "zoom": "B" * 5 + "A" * 4}))
    verdict = text.partition(" Verdict ")[2]
    assert verdict.startswith("Use zoom: 44.4% against 22.2% for direct") and "may be chance." in verdict
    assert (text.count("+22.2"), verdict.count("more items")) == (1, 1)
    assert "smallest lift" not in text


def test_no_more_items_are_asked_for_where_a_difference_is_ruled_out(tmp_path):
    text = said(summary_of(tmp_path, dict.fromkeys(["direct", "zoom", "cot"], "AB" * 50)))
    assert "zoom and cot: Any difference from direct is very likely under 5 points." in text
    assert "more items" not in text


def test_money_is_given_for_a_thousand_items(tmp_path):
    with new_run(tmp_path, 2, prices=Prices(input=0.5767, output=1)) as folder:
        save(folder, "direct", "AB")
        summary = publish(folder)
    for text in (said(summary), summary.report.read_text("utf-8")):
        assert "0.0577" in text and "money for 1,000" in text and "0.0000" not in text


def test_the_advice_compares_only_items_that_both_sides_have(tmp_path):
    summary = summary_of(tmp_path, {"direct": "B" * 20, "zoom": "A" * 10 + "B" * 10 + "A" * 20})
    assert "Use zoom: 50% against 0% for direct on the 20 items that both have," in said(summary)


def test_items_that_share_an_image_or_group_count_once(tmp_path):
    images = [picture("red"), picture("blue")]
    items = [item(n, images=[images[n % 2]]) if n < 20 else item(n, group="g") for n in range(30)]
    summary = summary_of(tmp_path, {"direct": "B" * 30, "zoom": "A" * 30}, items)
    assert (summary.clusters, summary.comparisons[0].p) == (3, 0.25)
    assert "With 30 items in 3 clusters, no lift of any size could have been shown." in said(summary)


def test_a_group_is_right_only_if_all_of_it_is(tmp_path):
    with new_run(tmp_path, [item(n, group=str(n // 2)) for n in range(8)]) as folder:
        save(folder, "direct", "AAABA!AA")
        whole = summarise(folder).strategies["direct"].groups
        cut = summarise(folder, ids=[str(n) for n in range(7)]).strategies["direct"].groups
    assert (whole.correct, whole.n, cut.correct, cut.n) == (2, 3, 1, 2)


def test_categories_show_effects_that_cancel_overall(tmp_path):
    items = [item(n, category="small" if n < 12 else "large") for n in range(24)]
    summary = summary_of(tmp_path, {"direct": "B" * 12 + "A" * 12, "zoom": "A" * 12 + "B" * 12}, items)
    assert summary.comparisons[0].verdict == "no evidence"
    assert {part.name: part.comparisons[0].verdict for part in summary.categories} == {
        "small": "helps",
        "large": "hurts",
    }


def test_a_choice_of_strategies_and_items(tmp_path):
    with new_run(tmp_path, 4) as folder:
        for name in ("direct", "cot", "zoom", "control/sample-0"):
            save(folder, name, "AABB")
        summary = summarise(folder, strategies=["zoom", "cot"], ids={"0", "1"})
        with pytest.raises(InputError, match="Did you mean 'zoom'"):
            summarise(folder, strategies=["zom"])
    assert (list(summary.strategies), summary.baseline) == (["zoom", "cot"], "zoom")
    assert summary.strategies["cot"].accuracy == 1
    assert summary.controls


@pytest.mark.parametrize(
    ("replies", "answer", "message"),
    [
        ({"direct": "!!", "zoom": "!!"}, "A", "No comparison with direct"),
        ({"direct": "AB", "zoom": "AB"}, None, "No gold answer for 2 items"),
        ({"direct": "  ", "zoom": "  "}, "A", "direct covers 0"),
    ],
)
def test_nothing_scored_gives_no_accuracy(tmp_path, replies, answer, message):
    summary = summary_of(tmp_path, replies, [item(n, answer=answer) for n in range(2)])
    assert summary.strategies["zoom"].accuracy is None
    assert not summary.comparisons
    assert message in said(summary)
    assert mindseye("report", tmp_path, "--json").json()["strategies"]["direct"]["accuracy"] is None


def test_an_empty_run(tmp_path):
    with new_run(tmp_path, 0) as folder:
        assert "0 items" in str(publish(folder))


def test_unknown_costs_are_not_zero(tmp_path):
    with new_run(tmp_path, 2) as folder:
        save(folder, "direct", "AB", cost=Usage.unknown())
        summary = publish(folder)
    assert summary.unit is None
    assert set(summary.strategies["direct"].cost.values()) == {None}
    assert "unknown" in str(printed(summary))


def test_judged_grades_are_marked_with_their_cost(tmp_path):
    with new_run(tmp_path, 2, data={"name": "demo", "synthetic": True}) as folder:
        save(folder, "direct", "AB", judged=True, judge_cost=tokens(40, 1))
        text = said(summarise(folder))
    assert "A judge model decided 2 grades of direct. Its cost: 2 calls, 82 tokens." in text
    assert "demo (synthetic)" in text
    assert "Answers were read from the reply." in text


def test_errors_exit_1_after_the_results_and_stay_text(tmp_path):
    with new_run(tmp_path, 3) as folder:
        save(folder, "[red]\x1b[2J", "A!!", text="down\x1b]0;title\x07")
    done = mindseye("report", tmp_path)
    assert done.code == 1
    assert "[red]" in done.out and "2 x down" in done.err and "report.html" in done.err
    assert "\x1b" not in done.out + done.err
    assert json.loads(mindseye("report", tmp_path, "--json").out)["error_messages"] == {
        "down\x1b]0;title\x07": 2
    }


def test_a_report_that_cannot_be_written_or_found(tmp_path):
    summary_of(tmp_path, {"direct": "A"})
    (tmp_path / "report.html").mkdir()
    for run, message in [(tmp_path, "Cannot write"), (tmp_path / "none", "not a run folder")]:
        done = mindseye("report", run)
        assert (done.code, message in done.err) == (2, True)


GAIN, NONE = "A" * 30, "B" * 30


@pytest.mark.parametrize(
    ("base", "ablations", "reading", "words"),
    [
        (GAIN, {"blank": NONE, "swapped": NONE}, "content", "made the difference."),
        (GAIN, {"blank": "A" * 15 + "B" * 15}, "content", "Its presence counts too"),
        (NONE, {"blank": GAIN}, "content", "does harm"),
        (GAIN, {"swapped": GAIN}, "presence", "is enough to beat direct"),
        (NONE, {"blank": NONE}, "cannot tell", "none to explain"),
        ("A" * 8 + "B" * 22, {"blank": "A" * 4 + "B" * 26}, "cannot tell", "neither clearly lost"),
        (GAIN, {"as-text": NONE}, "cannot tell", "With its pictures described in words it does worse"),
    ],
)
def test_reading_ablations(tmp_path, base, ablations, reading, words):
    name = "caption(start=a:b)"
    replies = {"direct": NONE, name: base, "other:blank": NONE}
    summary = summary_of(tmp_path, replies | {f"{name}:{suffix}": one for suffix, one in ablations.items()})
    [ablation] = summary.ablations
    assert (ablation.strategy, ablation.reading) == (name, reading)
    assert words in said(summary)


def test_lift_by_vbp(tmp_path):
    vbp = {"source": "model-labelled", "scores": {str(n): 0.2 if n < 10 else 0.9 for n in range(20)}}
    summary = summary_of(tmp_path, {"direct": "B" * 22, "sketch": "B" * 10 + "A" * 12}, vbp=vbp)
    assert [(part.name, part.items, part.comparisons[0].lift) for part in summary.vbp.slices] == [
        ("0.2", 10, 0),
        ("0.9", 10, 1),
    ]
    mindseye("report", tmp_path)
    assert "Lift in points against Mean VBP" in (tmp_path / "report.html").read_text("utf-8")
