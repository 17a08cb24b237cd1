"""`mindseye simulate`: when do visual checkpoints pay?"""

import typer

from mindseye.cli.simulate import chain, fit, paper, plan, sweep, vbp

app = typer.Typer(
    help="Forecast when visual checkpoints beat sampling at equal compute. No model is run.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for command in (chain.chain, plan.plan, sweep.sweep, fit.fit, vbp.vbp, paper.paper):
    app.command()(command)
