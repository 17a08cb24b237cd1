"""`mindseye predict`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.cli.output import tell, tell_counts
from mindseye.cli.parsing import ListsStrategies
from mindseye.core.options import (
    DEFAULT_MODEL,
    DataOptions,
    ModelOptions,
    PredictOptions,
    Settings,
    ToolOptions,
)

Command = ListsStrategies


@flags.with_options(DataOptions, PredictOptions, Settings, ModelOptions, ToolOptions, without=["progress"])
def predict(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Pictures, PDFs, folders of them, or a data file.")
    ],
    out: Annotated[Path, typer.Option(help="The sheet: .csv, .xlsx, .jsonl or .parquet.")] = Path(
        "answers.csv"
    ),
    model: flags.ModelName = DEFAULT_MODEL,
    strategy: Annotated[str, typer.Option("--strategy", "-s", help=f"One of {flags.STRATEGY_HELP}")] = "auto",
    tools: flags.ToolFiles = None,
    **options: Any,
) -> None:
    """Answer a question for each of your files, into a sheet. The same command goes on where it stopped."""
    from mindseye import api

    try:
        made = api.predict(paths, out=out, model=model, strategy=strategy, tools=tools or (), **options)
    except KeyboardInterrupt:
        tell("Interrupted. Every finished call is saved: run the same command to go on.")
        raise typer.Exit(130) from None
    tell(str(made))
    if errors := Counter(row["error"] for row in made.rows if row["status"] == "error"):
        tell_counts(errors)
        raise typer.Exit(1)
