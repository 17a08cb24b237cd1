"""What a run folder knows about the run as a whole. Each field is a row of the table `facts`, in JSON."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field

from mindseye.core.record import Record
from mindseye.core.units import Unit
from mindseye.core.usage import Prices, Usage


class Data(Record):
    name: str | None = None
    synthetic: bool = False


class Marks(Record):
    """One rater's."""

    source: Literal["model-labelled", "people"]
    scores: dict[str, dict[str, dict[str, int]]]
    """By strategy, item and scale."""
    cost: Usage | None = None


class Descriptions(Record):
    source: str
    tokens: dict[str, float]
    """By item, how long the description of its image is."""


class VbpScores(Record):
    source: str
    scores: dict[str, float]


class SavedProbe(Record):
    strategy: str
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    figures: dict[str, str] = Field(default_factory=dict)
    """PNG files in base64, by name."""


class SavedControl(Record):
    """A user's control."""

    pool: str
    upper_bound: bool
    rungs: dict[Unit, dict[str, list[tuple[float, float, float]]]]
    """By unit and item: setting, score and cost."""


class Look(Record):
    """Comparisons that were tested together, and the part of the folder's 5% that they were given."""

    tests: dict[str, str]
    """For each comparison, a digest of the items that it was tested on."""
    clusters: int
    whole: bool
    """Whether it covered all the items of the data."""
    level: float
    sequential: bool = False
    """Whether the results decided when to stop."""
    settled: tuple[str, ...] = ()
    spent: bool = True
    """False if it gave every comparison a verdict, or could not have given one."""


class Fit(Record):
    """A strategy's `fit` on the items outside one fold."""

    state: str
    """The digest of what it gave."""
    examples: int
    cost: Usage
    seconds: float


class Fitting(Record):
    """What a strategy's results rest on, apart from its own settings. Its cost is in no outcome."""

    taught_on: str
    """The digest of the items, their labels and their folds."""
    folds: int
    fitted: dict[int, Fit] = Field(default_factory=dict)

    @property
    def cost(self) -> Usage:
        return Usage.total(fit.cost for fit in self.fitted.values())


class SavedCascade(Record):
    """The names under which the folder has each model's results alone."""

    first: str
    second: str
    review_below: float | None = None


class Facts(Record):
    model_config = ConfigDict(extra="ignore")

    settings: dict[str, Any] = Field(default_factory=dict)
    """The model's and the run's."""
    unfinished: str | None = None
    """Why the last command did not reach its end."""
    scorer: str = "auto"
    score_by: Literal["item", "group"] = "item"
    target: float | None = None
    min_lift: float = 0.05
    data: Data | None = None
    command: list[str] | None = None
    earlier_commands: list[list[str]] = Field(default_factory=list)
    looks: list[Look] | None = None
    """None in a folder from before looks were counted."""
    prices: Prices | None = None
    tools: dict[str, dict[str, Any]] = Field(default_factory=dict)
    unavailable_tools: dict[str, str] = Field(default_factory=dict)
    versions: dict[str, str] = Field(default_factory=dict)
    ratings: dict[str, Marks] = Field(default_factory=dict)
    """By rater."""
    descriptions: Descriptions | None = None
    vbp: VbpScores | None = None
    probes: dict[str, SavedProbe] = Field(default_factory=dict)
    controls: dict[str, SavedControl] = Field(default_factory=dict)
    fits: dict[str, Fitting] = Field(default_factory=dict)
    """For each strategy that learns."""
    fallback: dict[str, Any] = Field(default_factory=dict)
    """The second model's settings, in a run that has one."""
    cascades: dict[str, SavedCascade] = Field(default_factory=dict)

    @property
    def on_fallback(self) -> set[str]:
        """The results that the second model had a part in. `-s` does not take their names."""
        return {*self.cascades, *(one.second for one in self.cascades.values())}

    @property
    def imported(self) -> bool:
        return "replies" in self.settings

    def commands_with(self, command: Sequence[str] | None) -> dict[str, Any]:
        """The facts to record when one more command adds to the folder."""
        last = list(command) if command else None
        earlier = [one for one in (*self.earlier_commands, self.command) if one and one != last]
        return {"command": last, "earlier_commands": earlier}
