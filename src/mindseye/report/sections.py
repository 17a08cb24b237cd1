"""A summary's tables with their titles and notes, for the terminal, the page, a notebook and a paper."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mindseye.io.terminal import Table
from mindseye.report import cascade, tables
from mindseye.verdict import wording
from mindseye.verdict.summary import Rate, Ratings, Score, Summary
from mindseye.verdict.wording import percent


class Section(NamedTuple):
    name: str
    title: str
    table: Table
    notes: Iterable[str] = ()


def sections(summary: Summary) -> list[Section]:
    """Those that have anything to show."""
    found = [
        Section(
            "accuracy", summary.measure.capitalize(), tables.accuracy(summary), tables.grading_notes(summary)
        ),
        Section("lifts", "Lifts", tables.lifts(summary), tables.lift_notes(summary)),
        *(
            Section(
                "cascade" + f"-{at}" * bool(at),
                f"Does {one.strategy} pay?",
                cascade.table(one),
                cascade.notes(one),
            )
            for at, one in enumerate(summary.cascades)
        ),
        *(make(summary) for make in (_fields, _confidence, _checks, _pages, _evidence, _fitting)),
        *(section for ratings in summary.ratings for section in _ratings(ratings)),
    ]
    return [section for section in found if section.table.rows]


def _fields(summary: Summary) -> Section:
    scores = [one.fields for one in summary.strategies.values()]
    rows = [
        [name, *(percent(one[name].accuracy if name in one else None) for one in scores)]
        for name in dict.fromkeys(name for one in scores for name in one)
    ]
    return Section("fields", "Accuracy by field", Table(["field", *summary.strategies], rows))


def _confidence(summary: Summary) -> Section:
    rows, reasons = [], dict[str, list[str]]()
    for name, strategy in summary.strategies.items():
        for one in strategy.thresholds:
            shares = percent(one.answered), percent(one.score), wording.interval(one.low, one.high)
            rows.append([name, percent(one.target), f"{one.threshold:.3f}", *shares])
        for short in strategy.shortfalls[:1]:
            rows.append([name, percent(short.target), "none", "-", "-", "-"])
            reasons.setdefault(short.reason, []).append(name)
    notes = [f"{wording.listed(names)}: {reason}" for reason, names in reasons.items()]
    if any(one.thresholds for one in summary.strategies.values()):
        notes.append(
            "Each threshold is shown to hold its target on new items of this kind, with 95% confidence. "
            "Give it to --review-below in mindseye predict. A cell that fails a check is never let through."
        )
    header = ["strategy", "target", "threshold", "cells let through", "of them right", "95% interval"]
    return Section("confidence", "Answering only when sure", Table(header, rows), notes)


def _checks(summary: Summary) -> Section:
    def rate(one: Rate) -> str:
        return f"{one.share:.0%} of {one.of:,}" if one.share is not None else "-"

    rows = [
        [
            name,
            check,
            f"{one.cells:,}",
            *map(rate, (one.detection, one.false_alarms, one.repairs, one.broken)),
        ]
        for name, strategy in summary.strategies.items()
        for check, one in strategy.checks.items()
    ]
    header = ["strategy", "check", "cells", "detection", "false alarms", "repaired", "broken"]
    note = (
        "Detection is the share of wrong cells that failed the check, as first written, and false alarms "
        "that of right ones. Repaired is the share of the detected that ended right, and broken that of the "
        "false alarms that ended wrong."
    )
    return Section("checks", "What the checks caught", Table(header, rows, (0, 1)), [note])


def _pages(summary: Summary) -> Section:
    rows = [
        [
            name,
            f"{one.items:,}",
            percent(one.share),
            f"{one.pages:.1f}",
            _of(one.with_page),
            _of(one.without_page),
        ]
        for name, strategy in summary.strategies.items()
        if (one := strategy.pages)
    ]
    header = ["strategy", "items", "evidence page shown", "pages shown", "accuracy with", "accuracy without"]
    note = (
        "The data's evidence_pages hold each answer. A page counts if it was shown as a picture or as text."
    )
    return Section("pages", "Was the right page shown?", Table(header, rows), [note])


def _evidence(summary: Summary) -> Section:
    rows = [
        [name, f"{one.items:,}", percent(one.share), _of(one.with_box), _of(one.without_box)]
        for name, strategy in summary.strategies.items()
        if (one := strategy.evidence)
    ]
    header = ["strategy", "items with boxes", "crop held one", "accuracy with", "accuracy without"]
    note = (
        "The data's gold boxes mark where each answer can be seen. A low share points to a bad look, "
        "and low accuracy with a box to a bad reading. An item with no crop counts as without."
    )
    return Section("evidence", "Did the crops hold the evidence?", Table(header, rows), [note])


def _of(score: Score) -> str:
    return f"{percent(score.accuracy)} of {score.n:,}" if score.n else "-"


def _fitting(summary: Summary) -> Section:
    rows = [
        [
            *(name, f"{one.fits:,}", f"{one.examples:,.0f}", wording.number(one.cost["seconds"])),
            wording.spending(one.cost) if one.cost["calls"] or one.cost["tool_calls"] else "no calls",
        ]
        for name, strategy in summary.strategies.items()
        if (one := strategy.fitting)
    ]
    table = Table(["strategy", "fits", "items", "seconds", "cost"], rows, (0, 4))
    note = "Means for one fit, which are in no other cost. No item was answered by a fit that saw it."
    return Section("fitting", "The cost of fitting", table, [note])


def _ratings(ratings: Ratings) -> Iterator[Section]:
    def decimal(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    scales = [one.scale for one in ratings.correlations]
    means = [
        [name, f"{row['n']:,.0f}", *(decimal(row[scale]) for scale in scales), percent(row["accuracy"])]
        for name, row in ratings.means.items()
    ]
    source = "model-labelled" if ratings.source == "model-labelled" else "from a sheet filled in by people"
    cost = f" The judge's cost: {wording.spending(ratings.cost)}." if ratings.cost else ""
    table = Table(["strategy", "rated", *scales, "accuracy"], means)
    title = f"Thoughts rated by {ratings.rater} ({source})"
    yield Section("ratings", title, table, [f"Means from 1 (low) to 3 (high).{cost}"])
    correlations = [
        [
            *(one.scale, f"{one.n:,}", decimal(one.spearman), wording.p_value(one.spearman_p)),
            *(decimal(one.pearson), wording.p_value(one.pearson_p)),
        ]
        for one in ratings.correlations
    ]
    table = Table(["against accuracy", "n", "Spearman", "p", "Pearson", "p"], correlations)
    note = "Each thought's rating is set against whether its answer was right. The p is not corrected."
    yield Section("correlations", f"Ratings by {ratings.rater} against accuracy", table, [note])
