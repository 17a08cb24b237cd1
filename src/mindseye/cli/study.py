"""`mindseye study`."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.cli.output import resumable, show, tell
from mindseye.cli.parsing import OptionalRay
from mindseye.core.options import DataOptions, ModelOptions, RunOptions, Settings, ToolOptions

Command = OptionalRay


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every run of a study would give the same ones."""
    said: dict[str, logging.LogRecord] = {}

    def is_first(record: logging.LogRecord) -> bool:
        return said.setdefault(record.getMessage(), record) is record

    with ExitStack() as filtering:
        for handler in logging.getLogger().handlers:
            handler.addFilter(is_first)
            filtering.callback(handler.removeFilter, is_first)
        yield


# How a data set is read is said in the file, where each has its own keys.
@flags.with_options(
    Settings,
    RunOptions,
    DataOptions,
    ModelOptions,
    ToolOptions,
    without={"progress", *DataOptions.model_fields} - {"limit"},
)
@resumable()
@_each_warning_once()
def study(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="eval's flags as keys, with `data`.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/FILE beside it.")] = None,
    model: Annotated[
        list[str] | None, typer.Option("--model", "-m", help="In place of the file's. Repeat for several.")
    ] = None,
    strategies: Annotated[
        list[str] | None, typer.Option("--strategies", "-s", metavar="A,B", help="In place of the file's.")
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Grades what rules cannot.")] = None,
    dry_run: flags.DryRun = False,
    as_json: flags.AsJson = False,
    **keys: Any,
) -> None:
    """Try several models, sizes and strategies, and recommend the cheapest that is good enough.

    A flag takes the place of the file's key of that name.
    """
    from mindseye.api import studying

    named = {"model": model, "strategies": strategies, "judge": judge}
    keys |= {name: value for name, value in named.items() if value}
    if dry_run:
        show(studying.estimate_study(file, out, **keys), as_json)
        return
    found = studying.study(file, out, **keys)
    show(found, as_json)
    tell(f"Report: {found.report}")
    if found.against:
        tell(f"Worse than in the earlier run: {', '.join(found.against)}.")
    for reason in found.blind:
        tell(f"The guard says nothing: {reason}.")
    if found.errors:
        tell(f"Errors: {found.errors:,}. Each run's report has their messages.")
    if found.against or not (found.cheapest_by_unit or (found.errors and not found.target)):
        raise typer.Exit(3)
    if found.blind:
        raise typer.Exit(2)
    if found.errors:
        raise typer.Exit(1)
