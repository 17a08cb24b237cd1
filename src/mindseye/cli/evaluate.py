"""`mindseye eval`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from mindseye.cli import flags
from mindseye.cli.command_line import command_line
from mindseye.cli.output import finish, tell
from mindseye.cli.parsing import ListsStrategies
from mindseye.core.options import DEFAULT_MODEL, DataOptions, ModelOptions, RunOptions, Settings, ToolOptions

_RAY_ADDRESS = re.compile(r"auto|local|ray://.+|[^-].*:\d+")


class Command(ListsStrategies):
    """Typer has no option whose value may be left out, as that of `--ray` may."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], ""], strict=False)
        filled = [
            "--ray=" if one == "--ray" and not _RAY_ADDRESS.fullmatch(after) else one for one, after in pairs
        ]
        return super().parse_args(ctx, filled)


@flags.with_options(Settings, RunOptions, DataOptions, ModelOptions, ToolOptions, without=["progress"])
def evaluate(
    data: flags.Data,
    model: flags.ModelName = DEFAULT_MODEL,
    strategies: Annotated[
        list[str] | None,
        typer.Option(
            "--strategies",
            "-s",
            metavar="A,B",
            help=f"By default direct,cot,caption. Any of {flags.STRATEGY_HELP}",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run folder. By default in runs/.")
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Grades what rules cannot.")] = None,
    scorer: flags.ScorerName = None,
    tools: flags.ToolFiles = None,
    control: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A Python file of controls, to add to --controls."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate calls and cost, and run nothing.")
    ] = False,
    as_json: flags.AsJson = False,
    **options: Any,
) -> None:
    """Compare strategies on a set of questions. The same command goes on where it stopped."""
    from mindseye import api
    from mindseye.api.evaluation import DEFAULT_STRATEGIES, StoppedMidway

    options |= {"model": model, "strategies": strategies or DEFAULT_STRATEGIES, "out": out, "judge": judge}
    options |= {"scorer": scorer, "tools": tools or (), "controls": control or options.get("controls", False)}
    if options.get("ray") == "":
        options["ray"] = True
    try:
        if dry_run:
            estimate = api.estimate(data, **options)
            print(estimate.model_dump_json(indent=2) if as_json else estimate)
        else:
            finish(api.evaluate(data, command=command_line(), **options).summary, as_json)
    except StoppedMidway as stop:
        tell(f"Stopped early, so these results are partial. {stop}")
        finish(stop.results.summary, as_json)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        tell("Interrupted. Every finished call is saved: run the same command to go on.")
        raise typer.Exit(130) from None
