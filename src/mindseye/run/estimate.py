"""What a run would cost, before any of it is paid for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mindseye.controls.control import Control, is_control
from mindseye.core.record import Record
from mindseye.core.usage import Prices, Usage
from mindseye.io.terminal import Table, grid
from mindseye.run import dry_run
from mindseye.run.cascade import OnFallback
from mindseye.run.dry_run import DryRun, Played, unlearned
from mindseye.run.experiment import CrossFitted, Experiment
from mindseye.run.fitting import Folds
from mindseye.run.loop import Job
from mindseye.run.pinning import learns
from mindseye.run.runner import jobs_for
from mindseye.run.yardstick import (
    COUNTS,
    OF_FALLBACK,
    PLAYED_ITEMS,
    Scale,
    Yardstick,
    counts_of,
    plan_controls,
    sample_of,
)
from mindseye.session import Strategy
from mindseye.store import RunFolder

ASSUMED_DISAGREEMENT = 0.3
_FITTING = " (fitting)"


class Forecast(Record):
    """The work still to do."""

    results: int = 0
    calls: int = 0
    tool_calls: int = 0
    bought_pictures: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    fallback_calls: int = 0
    """Those of `calls` that go to the second model."""
    money: float | None = None
    money_at_limit: float | None = None
    """The money if every reply runs to its token limit."""

    @classmethod
    def total(cls, parts: Sequence["Forecast"]) -> "Forecast":
        """What is unknown in a part is unknown in the sum."""
        columns = {name: [getattr(part, name) for part in parts] for name in cls.model_fields}
        return cls(**{name: None if None in values else sum(values) for name, values in columns.items()})


def forecast_table(title: str, forecasts: Mapping[str, Forecast]) -> Table:
    counts = {
        "To do": "results",
        "Calls": "calls",
        "Tokens in": "input_tokens",
        "Tokens out": "output_tokens",
    }
    if any(one.fallback_calls for one in forecasts.values()):
        counts["Fallback's calls"] = "fallback_calls"
    if any(one.bought_pictures for one in forecasts.values()):
        counts["Pictures"] = "bought_pictures"
    rows = [
        [
            name,
            *(f"{getattr(one, count):,}" for count in counts.values()),
            *("-" if money is None else f"{money:,.4f}" for money in (one.money, one.money_at_limit)),
        ]
        for name, one in forecasts.items()
    ]
    return Table([title, *counts, "Money", "Money at limit"], rows)


class Reach(Record):
    """What the items could show, four times in five."""

    items: int
    clusters: int
    detectable: float | None
    min_lift: float
    items_needed: int

    def __str__(self) -> str:
        shows = (
            "no lift" if self.detectable is None else f"a lift of about {100 * self.detectable:.0f} points"
        )
        return (
            f"These {self.items:,} items could show {shows}, if strategies disagree on "
            f"{ASSUMED_DISAGREEMENT:.0%} of them. A lift of {100 * self.min_lift:g} points (--min-lift) "
            f"needs about {self.items_needed:,} items."
        )


class Estimate(Record):
    strategies: dict[str, Forecast]
    total: Forecast
    assumptions: tuple[str, ...]
    reach: Reach | None = None

    def __str__(self) -> str:
        table = grid(forecast_table("Strategy", self.strategies | {"total": self.total}))
        reach = [str(self.reach), ""] if self.reach else []
        return "\n".join(
            [*table, "", *reach, "Nothing was run.", *(f"- {line}" for line in self.assumptions)]
        )


async def estimate(experiment: Experiment, folder: RunFolder | None, jobs: Sequence[Job]) -> Estimate:
    """The calls, tokens and money for the jobs, less what `folder` holds. No model or tool is called."""
    return await _estimate(experiment, folder, DryRun(experiment, folder), jobs, {})


async def estimate_run(
    experiment: Experiment, folder: RunFolder | None, controls: Sequence[Control]
) -> Estimate:
    """For all that a run's `folder` lacks, with the fitting and the controls."""
    examples, stage = experiment.examples, DryRun(experiment, folder)
    planned = dict(experiment.strategies)
    done = defaultdict(set, {name: folder.finished(name) for name in folder.strategies()} if folder else {})
    fitting: dict[str, dict[str, float]] = {}
    for name in [name for name, strategy in planned.items() if learns(strategy)]:
        folds, by_item = Folds(examples, experiment.settings.seed), dict[str, Strategy]()
        if not (folder and folds.were_used(folder, name)):
            done[name] = set()
        row = fitting[name + _FITTING] = defaultdict(float)
        for fold in folds.holding({example.id for example in examples} - done[name]):
            fit, played = await stage.fit(planned[name], folds.others(fold))
            by_item |= dict.fromkeys(folds.items(fold), fit)
            _add(row, played, {}, 1)
        planned[name] = CrossFitted(unlearned(planned[name]), by_item)
    planned |= await plan_controls(replace(experiment, strategies=dict(planned)), folder, controls)
    return await _estimate(
        experiment, folder, stage, jobs_for(examples, planned, done, _keep_nothing), fitting
    )


async def _keep_nothing(*_: object) -> None:
    """A dry run saves no result."""


async def _estimate(
    experiment: Experiment,
    folder: RunFolder | None,
    stage: DryRun,
    jobs: Sequence[Job],
    fitting: Mapping[str, dict[str, float]],
) -> Estimate:
    yardstick, prices = Yardstick(experiment, folder), experiment.prices
    by_lack: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job in jobs:
        by_lack[tuple(job.strategies)].append(job)
    planned = {name: one for alike in by_lack.values() for name, one in alike[0].strategies.items()}
    scales = {name: await yardstick.scale(name, strategy) for name, strategy in planned.items()}
    rows: dict[str, dict[str, float]] = {
        _row_name(name): defaultdict(float) for name in (*experiment.strategies, *planned)
    }
    for alike in by_lack.values():
        chosen = sample_of(alike, PLAYED_ITEMS)
        weight = len(alike) / len(chosen)
        for job in chosen:
            with job.excusing():
                if (example := await job.open()) is None:
                    continue
                for name, strategy in job.strategies.items():
                    _add(rows[_row_name(name)], await stage.play(example, strategy), scales[name], weight)
                    rows[_row_name(name)]["results"] += weight

    rows |= fitting
    guessed = [
        name
        for name, row in rows.items()
        if (row["calls"] or row["fallback_calls"]) and (name in fitting or _is_guessed(name, scales))
    ]
    return Estimate(
        strategies={name: _forecast([row], prices) for name, row in rows.items()},
        total=_forecast(rows.values(), prices),
        assumptions=(
            *_about_fallback(experiment),
            *_assumptions(guessed, rows, prices, sum(map(is_control, planned))),
        ),
    )


def _add(row: dict[str, float], played: Played, scale: Scale, weight: float) -> None:
    row["output_limit"] += weight * played.output_limit * scale.get("calls", 1)
    row["fallback_limit"] += weight * played.fallback_limit * scale.get("fallback_calls", 1)
    for name, count in counts_of(played.unpaid).items():
        row[name] += weight * count * scale.get(name, 1)


def _row_name(name: str) -> str:
    return "controls" if is_control(name) else name


def _is_guessed(row_name: str, scales: Mapping[str, Scale]) -> bool:
    return any(not scale for name, scale in scales.items() if _row_name(name) == row_name)


def _forecast(rows: Iterable[Mapping[str, float]], prices: Prices | None) -> Forecast:
    parts = list(rows)

    def total(name: str) -> int:
        return sum(round(row[name]) for row in parts)

    def together(first: Usage, second: Usage) -> Usage:
        return first + second.as_fallback() if second.calls else first

    def at_limit(usage: Usage, limit: str) -> Usage:
        return usage.model_copy(update={"output_tokens": max(total(limit), usage.output_tokens or 0)})

    first = Usage.model_validate({count: total(count) for count in COUNTS})
    second = Usage.model_validate({count: total(name) for name, count in OF_FALLBACK.items()})
    usage = together(first, second)
    longest = together(at_limit(first, "output_limit"), at_limit(second, "fallback_limit"))
    return Forecast(
        **{count: getattr(usage, count) for count in COUNTS},
        results=total("results"),
        fallback_calls=total("fallback_calls"),
        money=usage.money(prices),
        money_at_limit=longest.money(prices),
    )


def _about_fallback(experiment: Experiment) -> Iterable[str]:
    if (fallback := experiment.fallback) is None:
        return
    if any(type(one) is OnFallback for one in experiment.strategies.values()):
        yield (
            f"To judge the cascade, {fallback.name} also answers every item alone, as fallback(...). "
            "`predict`, `ask` and `serve` pay it only for what is passed on."
        )
    yield (
        "A cascade is counted as if it passed on every answer that the first model has yet to give. "
        "Run without --fallback first, and the estimate has the true share."
    )
    if experiment.prices and experiment.prices.fallback is None:
        yield "Give --fallback-price-input and --fallback-price-output to see the fallback's money."


def _assumptions(
    guessed: Sequence[str], rows: Mapping[str, Mapping[str, float]], prices: Prices | None, controls: int
) -> Iterable[str]:
    yield "Saved calls are free, a shared call is counted once, and retries and a judge are left out."
    if measured := [name for name, row in rows.items() if row["calls"] and name not in guessed]:
        yield f"Scaled to the items already finished: {', '.join(measured)}."
    if guessed:
        yield (
            f"Guessed: {', '.join(guessed)}. A reply is {dry_run.REPLY_TOKENS} tokens, a token is "
            f"{dry_run.CHARACTERS_PER_TOKEN} characters or a {dry_run.PATCH_EDGE}-pixel square "
            f"({dry_run.MAX_IMAGE_TOKENS:,} at most an image), and a tool returns one picture."
        )
        yield (
            "Hidden reasoning, or a strategy whose rounds depend on the replies, can cost many times more. "
            "Try --limit 10 first. The next estimate of `eval` or `study` uses what those items cost."
        )
    if any(name.endswith(_FITTING) for name in rows):
        yield "Fitting is played with stand-ins too. A fit that needs real replies can cost more."
    if controls:
        yield f"The controls are {controls} results an item. A run sets that number by measured costs."
    if prices is None:
        yield "Give --price-input and --price-output to see money."
    elif prices.picture is None and any(row["bought_pictures"] for row in rows.values()):
        yield "Pictures would be bought. Give --price-picture to see money."
    else:
        yield "Money at limit is what it costs if every reply runs to --max-tokens."
