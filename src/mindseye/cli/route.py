"""`mindseye route`."""

import logging
import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mindseye.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from mindseye.runner.routing import LearnedRoute

logger = logging.getLogger(__name__)

FEW_ITEMS = 10


def route(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run of several strategies.")],
    strategies: Annotated[
        list[str] | None,
        typer.Option("--strategies", "-s", help="Those to choose from, as given to eval. By default, all."),
    ] = None,
    budget: Annotated[
        float,
        typer.Option(metavar="SHARE", help="The most to spend, as a share of the best strategy's cost."),
    ] = 1.0,
    folds: Annotated[int, typer.Option(min=2, help="Parts for cross-validation.")] = 5,
    seed: Annotated[int, typer.Option(help="Decides the parts.")] = 0,
    out: Annotated[Path | None, typer.Option(help="The file to write. By default RUN/route.json.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Learn the best strategy for each category, and save a file that -s accepts."""
    from mindseye.cli.output import show, tell
    from mindseye.report.files import replacing
    from mindseye.runner.routing import learn_route
    from mindseye.store import RunFolder
    from mindseye.strategies.routed import RouteFile

    out = out or run / "route.json"
    if out.suffix.lower() != ".json":
        raise InputError(f"-s knows a route by its ending, so {out} must end in .json.")
    if not (math.isfinite(budget) and budget > 0):
        raise InputError("--budget is a share of the best strategy's cost, such as 0.75.")
    with RunFolder(run) as folder:
        specs = _candidates(folder.strategies(), ",".join(strategies or ()))
        learned = learn_route(folder, list(specs), budget=budget, folds=folds, seed=seed)
    routes = {category: specs[choice.strategy] for category, choice in learned.routes.items()}
    with replacing(out) as partial:
        saved = RouteFile(routes=routes, default=specs[learned.default])
        partial.write_text(saved.model_dump_json(indent=2) + "\n", encoding="utf-8")
    if as_json:
        show(learned, as_json)
    else:
        print(_render(learned))
    tell(f"Wrote {out}. Use it with: mindseye eval DATA -s {out}")


def _candidates(stored: Iterable[str], wanted: str) -> dict[str, str]:
    """The names of the run's strategies to choose from, each with the spec that loads it."""
    from mindseye.core.controls import CONTROL_PREFIX
    from mindseye.registry.strategies import specs_by_name
    from mindseye.strategies.ablations import ABLATIONS

    names = [name for name in stored if not name.startswith(CONTROL_PREFIX)]
    specs = specs_by_name(wanted)
    if missing := [name for name in specs if name not in names]:
        raise unknown_name("strategy of this run", missing[0], names)
    for name in [] if specs else names:
        # Ablations, blind and given explain a result; nobody would answer new questions with them.
        if name.rpartition(":")[2] in (*ABLATIONS, "blind", "given"):
            continue
        try:
            # A name that reads as a path is never loaded: a run folder must not choose code to run.
            if not any(ending in name.lower() for ending in (".py", ".json")) and name in specs_by_name(name):
                specs[name] = name
        except InputError:
            logger.warning("%r is left out. To route to a strategy from a file, list it with -s.", name)
    if len(specs) < 2:
        raise InputError(
            f"A route chooses between strategies, and there are {len(specs)} to choose from. "
            "Run more with `mindseye eval`, such as -s direct,zoom."
        )
    return specs


def _render(learned: "LearnedRoute") -> str:
    from mindseye.report import terminal, wording
    from mindseye.report.tables import Table

    choices = [[name, f"{choice.items:,}", choice.strategy] for name, choice in learned.routes.items()]
    standings = [
        [
            name,
            wording.percent(one.accuracy),
            f"{100 * one.low:.1f} to {100 * one.high:.1f}",
            wording.amount(one.cost, learned.unit),
        ]
        for name, one in [*learned.strategies.items(), ("route (cross-validated)", learned.cross_validated)]
    ]
    gap, low, high = map(wording.points, learned.against_best)
    notes = [
        f"On items that it was not fitted to ({learned.folds} folds), the route costs "
        f"{wording.percent(learned.cost_share)} of what {learned.best}, the best strategy, costs. "
        f"Its accuracy differs from that strategy's by {gap} points ({low} to {high}).",
        f"No strategy does better than {learned.baseline}, so there is no lift to keep."
        if learned.lift_kept is None
        else f"It keeps {wording.percent(learned.lift_kept)} of the lift over {learned.baseline}.",
    ]
    if few := sum(choice.items < FEW_ITEMS for choice in learned.routes.values()):
        notes.append(
            f"Note: with under {FEW_ITEMS} items, the choice for {few:,} of the categories is a weak one."
        )
    if learned.left_out:
        notes.append(f"Note: {wording.count(learned.left_out, 'item')} lacked a grade for some strategy.")
    return terminal.join(
        [
            terminal.grid(
                Table(["category", "n", "strategy"], [*choices, ["(any other)", "", learned.default]], (0, 2))
            ),
            terminal.grid(Table(["strategy", "accuracy", "95% interval", "cost an item"], standings)),
            terminal.paragraphs(notes),
        ]
    )
