"""The options that the simulator's commands share."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_DOMAIN, DEFAULT_STEPS, DEFAULT_INTERVAL = "euclidean-geometry", 20, 5

Domain = Annotated[str, typer.Option(help="A built-in domain, or one from --config.")]
Config = Annotated[
    list[Path] | None, typer.Option(metavar="TOML", help="A file of parameters. Repeat it: later files win.")
]
Steps = Annotated[int, typer.Option(help="The length of the derivation.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same draws.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

PARAMETER_FLAGS: dict[str, tuple[type, str]] = {
    "base_rate": (float, "p0: the error rate of every step."),
    "complexity_effect": (float, "alpha: added to it for each unit of complexity."),
    "depth_effect": (float, "beta: added for each earlier step."),
    "compounding": (float, "gamma: added for each error that the chain holds."),
    "max_error_rate": (float, "The cap on a step's error rate."),
    "complexity": (str, "rising, high, arch, a profile from --config, or levels such as 1,4,2."),
    "detection": (float, "d0: the chance that a picture shows an error, before --effectiveness."),
    "effectiveness": (float, "eta: the domain's factor on --detection."),
    "false_alarm": (float, "The chance that the visual check objects to a right state."),
    "checkpoint_cost": (float, "The cost of a visual check, in steps."),
    "symbolic_detection": (float, "The detection rate of a second, symbolic check. It is off at 0."),
    "symbolic_false_alarm": (float, "Its false-alarm rate."),
    "symbolic_cost": (float, "Its cost, in steps."),
    "overlap": (float, "0: the two checks are independent. 1: the weaker finds nothing new."),
    "mending": (str, "one: a finding mends at most one error. redo: the last steps are redone and checked."),
    "correction": (float, "With one: the chance that a found error is mended."),
    "spoil": (float, "With one: the chance that a false alarm adds an error."),
    "max_redos": (int, "With redo: the most redos at each checkpoint."),
    "wrong_answers": (int, "For the vote: how many answers the wrong chains scatter over."),
}


def with_parameter_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's `changes` argument with a flag for each parameter of the model."""

    @functools.wraps(command)
    def with_flags(**options: Any) -> None:
        changes = {name: value for name in PARAMETER_FLAGS if (value := options.pop(name)) is not None}
        with suppress(KeyError, ValueError):  # Anything else is the name of a profile.
            changes["complexity"] = tuple(map(float, changes["complexity"].split(",")))
        command(changes=changes, **options)

    own = [item for item in inspect.signature(command).parameters.values() if item.name != "changes"]
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, typer.Option(help=meaning)],
        )
        for name, (kind, meaning) in PARAMETER_FLAGS.items()
    ]
    with_flags.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return with_flags
