"""The summary of a run. docs/report.md explains each key. Accuracies and lifts are shares, not per cent."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from mindseye.core.record import Record
from mindseye.core.units import Unit

Verdict = Literal["helps", "hurts", "no evidence"]
Kind = Literal["baseline", "control", "upper bound", "ablation", "cascade"]
Reading = Literal["content", "presence", "cannot tell"]
Cost = dict[str, int | float | None]
"""The fields of `Usage`, with `tokens` and `money`. None is unknown."""


class Score(Record):
    n: int
    """The items that were scored: errors and items with no gold answer are left out."""
    correct: int
    accuracy: float | None
    low: float | None
    high: float | None
    score: float | None = None
    """The mean of the scores that are tested. It is the accuracy, unless they are fractions or groups'."""
    score_low: float | None = None
    score_high: float | None = None


class Evidence(Record):
    """A strategy's crops, set against the data's gold boxes."""

    items: int
    """Those that have gold boxes and an answer."""
    cropped: int
    held: int
    """Those on which a crop held a gold box."""
    share: float
    """`held` over `items`."""
    with_box: Score
    without_box: Score


class PagesShown(Record):
    """The pages that a strategy showed the model, set against the data's `evidence_pages`."""

    items: int
    """Those that have evidence pages and an answer."""
    share: float
    """Of the items, those on which one was shown."""
    pages: float
    """The mean number of pages shown."""
    with_page: Score
    without_page: Score


class Cutoff(Record):
    """Keeping only the answers with at least this confidence."""

    threshold: float
    answered: float
    """The share of the cells."""
    score: float
    low: float
    high: float
    target: float | None = None


class Shortfall(Record):
    """A target that no threshold is shown to reach."""

    target: float
    labels: int
    """Counted in clusters."""
    labels_needed: int | None
    """None if more are unlikely to help."""
    reason: str


class Rate(Record):
    count: int
    of: int
    share: float | None
    low: float | None
    high: float | None


class CheckRates(Record):
    """Judged on what was written first, before any repair."""

    cells: int
    detection: Rate
    """Of the wrong cells, those that failed the check."""
    false_alarms: Rate
    """Of the right cells, those that failed it."""
    repairs: Rate
    """Of the wrong cells that failed it, those that ended right."""
    broken: Rate
    """Of the right cells that failed it, those that ended wrong."""


class FitCost(Record):
    """Of a strategy that learns. It is in none of the strategy's other costs."""

    fits: int
    examples: float
    """The mean number of labelled items that a fit saw."""
    cost: Cost
    """The mean of one fit."""
    total_cost: Cost


class StrategySummary(Score):
    items: int
    unparsed: int
    truncated: int
    errors: int
    cost: Cost
    """The mean over the items that did not end in an error."""
    total_cost: Cost
    groups: Score | None
    """Whole groups, each right only if all of its items are."""
    methods: dict[str, int]
    judged: int
    judge_cost: Cost | None
    evidence: Evidence | None = None
    pages: PagesShown | None = None
    fields: dict[str, Score] = Field(default_factory=dict)
    checks: dict[str, CheckRates] = Field(default_factory=dict)
    fitting: FitCost | None = None
    coverage: tuple[Cutoff, ...] = ()
    thresholds: tuple[Cutoff, ...] = ()
    """For each target that is shown to hold, the cutoff that lets the most through."""
    shortfalls: tuple[Shortfall, ...] = ()
    no_tool_worked: float | None = None
    """Where the model chooses its tools, the share of items on which no call of one worked."""


class Comparison(Record):
    strategy: str
    against: str
    kind: Kind
    n: int
    clusters: int
    lift: float
    low: float
    high: float
    better: int
    """The pairs in which the strategy has the higher score."""
    worse: int
    fixed: float
    """The score that it gained in those, summed."""
    broken: float
    p: float
    p_adjusted: float
    level: float = 0.05
    """What `p_adjusted` must be under: this look's part of the folder's 5%."""
    sequential: bool = False
    """Whether the interval is widened, because the results decided when to stop."""
    verdict: Verdict
    detectable: float | None
    more_items: int | None = None
    note: str | None = None
    """Why the verdict is not what the interval suggests, where that is so."""


class Contrast(Comparison):
    """`strategy` in `run`, set against `against` in `against_run`."""

    run: str
    against_run: str
    blind: str | None = None
    """With `--against`, why the guard says nothing, if it does."""

    @property
    def is_worse(self) -> bool:
        """Also where the loss lies in unreadable replies, which is a fault that a guard must catch."""
        return self.lift < 0 and self.p_adjusted < self.level


class Match(Record):
    """A control given one strategy's mean cost, or the reason why it could not be."""

    strategy: str
    control: str
    matched: bool
    setting: float | None = None
    """For example the number of samples, or how many times larger the longest edge is."""
    cost: float | None = None
    accuracy: float | None = None
    reason: str | None = None


class Point(Record):
    setting: float
    cost: float
    accuracy: float


class Finding(Record):
    """What the comparisons say about one strategy, in words."""

    strategy: str
    verdict: Verdict
    headline: str
    details: tuple[str, ...] = ()


class Ablation(Record):
    strategy: str
    reading: Reading
    headline: str
    details: tuple[str, ...] = ()


class Slice(Record):
    """A part of the items, with each strategy set against the baseline there."""

    name: str
    items: int
    strategies: dict[str, Score]
    comparisons: tuple[Comparison, ...]
    mean: float | None = None
    """Where the items were sorted by a measure, its mean in this part."""


class Breakdown(Record):
    source: str
    slices: tuple[Slice, ...]


class Correlation(Record):
    scale: str
    n: int
    spearman: float | None
    spearman_p: float | None
    pearson: float | None
    pearson_p: float | None


class Ratings(Record):
    rater: str
    source: Literal["model-labelled", "people"]
    means: dict[str, dict[str, float | None]]
    """By strategy: each scale's mean, the accuracy on the rated items, and their number `n`."""
    correlations: tuple[Correlation, ...]
    cost: Cost | None


class Way(Record):
    """A cascade, or another use of its two models."""

    score: float | None
    low: float | None
    high: float | None
    cost: float | None
    """The mean for an item."""
    lift: Comparison | None
    """The cascade's over this."""


class CascadeSummary(Record):
    strategy: str
    first: str
    second: str
    """The models."""
    items: int
    left_out: int
    passed_on: float
    """The share of the items of which any cell was."""
    passed_on_low: float
    passed_on_high: float
    cells_passed_on: float
    cells_to_review: float
    unit: Unit | None
    ways: dict[str, Way]
    """first, second, random and cascade."""
    headline: str


class Summary(Record):
    unfinished: str | None = None
    """What is missing, if the run did not reach its end."""
    model: str | None
    data: str | None
    synthetic: bool
    items: int
    clusters: int
    baseline: str | None
    unit: Unit | None
    scorer: str = "auto"
    score_by: Literal["item", "group"] = "item"
    imported: bool = False
    """Whether the replies were made elsewhere."""
    strategies: dict[str, StrategySummary]
    comparisons: tuple[Comparison, ...]
    advice: str | None = None
    """Which strategy to use, with its score and cost, and how sure that is."""
    advised: str | None = None
    conclusion: str | None
    """The findings in a sentence."""
    findings: tuple[Finding, ...]
    controls: tuple[Match, ...]
    curves: dict[str, tuple[Point, ...]]
    control_cost: Cost | None
    control_errors: int
    ablations: tuple[Ablation, ...]
    cascades: tuple[CascadeSummary, ...] = ()
    categories: tuple[Slice, ...]
    difficulty: Breakdown | None
    vbp: Breakdown | None
    ratings: tuple[Ratings, ...]
    error_messages: dict[str, int]
    """The commonest, with their counts."""
    warnings: tuple[str, ...]
    against: tuple[Contrast, ...] = ()
    """With `--against`."""
    report: Path | None = Field(default=None, exclude=True)
    """Where the page was written. It is left out of the JSON, which then depends on the results alone."""

    @property
    def measure(self) -> str:
        """What the lifts are in."""
        differs = any(one.score != one.accuracy for one in self.strategies.values())
        return "group score" if self.score_by == "group" else "score" if differs else "accuracy"

    @property
    def errors(self) -> int:
        """How many results ended in an error, those of the controls included."""
        return self.control_errors + sum(strategy.errors for strategy in self.strategies.values())
