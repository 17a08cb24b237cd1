"""From a run folder to its summary."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from mindseye.controls import Vote
from mindseye.controls.control import settings_in
from mindseye.core.usage import Usage
from mindseye.stats import ALPHA
from mindseye.store import RunFolder
from mindseye.store.facts import Data, Facts, Fitting
from mindseye.verdict import factors, wording
from mindseye.verdict.ablations import ablation_pairs, read_ablations
from mindseye.verdict.advice import advise
from mindseye.verdict.cascade import Cascade, cascades_in
from mindseye.verdict.cells import LabelledCells
from mindseye.verdict.comparing import score, slices
from mindseye.verdict.controls import Ladder, ladders, same_answers
from mindseye.verdict.costs import itemise, per_item
from mindseye.verdict.evidence import evidence_of, evidence_pages_of
from mindseye.verdict.faults import tool_failures, what_is_unfinished, why_unparsed
from mindseye.verdict.findings import conclude, find, is_placebo
from mindseye.verdict.looks import Ledger
from mindseye.verdict.pairs import Pair, against_baseline, sides_of
from mindseye.verdict.scoresheet import DIRECT, NO_CATEGORY, Column, Scoresheet, load
from mindseye.verdict.summary import (
    Comparison,
    Cutoff,
    FitCost,
    Kind,
    Match,
    Score,
    Shortfall,
    StrategySummary,
    Summary,
)
from mindseye.verdict.thresholds import USUAL_TARGETS

MAX_CATEGORIES = 200
_ERRORS_SHOWN = 5


def summarise(
    folder: RunFolder, *, strategies: Sequence[str] | None = None, ids: Collection[str] | None = None
) -> Summary:
    """None means all that the folder holds. Control traces are used whenever it has them."""
    return analyse(folder, load(folder, strategies, ids))


def take_look(
    folder: RunFolder,
    *,
    whole: bool,
    strategies: Sequence[str] | None = None,
    ids: Collection[str] | None = None,
    only: Callable[[Pair], bool] = lambda _: True,
    sequential: bool = False,
) -> list[Comparison]:
    """Count a look at these results against the folder's 5%. `whole` if the data has no further items."""
    results = load(folder, strategies, ids)
    pairs = list(filter(only, _pairs(results, ladders(folder, results), cascades_in(folder, results))[1]))
    ledger = Ledger(folder.facts.looks or [], results)
    ledger.record(pairs, whole=whole, sequential=sequential)
    folder.record(Facts(looks=ledger.looks))
    return ledger.judge(pairs)


def analyse(folder: RunFolder, results: Scoresheet) -> Summary:
    controls = ladders(folder, results)
    cascades = cascades_in(folder, results)
    matches, pairs = _pairs(results, controls, cascades)
    order = list(results.strategies)
    judged = Ledger(folder.facts.looks, results).judge(pairs)
    comparisons = [one for one in judged if one.kind != "cascade"]
    failures = {name: tool_failures(folder, results, name) for name in order}
    compared = {pair.strategy for pair in pairs} | {match.strategy for match in matches}
    findings = [
        find(name, results.baseline or "", comparisons, matches) for name in order if name in compared
    ]
    largest = sorted(results.categories, key=lambda name: -len(results.categories[name]))[:MAX_CATEGORIES]
    columns = [*results.strategies.values(), *results.controls.values()]
    errors = Counter(message for column in columns for message in column.failures.values())
    control_cost = Usage.total(_total_cost(column) for column in results.controls.values())
    facts = folder.facts
    data = facts.data or Data()
    strategies = {name: _strategy(folder, results, name, comparisons, failures[name]) for name in order}
    unfinished = what_is_unfinished(facts, results)
    advised, advice = advise(results, strategies, comparisons, facts.min_lift)
    lifts = {
        one.strategy: one.lift for one in comparisons if one.kind == "baseline" and one.verdict == "helps"
    }
    findings.sort(
        key=lambda one: (one.strategy not in lifts, is_placebo(one.strategy), -lifts.get(one.strategy, 0))
    )
    parts = {name: results.categories[name] for name in sorted(largest)}
    if parts and len(
        rest := np.setdiff1d(np.arange(len(results.rows)), np.concatenate([*results.categories.values()]))
    ):
        parts[NO_CATEGORY] = rest
    return Summary(
        unfinished=unfinished,
        model=facts.settings.get("model"),
        data=data.name,
        synthetic=data.synthetic,
        items=len(results.rows),
        clusters=len(np.unique(results.clusters)),
        baseline=results.baseline,
        unit=results.unit,
        scorer=facts.scorer,
        score_by=facts.score_by,
        imported=facts.imported,
        strategies=strategies,
        advice=f"{unfinished} {advice}" if unfinished and advice else advice,
        advised=advised,
        comparisons=tuple(comparisons),
        conclusion=conclude(comparisons),
        findings=tuple(findings),
        controls=tuple(matches),
        curves={ladder.name: ladder.curve() for ladder in controls},
        control_cost=itemise(control_cost, results.prices) if controls else None,
        control_errors=sum(column.statuses["error"] for column in results.controls.values()),
        cascades=tuple(one.summary(judged) for one in cascades),
        ablations=read_ablations(results, comparisons),
        categories=slices(results, parts),
        difficulty=factors.by_difficulty(results, facts.descriptions),
        vbp=factors.by_vbp(results, facts.vbp),
        ratings=factors.summarise_ratings(results, facts.ratings),
        error_messages=dict(errors.most_common(_ERRORS_SHOWN)),
        warnings=(*_warnings(folder, results, comparisons), *_faults(folder, results, failures)),
    )


def _pairs(
    results: Scoresheet, controls: list[Ladder], cascades: list[Cascade]
) -> tuple[list[Match], list[Pair]]:
    sides = sides_of(results)
    matches, pairs = [], against_baseline(results, sides, slice(None))
    for name, column in results.strategies.items():
        for ladder in controls if name != DIRECT and name not in results.on_fallback else ():
            match, side = ladder.match(name, sides[name].scores, column.cost(results.unit))
            matches.append(match)
            if side is not None:
                kind: Kind = "upper bound" if ladder.upper_bound else "control"
                pairs.append(Pair(name, ladder.name, kind, sides[name], side, results.clusters))
    pairs += [pair for cascade in cascades for pair in cascade.pairs()]
    order = list(results.strategies)
    return matches, sorted(
        [*pairs, *ablation_pairs(results, sides)], key=lambda pair: order.index(pair.strategy)
    )


def _total_cost(column: Column) -> Usage:
    return column.answered_cost.total + column.failed_cost.total


def _strategy(
    folder: RunFolder,
    results: Scoresheet,
    name: str,
    comparisons: Sequence[Comparison],
    failures: tuple[float, str] | None,
) -> StrategySummary:
    levels = [one.level for one in comparisons if one.sequential and name in (one.strategy, one.against)]
    column = results.strategies[name]
    judge_cost = column.judge_cost.total
    cells = LabelledCells(results, column)
    coverage = cells.coverage()
    curve = coverage.curve()
    targets = [results.target] if results.target else USUAL_TARGETS if curve else ()
    # Another threshold would pass other cells on, so a cascade's own results cannot vouch for one.
    thresholds = [coverage.threshold(target) for target in targets if name not in results.cascades]
    return StrategySummary(
        **dict(
            score(column.scores, results.clusters, results.tested(column.scores), min(levels, default=ALPHA))
        ),
        items=column.statuses.total(),
        unparsed=column.statuses["unparsed"],
        truncated=column.statuses["truncated"],
        errors=column.statuses["error"],
        cost=per_item(itemise(column.answered_cost.total, results.prices), column.answered),
        total_cost=itemise(_total_cost(column), results.prices),
        groups=_group_score(results, column),
        methods=dict(column.methods.most_common()),
        judged=len(column.judged),
        # The prices are those of the model under test, so they say nothing about the judge.
        judge_cost=itemise(judge_cost, None) if judge_cost != Usage() else None,
        evidence=evidence_of(folder, results, name),
        pages=evidence_pages_of(folder, results, name),
        fields=cells.by_field(),
        checks={} if name in results.cascades else cells.by_check(),
        fitting=_fit_cost(folder.facts.fits.get(name), results),
        coverage=curve,
        thresholds=tuple(one for one in thresholds if isinstance(one, Cutoff)),
        shortfalls=tuple(one for one in thresholds if isinstance(one, Shortfall)),
        no_tool_worked=failures and failures[0],
    )


def _fit_cost(fitting: Fitting | None, results: Scoresheet) -> FitCost | None:
    if fitting is None or not (fits := list(fitting.fitted.values())):
        return None
    total = itemise(fitting.cost, results.prices) | {"seconds": sum(fit.seconds for fit in fits)}
    examples = sum(fit.examples for fit in fits) / len(fits)
    return FitCost(fits=len(fits), examples=examples, cost=per_item(total, len(fits)), total_cost=total)


def _group_score(results: Scoresheet, column: Column) -> Score | None:
    grouped = results.groups >= 0
    groups = results.groups[grouped]
    if not len(groups) or (sizes := np.bincount(groups)).max() == 1:
        return None
    # An item with no score makes its group's sum NaN, which leaves the group out.
    right = np.bincount(groups, column.scores[grouped])
    clusters = np.zeros(len(sizes), dtype=np.intp)
    clusters[groups] = results.clusters[grouped]
    return score(np.where(np.isnan(right), np.nan, right == sizes), clusters)


def _faults(
    folder: RunFolder, results: Scoresheet, failures: Mapping[str, tuple[float, str] | None]
) -> Iterator[str]:
    for name, found in failures.items():
        if found and found[0]:
            yield (
                f"In {name}, no tool call worked on {wording.percent(found[0])} of the items, "
                f"which were answered without one. Most often: {found[1]}"
            )
        if reason := why_unparsed(folder, results, name):
            yield f"Most replies of {name} are unparsed: they {reason}."


def _warnings(folder: RunFolder, results: Scoresheet, comparisons: Sequence[Comparison]) -> Iterator[str]:
    items = len(results.rows)
    covered = {name: column.statuses.total() for name, column in results.strategies.items()}
    if pooled := settings_in(Vote.pool, list(results.controls)).values():
        statuses = (results.controls[name].status for name in pooled)
        covered["the pool of samples"] = sum(map(any, zip(*statuses, strict=True)))
    if partial := [f"{name} covers {number:,}" for name, number in covered.items() if number < items]:
        stopped = "Each comparison stopped once it was settled. " * any(one.sequential for one in comparisons)
        yield (
            f"{stopped}Of the {wording.count(items, 'item')}, {wording.listed(partial)}. "
            "Each lift uses only the items that both sides have, so it may not be the gap between accuracies."
        )
    if no_gold := max(
        (c.answered - int((~np.isnan(c.scores)).sum()) for c in results.strategies.values()), default=0
    ):
        yield f"No gold answer for {wording.count(no_gold, 'item')}, left out of accuracy."
    if same_answers(results):
        yield (
            "On every item all samples gave identical answers, so vote and best-of-n are no better than one "
            "sample. Check that the model or its server honours temperature and seed."
        )
    if items and (largest := int(np.bincount(results.clusters).max())) > max(items / 2, 4):
        yield (
            f"{largest:,} of the {items:,} items are linked by shared images, groups or wording, "
            "so the tests count them as one."
        )
    if len(results.categories) > MAX_CATEGORIES:
        yield f"Only the {MAX_CATEGORIES} largest of {len(results.categories):,} categories are shown."
    for tool, reason in folder.facts.unavailable_tools.items():
        yield f"The tool {tool} was not available: {reason}"
