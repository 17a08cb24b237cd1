"""`mindseye export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mindseye.cli.output import tell


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    parquet = "parquet"
    chat = "chat"


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")],
    kind: Annotated[
        Format | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="By default as --out ends, or else jsonl. chat: right traces, for fine-tuning.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="The file to write. Without it, text is printed and Parquet goes to RUN/results.parquet."
        ),
    ] = None,
) -> None:
    """Write a row for each item and strategy."""
    from mindseye import api

    if written := api.open_run(run).export(out, kind.value if kind else None):
        tell(f"Wrote {written}")
