"""`mindseye export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mindseye.core.errors import InputError


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    parquet = "parquet"


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")],
    kind: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="By default as --out ends, or else jsonl."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="The file to write. Without it, text is printed and Parquet goes to RUN/results.parquet."
        ),
    ] = None,
) -> None:
    """Write a row for each item and strategy."""
    from mindseye import report
    from mindseye.cli.output import tell
    from mindseye.store import RunFolder

    if kind is None:
        ending = out.suffix.lower().lstrip(".") if out else ""
        if ending not in ("", *Format):
            raise InputError(f"Cannot tell the format from {out}. Add --format jsonl, csv or parquet.")
        kind = Format(ending or "jsonl")
    if out is None and kind is Format.parquet:
        out = run / "results.parquet"
    with RunFolder(run) as folder:
        report.export(report.rows(folder), kind, out)
    if out is not None:
        tell(f"Wrote {out}")
