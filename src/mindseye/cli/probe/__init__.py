"""`mindseye probe`: what happens to a thought inside the model?"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mindseye.cli import model_options as flag
from mindseye.cli.probe.subject import probe

if TYPE_CHECKING:
    from mindseye.probes.plans import Plan

app = typer.Typer(
    help="Look inside a local model, on one question or over the items of a finished run.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _command(make_plan: Callable[..., "Plan"]) -> None:
    """A command with the flags of `probe`, and then those of its own plan."""
    own = inspect.signature(make_plan).parameters
    _, *shared = inspect.signature(probe).parameters.values()
    names = [parameter.name for parameter in shared]

    def command(**flags: Any) -> None:
        probe(make_plan(**{name: flags[name] for name in own}), **{name: flags[name] for name in names})

    extra = [parameter for name, parameter in own.items() if name not in names]
    command.__signature__ = inspect.Signature([*shared, *extra])  # type: ignore[attr-defined]
    app.command(make_plan.__name__, help=make_plan.__doc__)(command)


def _listed(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (part.strip() for part in text.lower().split(",")))))


@_command
def attention(
    *,
    against: Annotated[
        str | None, typer.Option(metavar="STRATEGY", help="In a run: the trace that stands for no thought.")
    ] = None,
) -> "Plan":
    """The last token's attention to each span by layer, with and without the thought."""
    from mindseye.probes.plans import Attention

    return Attention(against=against)


@_command
def knockout(
    *,
    sources: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="SPANS",
            help="Spans to hide, one at a time: image, thought, question, reasoning, answer, rest.",
        ),
    ] = "image,thought",
    targets: Annotated[
        str, typer.Option("--to", metavar="SPANS", help="Spans to hide them from, or all others.")
    ] = "all",
    layers: Annotated[str, typer.Option(help="Ranges to block, one at a time, as in 0-7,8-15,all.")] = "",
    window: Annotated[
        int | None, typer.Option(min=1, help="Or sweep, this many layers at a time. By default a quarter.")
    ] = None,
    seed: flag.Seed = 0,
) -> "Plan":
    """Block attention between spans, and see what becomes of the answer."""
    from mindseye.probes.plans import Knockout

    return Knockout(
        sources=_listed(sources), targets=_listed(targets), layers=_listed(layers), window=window, seed=seed
    )


@_command
def flow() -> "Plan":
    """The saliency of attention from image to thought, and from each to the reasoning, by layer."""
    from mindseye.probes.plans import Flow

    return Flow()
