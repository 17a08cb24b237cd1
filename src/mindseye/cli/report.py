"""`mindseye report`."""

from pathlib import Path
from typing import Annotated

import typer

from mindseye.cli import output
from mindseye.errors import InputError


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="A run folder, or several to compare.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="The page that compares several runs. By default comparison.html in the first."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Print a run's verdict and write its report.html, or compare several runs."""
    from mindseye import api
    from mindseye.report import compare_runs

    runs = list({run.resolve(): run for run in runs}.values())
    if len(runs) == 1:
        if out is not None:
            raise InputError(
                f"--out is for comparing several runs. One run's page is {runs[0] / 'report.html'}."
            )
        run = api.open_run(runs[0])
        run.report()
        output.finish(run.summary, as_json)
        return
    out = out or runs[0] / "comparison.html"
    compared = compare_runs(runs, out)
    output.show(compared, as_json)
    output.tell(f"Report: {out}")
    failed = [one for one in compared.runs if one.summary.errors]
    for one in failed:
        output.tell(f"In {one.path}:")
        output.tell_errors(one.summary)
    if failed:
        raise typer.Exit(1)
