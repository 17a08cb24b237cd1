"""The `mindseye` command, and how errors become exit codes."""

import io
import logging
import sys

import typer

from mindseye.cli import (
    ask,
    calibrate,
    data,
    draw,
    evaluate,
    export,
    grade,
    probe,
    rate,
    report,
    route,
    serve,
    simulate,
    vbp,
)
from mindseye.core.errors import MindseyeError

app = typer.Typer(
    help="Let a vision-language model think with pictures, and see whether it was worth the compute.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ask.ask)
app.command("eval", cls=evaluate.EvalCommand)(evaluate.evaluate)
app.command()(data.data)
app.command()(grade.grade)
app.command()(report.report)
app.command()(export.export)
app.command()(route.route)
app.command()(rate.rate)
app.command()(serve.serve)
app.command()(draw.draw)
app.command()(calibrate.calibrate)
app.command()(vbp.vbp)
app.add_typer(simulate.app, name="simulate")
app.add_typer(probe.app, name="probe")


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A reply may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except MindseyeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
