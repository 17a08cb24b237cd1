"""The `mindseye` command, and how errors become exit codes."""

import logging
import sys

import typer

from mindseye.core.errors import MindseyeError

app = typer.Typer(
    help="Let a vision-language model think with pictures, and see whether it was worth the compute.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        app()
    except MindseyeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
