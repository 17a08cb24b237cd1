"""What the probe commands share: a question or a run to look at, and the printing of the result."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mindseye.cli import model_options as flag
from mindseye.cli import tool_options as tool_flag
from mindseye.core.errors import InputError

if TYPE_CHECKING:
    from mindseye.probes.findings import Findings
    from mindseye.probes.plans import Plan

DEFAULT_STRATEGY = "caption"
_FOR_BOTH = ("plan", "paths", "model", "strategy", "out", "limit", "as_json", "seed", "device")


def probe(
    plan: "Plan",
    paths: Annotated[list[Path], typer.Argument(metavar="IMAGE... | RUN", help="Images, or a run folder.")],
    *,
    question: Annotated[
        str | None, typer.Option("--question", "-q", help="What to ask of the images.")
    ] = None,
    choices: Annotated[list[str] | None, typer.Option("--choice", "-c", help="One option each.")] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", help="hf/ORG/NAME or hf/FOLDER. A run uses its own.")
    ] = None,
    strategy: Annotated[
        str | None,
        typer.Option(
            "--strategy", "-s", help=f"By default {DEFAULT_STRATEGY}, or a run's first with a thought."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For figures and numbers. In a run, RUN/probes.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Probe only a run's first items.")] = None,
    as_json: flag.AsJson = False,
    seed: flag.Seed = 0,
    image_size: flag.ImageSize = None,
    enlarge: flag.Enlarge = False,
    max_tokens: flag.MaxTokens = None,
    base_url: Annotated[str | None, typer.Option(hidden=True)] = None,
    device: flag.Device = "auto",
    dtype: Annotated[str | None, typer.Option(help="auto, float32, bfloat16 or float16.")] = None,
    detector: tool_flag.Detector = None,
    generator: tool_flag.Generator = None,
    tools: tool_flag.ToolFiles = None,
) -> None:
    asking = {
        name: value for name, value in flag.given(locals(), without=_FOR_BOTH).items() if value is not False
    }
    if base_url or model:
        _refuse_remote(model or "a model at --base-url", remote=bool(base_url))
    if len(paths) == 1 and paths[0].is_dir():
        if asking:
            raise InputError(
                f"A run is probed with its own questions and settings. Leave out {', '.join(asking)}."
            )
        findings, files = _on_run(plan, paths[0], model, strategy, limit, out, device)
    else:
        if question is None:
            raise InputError(f"{paths[0]} is not a run folder. For an image, give a question with -q.")
        if limit or getattr(plan, "against", None):
            raise InputError("--limit and --against are for a run folder. Leave them out for one question.")
        options = {**asking, "seed": seed, "device": device}
        findings, files = _on_question(plan, paths, model, strategy or DEFAULT_STRATEGY, out, options)
    _show(findings, files, as_json)


def _refuse_remote(name: str, *, remote: bool = False) -> None:
    if remote or name.startswith("openai/"):
        raise InputError(
            f"A server does not show attention, so the probes cannot look inside {name}. "
            "Use a local model, as in -m hf/ORG/NAME."
        )


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}. Use another --out.") from error


def _on_question(
    plan: "Plan",
    paths: list[Path],
    name: str | None,
    strategy: str,
    out: Path | None,
    options: dict[str, Any],
) -> tuple["Findings", list[Path]]:
    import asyncio

    from mindseye import api
    from mindseye.cli.output import tell
    from mindseye.registry import load_strategies

    strategy_name, *others = load_strategies(strategy)
    if others:
        raise InputError("A probe takes one strategy at a time.")
    images = tuple(map(api.Image.open, paths))
    if out:
        _make_folder(out)
    from mindseye.runner import probing

    model = api.load_model(
        name or flag.DEFAULT_MODEL, device=options["device"], dtype=options.pop("dtype", "auto")
    )
    prober = probing.Prober(model, plan)
    result = api.ask(images, model=model, strategy=strategy, **options)
    problem = api.Problem(question=options["question"], images=images, choices=options.get("choices", ()))
    try:
        findings = asyncio.run(
            prober.one(api.Example(id="question", problem=problem), strategy_name, result.trace)
        )
    except api.ModelError as error:
        tell(f"Error: {error}")
        raise typer.Exit(1) from error
    tell(f"Answer: {result.answer or result.status}")
    return findings, probing.save(findings, out) if out else []


def _on_run(
    plan: "Plan",
    run: Path,
    name: str | None,
    strategy: str | None,
    limit: int | None,
    out: Path | None,
    device: str,
) -> tuple["Findings", list[Path]]:
    import asyncio

    from mindseye import api
    from mindseye.cli.output import tell
    from mindseye.report import publish
    from mindseye.runner.progress import Progress
    from mindseye.store import RunFolder

    with RunFolder(run) as folder:
        used = folder.facts.settings
        _refuse_remote(used.get("model", ""))
        if "revision" not in used:
            raise InputError(f"{run} was not made by a local model. Run `mindseye eval` with -m hf/ORG/NAME.")
        from mindseye.runner import probing

        strategy = strategy or probing.default_strategy(folder)
        for each in filter(None, [strategy, getattr(plan, "against", None)]):
            probing.finished_items(folder, [each], 1)
    _make_folder(out := out or run / "probes")
    place = used["model"].removeprefix("hf/")
    in_folder = place.startswith(("/", ".", "~")) or Path(place).is_dir()
    name = name or (used["model"] if in_folder else f"{used['model']}@{used['revision']}")
    with RunFolder(run, writable=True) as folder:
        model = api.load_model(name, device=device, dtype=used["dtype"])
        probing.check_same_model(folder, model)
        findings = asyncio.run(probing.Prober(model, plan).run(folder, strategy, limit, Progress(shown=True)))
        files = probing.save(findings, out, folder)
        tell(f"Report: {publish(folder).report}")
    return findings, files


def _show(findings: "Findings", files: list[Path], as_json: bool) -> None:
    from mindseye.cli import output
    from mindseye.report import tables, terminal

    if as_json:
        print(json.dumps({**findings.as_json(), "files": list(map(str, files))}, indent=2))
    else:
        table = terminal.grid(tables.Table(*findings.table()))
        print(
            terminal.join(
                [terminal.paragraphs([findings.title]), table, terminal.paragraphs([findings.note])]
            )
        )
    output.tell(f"Saved {', '.join(map(str, files))}." if files else "Give --out DIR for the figures.")
    if findings.errors:
        output.tell(f"{sum(findings.errors.values()):,} items could not be probed, and are left out:")
        output.tell_counts(findings.errors)
        raise typer.Exit(1)
