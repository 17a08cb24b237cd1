"""`mindseye grade`: replies made elsewhere get the same grading, comparison and report."""

from pathlib import Path
from typing import Annotated

import typer

from mindseye.cli import data_options, model_options
from mindseye.core.errors import InputError


def grade(
    file: Annotated[Path, typer.Argument(help="A table with the columns id, strategy, response and answer.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    model_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that wrote the replies, for the report.")
    ] = None,
    answer_format: data_options.AnswerFormatOption = "auto",
    judge: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A model to decide the open answers that rules cannot settle."),
    ] = None,
    base_url: model_options.BaseUrl = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Calls to the judge at once.")
    ] = None,
    as_json: model_options.AsJson = False,
) -> None:
    """Grade replies made elsewhere, compare their strategies and write the report."""
    import asyncio

    from mindseye.cli.command_line import command_line
    from mindseye.cli.output import finish
    from mindseye.registry import ModelOptions, load_model
    from mindseye.report import publish
    from mindseye.runner.replies import grade_file
    from mindseye.store import RunFolder

    if judge is None and (base_url or concurrency):
        raise InputError("--base-url and --concurrency are for a judge. Add --judge openai/NAME.")
    options = ModelOptions(base_url=base_url, concurrency=concurrency)
    work = grade_file(
        file,
        out,
        model_name=model_name,
        judge=load_model(judge, options) if judge else None,
        answer_format=data_options.data_options(answer_format=answer_format).answer_format,
        command=command_line(),
        progress=True,
    )
    with RunFolder(asyncio.run(work)) as folder:
        summary = publish(folder)
    finish(summary, as_json)
