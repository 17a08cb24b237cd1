"""Starting the page, and leaving the sheet whole."""

import logging
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from mindseye.errors import InputError
from mindseye.integrations.review.app import make_app
from mindseye.integrations.server.listening import bound, run
from mindseye.io.text import printable
from mindseye.sheet.reviewing import OpenSheet

HOST, USUAL_PORT = "127.0.0.1", 8100

log = logging.getLogger(__name__)


def serve(path: Path, port: int | None, day_first: bool | None, *, browser: bool) -> None:
    sheet = OpenSheet(path, day_first)
    # A request takes the interpreter's lock dozens of times, each from the thread that writes a large sheet.
    sys.setswitchinterval(0.0005)
    # Asked to end, it first writes what a large sheet still lacks.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), sheet.kept_in_step(), _listener(port) as listener:
        app, url = make_app(sheet), f"http://{HOST}:{listener.getsockname()[1]}/"
        listener.listen()
        print(printable(f"Review {path} at {url} and press Ctrl+C here when you are done."), flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        run(app, listener)
    if not sheet.is_written:
        cause = sheet.fault or f"{path} does not have your last changes yet."
        log.warning("%s They are kept, and the next `review` or `predict` writes them.", cause)


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(InputError):
            return bound(HOST, USUAL_PORT)
    return bound(HOST, port or 0, "--port")
