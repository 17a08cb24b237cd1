"""The order of the rows, and the interval from the random sample."""

import random

import pytest
from support.reviewing import answer, check, desk_for, draw_bills
from support.sheets import edit

from mindseye.datasets.corrections import Entry, Stamp
from mindseye.integrations.review.queue import Queue
from mindseye.io.tables import Row
from mindseye.sheet.decisions import Decided, Decision


def order(desk):
    return [
        (row["name"], row["kind"]) for row in desk.find("") if row["kind"] not in ("checked", "corrected")
    ]


def following(desk):
    return desk.row(desk.state()["next"][0])


def test_the_least_sure_come_first_with_every_fourth_from_the_sample_in_an_order_that_stays():
    draw_bills(range(10))
    answer(doubted=(1, 2, 3, 4, 5))
    desk = desk_for()
    first = order(desk)
    assert [kind for _, kind in first[:7]] == [*["doubtful"] * 3, "drawn", *["doubtful"] * 2, "unmarked"]
    assert [name for name, kind in first if kind == "doubtful"] == [f"bills/{n}.png" for n in (5, 4, 3, 2, 1)]
    met = []
    for _ in range(5):
        met.append(following(desk)["name"])
        check(desk, following(desk))
        desk = desk_for()
    assert met == [name for name, _ in first[:5]]
    draw_bills([10, 11])
    answer(doubted=(1, 2, 3, 4, 5))
    assert [name for name, _ in order(desk_for()) if name in dict(first)] == list(dict(first[5:]))


def test_the_sample_counts_what_was_drawn_and_allows_for_what_was_skipped():
    draw_bills(range(12))
    answer()
    desk = desk_for()
    *_, (last, _) = order(desk)
    edit(sorted(f"bills/{n}.png" for n in range(12)).index(last), "bills.csv", total="1.00")
    check(desk, following(desk), total="28.80")
    assert desk.state()["sample"] == {
        "unmarked": 11, "right": 0, "wrong": 0, "skipped": 0, "out_of_turn": 1, "interval": None
    }  # fmt: skip
    check(desk, following(desk))
    slip = following(desk)["name"]
    check(desk, slip, total="50")
    check(desk, slip, total="28.80")
    wrong = check(desk, following(desk), shop="Other")
    before = wrong["state"]["sample"]
    assert (before["right"], before["wrong"]) == (2, 1)
    assert before["interval"] == pytest.approx((0.2077, 10 / 11), abs=1e-3)

    skipped = following(desk)
    desk.skip(skipped["id"])
    assert order(desk_for())[0] == (skipped["name"], "skipped") and following(desk)["id"] != skipped["id"]
    after = desk_for().state()["sample"]
    assert after["skipped"] == 1 and after["interval"][0] < before["interval"][0]
    answer()
    assert desk_for().state()["sample"] == after
    assert desk.undo(wrong["number"])["state"]["sample"]["wrong"] == 0


def test_a_row_that_is_skipped_after_one_change_comes_back():
    draw_bills(range(2))
    answer()
    desk = desk_for()
    row = following(desk)
    desk.check(row["id"], row["values"], {"shop": "Other"}, whole=False)
    desk.skip(row["id"])
    check(desk, following(desk))
    assert (following(desk)["kind"], following(desk)["values"]["shop"]) == ("skipped", "Other")
    assert check(desk, following(desk))["state"]["next"] == []


def test_the_sample_starts_again_when_another_strategy_answers_the_rest():
    draw_bills(range(1, 5))
    answer()
    desk = desk_for()
    assert check(desk, following(desk), shop="Other")["state"]["sample"]["wrong"] == 1
    answer(shop="Other")
    desk = desk_for()
    assert (desk.state()["sample"]["unmarked"], desk.state()["sample"]["interval"]) == (3, None)
    for _ in range(3):
        sample = check(desk, following(desk))["state"]["sample"]
    assert (sample["right"], sample["interval"]) == (3, (1, 1))


def test_the_interval_holds_for_a_person_who_skips_wrong_rows_and_picks_out_right_ones():
    draw, held = random.Random(0), 0
    stamp, cells = Stamp(asked="0-0", values={}), Row({"status": "ok"}, "")
    states = {
        "open": Decided(Entry(cells, stamp, {}, frozenset(), ticked=False)),
        True: Decided(Entry(cells, stamp, {}, frozenset(), ticked=True)),
        False: Decided(Entry(cells, stamp, {}, frozenset(["total"]), ticked=True)),
    }
    for _ in range(100):
        is_right = {str(number): draw.random() < 0.8 for number in range(150)}
        rows = {
            row: states[True if right and draw.random() < 0.3 else "open"] for row, right in is_right.items()
        }
        skips = {}
        for number, row in enumerate(list(Queue(rows, {}))[:30]):
            if not is_right[row] and draw.random() < 0.7:
                skips[number] = Decision(number=number, row=row, kind="skip")
            else:
                rows[row] = states[is_right[row]]
        low, high = Queue(rows, skips).sample().interval
        assert high - low < 0.6
        held += low <= sum(is_right.values()) / 150 <= high
    assert held >= 95


def test_the_teach_command_comes_with_the_fifth_label():
    draw_bills(range(5))
    answer("my bills.csv")
    desk = desk_for("my bills.csv")
    commands = [check(desk, following(desk))["state"]["teach"] for _ in range(5)]
    assert commands == [None] * 4 + ["mindseye teach 'my bills.csv' --out lesson"]
