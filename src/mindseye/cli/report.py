"""`mindseye report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Print a run's verdict and write its report.html."""
    from mindseye.cli.output import finish
    from mindseye.report import publish
    from mindseye.store import RunFolder

    with RunFolder(run) as folder:
        summary = publish(folder)
    finish(summary, as_json)
