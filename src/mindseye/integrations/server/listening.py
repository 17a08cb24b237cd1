"""Taking a port, and answering on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from mindseye.errors import InputError

SHUTDOWN_SECONDS = 3


def bound(host: str, port: int, flags: str = "--host or --port") -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Give another {flags}.") from error
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Until the process is interrupted."""
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=SHUTDOWN_SECONDS)
    uvicorn.Server(config).run([listener])
