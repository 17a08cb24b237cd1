"""What `mindseye probe` left in a run folder for the page."""

from dataclasses import dataclass, field

from mindseye.report.summary import Summary
from mindseye.report.tables import Table
from mindseye.store import RunFolder


@dataclass(frozen=True, kw_only=True)
class Probe(Table):
    strategy: str
    title: str
    note: str
    figures: dict[str, str] = field(default_factory=dict)
    """PNG files in base64, by name."""


def probes_of(folder: RunFolder, summary: Summary) -> list[Probe]:
    """Those of the strategies that the page shows."""
    saved = (Probe(**entry) for _, entry in sorted(folder.fact("probes", {}).items()))
    return [probe for probe in saved if probe.strategy in summary.strategies]
