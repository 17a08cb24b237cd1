"""`mindseye calibrate`: measure what a checker catches."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mindseye.cli import model_options as flags
from mindseye.core.errors import unknown_name

if TYPE_CHECKING:
    from mindseye.calibration import Calibration

EXACT_PAIRS, MODEL_PAIRS, MAX_PAIRS = 120, 12, 10_000


class CheckerName(StrEnum):
    exact = "exact"
    vision = "vision"
    both = "both"


def calibrate(
    checker: Annotated[CheckerName, typer.Option(help="vision and both need a model.")] = CheckerName.exact,
    model: flags.ModelName = flags.DEFAULT_MODEL,
    domains: Annotated[
        list[str] | None, typer.Option("--domain", "--domains", metavar="A,B", help="By default, all ten.")
    ] = None,
    pairs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_PAIRS,
            help=f"Right states a domain, and as many wrong. {EXACT_PAIRS} for exact, else {MODEL_PAIRS}.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="TOML", help="Write the rates for `simulate`.")] = None,
    seed: flags.Seed = 0,
    image_size: flags.ImageSize = None,
    max_tokens: flags.MaxTokens = None,
    base_url: flags.BaseUrl = None,
    concurrency: flags.Concurrency = None,
    timeout: flags.Timeout = 120,
    device: flags.Device = "auto",
    dtype: flags.Dtype = "auto",
    as_json: flags.AsJson = False,
) -> None:
    """Measure a checker's detection and false-alarm rates on generated derivations."""
    import asyncio

    from mindseye import calibration
    from mindseye.api.options import load_model, pick
    from mindseye.cli import output
    from mindseye.runner.progress import Progress
    from mindseye.session import Settings
    from mindseye.simulation.files import writing

    chosen = _domains(",".join(domains or ()))
    settings = pick(Settings, {"seed": seed, "image_size": image_size, "max_tokens": max_tokens})
    if out is not None:
        # Found out now, a bad path costs no model calls.
        with writing(out):
            existed = out.exists()
            out.open("a").close()
            if not existed:
                out.unlink()
    options = {
        "base_url": base_url,
        "concurrency": concurrency,
        "timeout": timeout,
        "device": device,
        "dtype": dtype,
    }
    looker = None if checker == "exact" else load_model(model, **options)
    pairs = pairs or (MODEL_PAIRS if looker else EXACT_PAIRS)
    with Progress(shown=True).stage("Checking", 2 * pairs * len(chosen)) as advance:
        result = asyncio.run(
            calibration.calibrate(
                checker.value, looker, domains=chosen, pairs=pairs, settings=settings, advance=advance
            )
        )
    if as_json:
        output.show(result, as_json)
    else:
        print(_render(result))
    if out is not None and any(rates.detection is not None for rates in result.domains.values()):
        result.write(out)
        output.tell(f"Wrote {out}. Give it to `mindseye simulate` with --config.")
    if result.errors:
        output.tell("Some calls to the model failed, and their states are left out:")
        output.tell_counts(result.errors)
        raise typer.Exit(1)


def _domains(typed: str) -> list[str]:
    from mindseye.simulation import DOMAINS
    from mindseye.simulation.files import domain_name

    names = list(dict.fromkeys(domain_name(name) for name in typed.split(",") if name.strip()))
    for name in names:
        if name not in DOMAINS:
            raise unknown_name("domain", name, DOMAINS)
    return names or list(DOMAINS)


def _render(result: "Calibration") -> str:
    from mindseye.report import terminal
    from mindseye.report.tables import Table

    def rate(value: float | None, interval: tuple[float, float] | None) -> str:
        return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})" if interval else "-"

    rows = [
        [
            name,
            rate(rates.detection, rates.detection_interval),
            f"{rates.assumed_detection:.2f}",
            rate(rates.false_alarm, rates.false_alarm_interval),
            str(rates.cannot_check_wrong + rates.cannot_check_right),
            str(rates.wrong_states + rates.right_states),
            "-" if rates.cost_in_steps is None else f"{rates.cost_in_steps:.1f}",
        ]
        for name, rates in result.domains.items()
    ]
    header = ["domain", "detection", "paper", "false alarms", "cannot check", "states", "cost in steps"]
    subject = f"Checker {result.checker}" + (f" with {result.model}" if result.model else "")
    notes = [
        f"{subject}, on synthetic states, seed {result.seed}. Intervals are 95%.",
        "The paper assumes no false alarms and a cost of 3 steps. "
        "A state that cannot be checked raises no finding.",
    ]
    return terminal.join([terminal.grid(Table(header, rows)), terminal.paragraphs(notes)])
