"""`mindseye grade`: replies made elsewhere get the same grading, comparison and report."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.cli.command_line import command_line
from mindseye.cli.output import finish
from mindseye.core.options import DataOptions, ModelOptions, ScoreOptions


@flags.with_options(
    ScoreOptions,
    DataOptions,
    ModelOptions,
    without=set(DataOptions.model_fields) - {"answer_format", "images"},
)
def grade(
    file: Annotated[Path, typer.Argument(help="A table with the columns id, strategy, response and answer.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    model_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that wrote the replies, for the report.")
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A model to decide the open answers that rules cannot settle."),
    ] = None,
    scorer: flags.ScorerName = None,
    as_json: flags.AsJson = False,
    **options: Any,
) -> None:
    """Grade replies made elsewhere, compare their strategies and write the report."""
    from mindseye import api

    run = api.grade(
        file, out, model_name=model_name, judge=judge, scorer=scorer, command=command_line(), **options
    )
    finish(run.summary, as_json)
