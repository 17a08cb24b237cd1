"""What a request must pass before any work is done for it, and stopping that work when its client leaves."""

import asyncio
import hmac
import ipaddress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mindseye.integrations.server.errors import Refusal

MIB = 2**20


@dataclass(frozen=True)
class Limits:
    api_key: str | None = None
    max_body_mb: int = 64
    max_queue: int = 128
    """Requests that are under way or waiting."""
    local_only: bool = True
    """Whether the server listens on loopback alone."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] == "http":
                self._check_caller(scope)
            if scope.get("method") == "POST":
                await self._admit(scope, receive, send)
            else:
                await self._app(scope, receive, send)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send)

    def _check_caller(self, scope: Scope) -> None:
        headers, key = Headers(scope=scope), self._limits.api_key
        if key is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            right = scheme.lower() == "bearer" and hmac.compare_digest(given.encode("latin-1"), key.encode())
            # The page holds no secret, and must open before a key can be typed into it.
            if not right and scope["path"] != "/":
                raise Refusal(401, "invalid_api_key", "Send the server's key as `Authorization: Bearer KEY`.")
            return
        # With no key, any web page that the user opens could otherwise spend their compute.
        host = headers.get("host", "localhost")
        foreign_page = headers.get("origin", f"://{host}").partition("://")[2] != host
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if foreign_page or (self._limits.local_only and not is_loopback(name)):
            message = "Requests from other sites or host names need a key. Start the server with --api-key."
            raise Refusal(403, "foreign_origin", message)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._admitted >= self._limits.max_queue:
            message = f"The server already has {self._admitted} requests, its --max-queue. Try again soon."
            raise Refusal(429, "queue_full", message)
        self._admitted += 1
        try:
            if (body := await self._read_body(scope, receive)) is not None:
                await self._until_client_leaves(scope, body, receive, send)
        finally:
            self._admitted -= 1

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client left."""
        limit, body = self._limits.max_body_mb, bytearray()
        declared = int(Headers(scope=scope).get("content-length", 0))
        while max(declared, len(body)) <= limit * MIB:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            if not message.get("more_body") and len(body) <= limit * MIB:
                return bytes(body)
        raise Refusal(413, "body_too_large", f"The request is over the server's --max-body-mb, {limit} MiB.")

    async def _until_client_leaves(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        replay: asyncio.Queue[Message] = asyncio.Queue()
        replay.put_nowait({"type": "http.request", "body": body})
        work = asyncio.ensure_future(self._app(scope, replay.get, send))
        left = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, left], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            left.cancel()
