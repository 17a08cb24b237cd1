"""`mindseye vbp`: the Visual Benefit Potential of real problems."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mindseye.cli import data_options as data
from mindseye.cli import model_options as flags
from mindseye.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mindseye.calibration.features import Estimates
    from mindseye.core.problem import Example


def vbp(
    source: Annotated[
        str | None, typer.Argument(metavar="DATA", help="As for eval. With --run, it may be left out.")
    ] = None,
    run: Annotated[
        Path | None,
        typer.Option("--run", metavar="RUN", help="Plot the scores against lift in this run's report."),
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", help="Labels the problems that hold no figure.")
    ] = None,
    label_all: Annotated[
        bool, typer.Option("--label-all", help="Have the model label every problem.")
    ] = False,
    limit: data.LimitOption = None,
    columns: data.ColumnsOption = None,
    images: data.ImagesOption = None,
    split: data.SplitOption = None,
    subset: data.SubsetOption = None,
    benchmark: data.BenchmarkOption = None,
    answer_format: data.AnswerFormatOption = "auto",
    allow_urls: data.AllowUrlsOption = False,
    seed: flags.Seed = 0,
    image_size: flags.ImageSize = None,
    base_url: flags.BaseUrl = None,
    concurrency: flags.Concurrency = None,
    device: flags.Device = "auto",
    dtype: flags.Dtype = "auto",
    as_json: flags.AsJson = False,
) -> None:
    """Estimate how much each problem stands to gain from pictures, from its structure or by a model."""
    import asyncio

    from mindseye.api.options import load_model, pick
    from mindseye.calibration import estimate_vbp
    from mindseye.cli import output
    from mindseye.datasets import load
    from mindseye.runner.progress import Progress
    from mindseye.session import Settings

    if source is None and run is None:
        raise InputError("Give DATA, or --run RUN to score the items of a run.")
    if label_all and model is None:
        raise InputError("--label-all needs a model. Name one with -m.")
    settings = pick(Settings, {"seed": seed, "image_size": image_size})
    options = data.data_options(
        columns=columns,
        images=images,
        split=split,
        subset=subset,
        benchmark=benchmark,
        answer_format=answer_format,
        allow_urls=allow_urls,
    )
    examples = load(source, options, limit=limit, seed=seed).examples if source else ()
    if run is not None:
        examples = _in_run(run, examples)[:limit]
    labeller = (
        load_model(model, base_url=base_url, concurrency=concurrency, device=device, dtype=dtype)
        if model
        else None
    )
    with Progress(shown=labeller is not None).stage("Labelling", len(examples)) as advance:
        work = estimate_vbp(
            examples, labeller, settings=settings, use_structure=not label_all, advance=advance
        )
        result = asyncio.run(work)
    if not (result.items or result.errors):
        raise InputError(
            "No problem holds a figure to count features in. Name a model to label them, with -m."
        )
    if as_json:
        output.show(result, as_json)
    else:
        print(_render(result))
    if result.unscored:
        advice = "The model's calls failed:" if result.errors else "They hold no figure; label them with -m."
        output.tell(f"Problems with no score: {len(result.unscored):,}. {advice}")
        output.tell_counts(result.errors)
    if run is not None and result.items:
        output.tell(f"Report: {_save(run, result)}")
    if result.errors:
        raise typer.Exit(1)


def _in_run(run: Path, examples: "Sequence[Example]") -> "Sequence[Example]":
    """The examples that the run has too, or else all of the run's."""
    from mindseye.store import RunFolder

    with RunFolder(run) as folder:
        stored = {example.id: example for example in folder.examples()}
    shared = [example for example in examples if example.id in stored]
    if examples and (not shared or any(stored[each.id].problem != each.problem for each in shared)):
        raise InputError(f"{run} was run on other problems. Leave out DATA to score the run's own.")
    return shared or list(stored.values())


def _save(run: Path, result: "Estimates") -> object:
    from mindseye.report import publish
    from mindseye.store import RunFolder
    from mindseye.store.facts import Facts, VbpScores

    with RunFolder(run, writable=True) as folder:
        scores = {item.id: item.vbp for item in result.items}
        folder.record(Facts(vbp=VbpScores(source=result.source, scores=scores)))
        return publish(folder).report


def _render(result: "Estimates") -> str:
    from statistics import fmean

    from mindseye.report import terminal
    from mindseye.report.tables import Table
    from mindseye.simulation.vbp import band

    groups: dict[tuple[str, str], list[float]] = {}
    for item in result.items:
        groups.setdefault((item.category or "all", item.source), []).append(item.vbp)
    rows = [
        [*key, band(fmean(scores)), f"{len(scores):,}", *(f"{of(scores):.3f}" for of in (fmean, min, max))]
        for key, scores in groups.items()
    ]
    header = ["category", "features", "band", "problems", "mean VBP", "lowest", "highest"]
    return "\n".join(terminal.grid(Table(header, rows, (0, 1, 2))))
