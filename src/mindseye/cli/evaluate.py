"""`mindseye eval`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from mindseye.cli import data_options as data_flag
from mindseye.cli import model_options as flag
from mindseye.cli import tool_options as tool_flag
from mindseye.cli.output import finish, tell

_RAY_ADDRESS = re.compile(r"auto|local|ray://.+|[^-].*:\d+")


class Command(flag.ListsStrategies):
    """Typer has no option whose value may be left out, as that of `--ray` may."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], ""], strict=False)
        filled = [
            "--ray=" if one == "--ray" and not _RAY_ADDRESS.fullmatch(after) else one for one, after in pairs
        ]
        return super().parse_args(ctx, filled)


def evaluate(
    data: data_flag.DataArgument,
    model: flag.ModelName = flag.DEFAULT_MODEL,
    strategies: Annotated[
        list[str] | None,
        typer.Option(
            "--strategies",
            "-s",
            metavar="A,B",
            help=f"By default direct,cot,caption. Any of {flag.STRATEGY_HELP}",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run folder. By default in runs/.")
    ] = None,
    limit: data_flag.LimitOption = None,
    controls: Annotated[
        bool,
        typer.Option("--controls", help="Also spend each strategy's compute on votes and on resolution."),
    ] = False,
    max_samples: Annotated[int, typer.Option(help="The most samples an item for the controls.")] = 32,
    as_json: flag.AsJson = False,
    seed: flag.Seed = 0,
    image_size: flag.ImageSize = None,
    enlarge: flag.Enlarge = False,
    temperature: flag.Temperature = 0.0,
    max_tokens: flag.MaxTokens = None,
    answer_by: flag.AnswerBy = "auto",
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Grades what rules cannot.")] = None,
    judge_base_url: Annotated[str | None, typer.Option(help="The judge's server, if not OpenAI's.")] = None,
    base_url: flag.BaseUrl = None,
    concurrency: flag.Concurrency = None,
    timeout: flag.Timeout = 120,
    requests_per_minute: flag.RequestsPerMinute = None,
    price_input: Annotated[float | None, typer.Option(help="The price of a million tokens read.")] = None,
    price_output: Annotated[float | None, typer.Option(help="The price of a million tokens written.")] = None,
    price_picture: Annotated[float | None, typer.Option(help="The price of one generated picture.")] = None,
    max_cost: Annotated[float | None, typer.Option(help="Stop when this command has spent so much.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate calls and cost, and run nothing.")
    ] = False,
    device: flag.Device = "auto",
    dtype: flag.Dtype = "auto",
    cache_mb: flag.CacheMb = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS]", help="Hold the model on Ray workers: HOST:PORT, or by default here."
        ),
    ] = None,
    ray_workers: Annotated[
        int | None, typer.Option(help="By default one a GPU, or else one a machine.")
    ] = None,
    detector: tool_flag.Detector = None,
    segmenter: tool_flag.Segmenter = None,
    depth_model: tool_flag.DepthModel = None,
    generator: tool_flag.Generator = None,
    generator_base_url: tool_flag.GeneratorBaseUrl = None,
    tools: tool_flag.ToolFiles = None,
    columns: data_flag.ColumnsOption = None,
    images: data_flag.ImagesOption = None,
    split: data_flag.SplitOption = None,
    subset: data_flag.SubsetOption = None,
    benchmark: data_flag.BenchmarkOption = None,
    answer_format: data_flag.AnswerFormatOption = "auto",
    allow_urls: data_flag.AllowUrlsOption = False,
) -> None:
    """Compare strategies on a set of questions. The same command goes on where it stopped."""
    options = flag.given(locals(), without=("as_json", "dry_run"))
    import asyncio

    options["columns"] = data_flag.data_options(columns=columns).columns
    if ray == "":
        options["ray"] = True
    try:
        asyncio.run(_run(options, as_json, dry_run))
    except KeyboardInterrupt:
        tell("Interrupted. Every finished call is saved: run the same command to go on.")
        raise typer.Exit(130) from None


async def _run(options: dict[str, Any], as_json: bool, dry_run: bool) -> None:
    from mindseye.api.evaluation import DEFAULT_STRATEGIES, Evaluation, StoppedMidway
    from mindseye.cli.command_line import command_line

    try:
        async with Evaluation.prepared(**{"strategies": DEFAULT_STRATEGIES, **options}) as evaluation:
            if dry_run:
                estimate = await evaluation.estimate()
                print(estimate.model_dump_json(indent=2) if as_json else estimate)
                return
            results = await evaluation.run(command_line())
    except StoppedMidway as stop:
        tell(f"Stopped early, so these results are partial. {stop}")
        finish(stop.results.summary, as_json)
        raise typer.Exit(1) from None
    finish(results.summary, as_json)
