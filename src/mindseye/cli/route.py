"""`mindseye route`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mindseye.cli.output import show, tell

if TYPE_CHECKING:
    from mindseye.verdict.routing import LearnedRoute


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
    from mindseye import api

    learned = api.open_run(run).route(strategies or (), budget=budget, folds=folds, seed=seed, out=out)
    out = out or run / "route.json"
    show(learned, as_json, _render)
    tell(f"Wrote {out}. Use it with: mindseye eval DATA -s {out}")


def _render(learned: "LearnedRoute") -> str:
    from mindseye.io.terminal import Table, grid, join, paragraphs
    from mindseye.verdict import wording

    choices = [[name, f"{choice.items:,}", choice.strategy] for name, choice in learned.routes.items()]
    standings = [
        [
            name,
            wording.percent(one.accuracy),
            f"{100 * one.low:.1f} to {100 * one.high:.1f}",
            wording.item_cost(one.cost, learned.unit),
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
    return join(
        [
            grid(
                Table(["category", "n", "strategy"], [*choices, ["(any other)", "", learned.default]], (0, 2))
            ),
            grid(Table(["strategy", "accuracy", "95% interval", "cost"], standings)),
            paragraphs(notes),
        ]
    )
