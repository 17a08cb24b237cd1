"""The `mindseye` command, and how errors become exit codes."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from mindseye.cli.lab_commands import LAB_COMMANDS
from mindseye.cli.parsing import WarnsOfRepeats
from mindseye.errors import MindseyeError

COMMANDS = (
    "ask",
    "eval",
    "study",
    "predict",
    "review",
    "teach",
    "data",
    "grade",
    "report",
    "export",
    "route",
    "serve",
)
"""Each is a module here, with a function of its name and perhaps a `Command` class. A group has an `app`."""


def build_app(commands: Sequence[str] = (*COMMANDS, *LAB_COMMANDS)) -> typer.Typer:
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
        place, help = LAB_COMMANDS.get(command, (f"mindseye.cli.{name}", None))
        module = import_module(place)
        if hasattr(module, "app"):
            for member in module.app.registered_commands:
                member.cls = WarnsOfRepeats
            app.add_typer(module.app, name=command, help=help)
        else:
            kind = getattr(module, "Command", WarnsOfRepeats)
            app.command(command, cls=kind, help=help)(getattr(module, name))
    for command, (_, help) in LAB_COMMANDS.items():
        if command not in commands:
            app.command(command, help=help)(lambda: None)  # It is only listed.
    return app


def main() -> None:
    # Python's last search for garbage would take a tenth of a quick command's time, to free nothing of use.
    atexit.register(gc.freeze)
    # With torch loaded a whole search takes 0.4 s, and by default a PDF's page would set one off.
    gc.set_threshold(50_000)
    # glibc keeps freed blocks of Pillow's usual 16 MB for each thread. It gives back those over 32 MB.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "64m")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A reply may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Building only the command that was named saves another tenth.
        named = [word for word in sys.argv[1:] if word != "--"][:1]
        build_app([name for name in named if name in COMMANDS or name in LAB_COMMANDS] or COMMANDS)()
    except MindseyeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
