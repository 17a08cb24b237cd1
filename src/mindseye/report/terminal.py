"""The summary as plain text. The verdict comes last, where the eye rests when a command ends."""

from mindseye.io.terminal import grid, join, paragraphs
from mindseye.report import tables
from mindseye.report.sections import Section, sections
from mindseye.verdict import wording
from mindseye.verdict.summary import Summary


class PrintedSummary(Summary):
    def __str__(self) -> str:
        lines = verdict(self)
        return join(
            [
                paragraphs(filter(None, [self.unfinished, tables.subject(self)])),
                *map(block, sorted(sections(self), key=lambda section: section.name == "lifts")),
                paragraphs(f"Note: {warning}" for warning in self.warnings),
                lines and ["Verdict", *lines],
                paragraphs(tables.against_lines(self)),
            ]
        )


def printed(summary: Summary) -> Summary:
    """The same summary, which `print` shows as the table and the verdict."""
    return PrintedSummary(**dict(summary))


def block(section: Section) -> list[str]:
    title = [] if section.name in ("accuracy", "lifts") else [section.title]
    return [*paragraphs(title), *grid(section.table), *paragraphs(section.notes)]


def verdict(summary: Summary) -> list[str]:
    """The advice, and then only what the table of lifts does not say."""
    by_detail: dict[str, list[str]] = {}
    for finding in summary.findings:
        for detail in finding.details:
            by_detail.setdefault(detail, []).append(finding.strategy)
    points = [one.headline for one in summary.cascades]
    points += [f"{wording.listed(names)}: {detail}" for detail, names in by_detail.items()]
    points += [" ".join([one.headline, *one.details]) for one in summary.ablations]
    points += filter(None, [tables.missing_controls(summary)])
    return [*paragraphs(filter(None, [summary.advice])), *paragraphs(points, "- ")]
