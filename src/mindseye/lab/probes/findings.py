"""A probe's result over one item or many, as numbers and as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from mindseye.core.image import Image
from mindseye.lab.probes.means import summarise
from mindseye.lab.probes.plans import Attention, Knockout, Measured, Plan
from mindseye.stats import Clusters

NO_VALUE = "-"
# The key in `summary`, its name, and its format.
ATTENTION_ROWS = (
    ("image", "Image's share", ".2%"),
    ("image_without_thought", "Image's share without the thought", ".2%"),
    ("image_change", "  change", "+.2%"),
    ("image_change_beyond_dilution", "  change beyond dilution", "+.2%"),
    ("thought", "Thought's share", ".2%"),
    ("thought_minus_image", "  minus the image's", "+.2%"),
    ("image_per_token", "Share of one image token", ".4%"),
    ("thought_per_token", "Share of one thought token", ".4%"),
    ("thought_depth", "Thought's attention in the deeper half", ".1%"),
    ("image_depth", "Image's, without the thought", ".1%"),
    ("depth_gap", "  difference", "+.1%"),
)
FLOW_ROWS = (
    ("thought_part_of_reasoning", "Into the reasoning: from the thought, not the image", ".1%"),
    ("thought_part_of_reasoning_per_pair", "  for each pair of tokens", ".1%"),
    ("thought_part_of_answer", "Into the answer: from the thought, not the image", ".1%"),
    ("image_part_to_thought", "Out of the image: to the thought, not the reasoning", ".1%"),
)
# Student's interval knows no bounds, but these lie from 0 to 1. The others are differences.
SHARES = {key for key, _, form in (*ATTENTION_ROWS, *FLOW_ROWS) if not form.startswith("+")}
KNOCKOUT_COLUMNS = (
    ("change", "change in probability", "+.3f"),
    ("control_change", "control", "+.3f"),
    ("beyond_control", "beyond control", "+.3f"),
    ("flipped", "flips", ".0%"),
    ("control_flipped", "control flips", ".0%"),
)


@dataclass(frozen=True)
class Probed:
    """One item."""

    id: str
    measured: Measured
    images: Sequence[Image]
    """Those of the answering call, in the order of the maps."""
    shares: Sequence[object] = ()
    """Items with one of these in common are not independent."""


class Findings:
    def __init__(
        self, plan: Plan, model: str, strategy: str, items: Sequence[Probed], errors: Mapping[str, int]
    ) -> None:
        self.plan, self.model, self.strategy, self.items, self.errors = plan, model, strategy, items, errors
        self.files: list[Path] = []
        clusters = Clusters()
        for item in items:
            clusters.add(item.shares)
        self._labels = clusters.labels()
        self.means, self.low, self.high = summarise([item.measured.values for item in items], self._labels)
        for ends in (self.low.get("summary", {}), self.high.get("summary", {})):
            for key in SHARES & ends.keys():
                ends[key] = ends[key] and min(max(ends[key], 0.0), 1.0)

    @property
    def title(self) -> str:
        count = len(self.items)
        return f"{self.plan.name.capitalize()} of {self.strategy}, {count:,} item{'s' * (count != 1)}"

    @property
    def note(self) -> str:
        if isinstance(self.plan, Attention):
            other = (
                f"the trace of {self.plan.against}" if self.plan.against else "the same trace with it cut out"
            )
            what = (
                "Attention of the token before the answer, over heads and layers. "
                f"Without the thought is {other}."
            )
        elif isinstance(self.plan, Knockout):
            what = (
                "The text is held fixed while attention is blocked. The control blocks as many random tokens."
            )
        else:
            what = "Parts of the saliency of attention for the answer, over all layers. Even is 50%."
        return what + (" Means have 95% intervals, each uncorrected." if len(self.items) > 1 else "")

    def at(self, *path: str | int) -> tuple[Any, Any, Any]:
        """The mean at this place in the tree, and the ends of its interval."""
        mean, low, high = (reduce(getitem, path, tree) for tree in (self.means, self.low, self.high))
        return mean, low, high

    def as_json(self) -> dict[str, Any]:
        return {
            "probe": self.plan.name,
            "options": self.plan.model_dump(mode="json"),
            "model": self.model,
            "strategy": self.strategy,
            "items": len(self.items),
            "clusters": len(set(self._labels)),
            "errors": dict(self.errors),
            **self.means,
            **(self._of_one() if len(self.items) == 1 else {"low": self.low, "high": self.high}),
        }

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The header and the rows."""
        if not isinstance(self.plan, Knockout):
            rows = ATTENTION_ROWS if isinstance(self.plan, Attention) else FLOW_ROWS
            return ["measure", "value"], [
                [name, self._cell(form, "summary", key)] for key, name, form in rows
            ]
        return ["blocked", *(name for _, name, _ in KNOCKOUT_COLUMNS)], [
            [
                f"{row['from']} to {row['to']}, layers {row['layers']}"
                + ("" if row["pairs"] else " (no such path)"),
                *(
                    self._cell(form, "knockouts", index, key) if row["pairs"] else NO_VALUE
                    for key, _, form in KNOCKOUT_COLUMNS
                ),
            ]
            for index, row in enumerate(self.means["knockouts"])
        ]

    def _of_one(self) -> dict[str, Any]:
        measured = self.items[0].measured
        maps = {"maps": [each.model_dump(mode="json") for each in measured.maps]} if measured.maps else {}
        return {**measured.details, **maps}

    def _cell(self, form: str, *path: str | int) -> str:
        mean, low, high = self.at(*path)
        if mean is None:
            return NO_VALUE
        if isinstance(mean, bool):
            return "yes" if mean else "no"
        return f"{mean:{form}}" + ("" if low is None else f" ({low:{form}} to {high:{form}})")
