"""The `mindseye` command, and how errors become exit codes."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from mindseye.cli.parsing import WarnsOfRepeats
from mindseye.errors import MindseyeError

COMMANDS = (
    *("ask", "eval", "study", "predict", "data", "grade", "report", "export", "route", "rate"),
    *("serve", "draw", "calibrate", "vbp", "simulate", "probe"),
)
"""Each is a module here, with a function of its name and perhaps a `Command` class. A group has an `app`."""


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Let a vision-language model think with pictures, and see whether it was worth the compute.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        # Without a callback, Typer would make a lone command the whole program.
        callback=lambda: None,
    )
    for command in commands:
        name = "evaluate" if command == "eval" else command
        module = import_module(f"mindseye.cli.{name}")
        if hasattr(module, "app"):
            for member in module.app.registered_commands:
                member.cls = WarnsOfRepeats
            app.add_typer(module.app, name=command)
        else:
            app.command(command, cls=getattr(module, "Command", WarnsOfRepeats))(getattr(module, name))
    return app


def main() -> None:
    # Python's last search for garbage would take a tenth of a quick command's time, to free nothing of use.
    atexit.register(gc.freeze)
    # glibc keeps freed blocks of Pillow's usual 16 MB for each thread. It gives back those over 32 MB.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "64m")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A reply may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Building only the command that was named saves another tenth.
        build_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)()
    except MindseyeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
