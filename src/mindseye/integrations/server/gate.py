"""What a request must pass before any work is done for it, and stopping that work when its client leaves."""

import asyncio
import hmac
import ipaddress
import time
from contextlib import ExitStack

from pydantic import Field
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mindseye.core.options import ServerOptions
from mindseye.integrations.server.errors import Refusal

MIB = 2**20
HELD = "mindseye.held"
"""In a request's scope, an `ExitStack` that closes when its reply has ended."""
STALL_SECONDS = 10.0
SLOWEST_BYTES_A_SECOND = 10_000
# Uploads that are under way may together hold this many of the largest bodies.
BODIES_ARRIVING = 8


class Limits(ServerOptions):
    api_key: str | None = Field(default=None, repr=False)
    local_only: bool = True
    """Whether the server listens on loopback alone."""
    to_strangers: str = "Requests from other sites or host names need a key. Start the server with --api-key."


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits
        self._admitted = self._arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        begun = False

        async def noting(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            if scope["type"] == "http":
                self._check_caller(scope)
            if scope.get("method") == "POST":
                await self._admit(scope, receive, noting)
            else:
                await self._app(scope, receive, send)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send)
        except asyncio.CancelledError:
            # The server is stopping. Passed on, this would print a traceback for each request.
            if scope.get("method") != "POST":
                raise
            if not begun:
                await Refusal(503, "stopping", "The server is stopping.").response()(scope, receive, send)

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
            raise Refusal(403, "foreign_origin", self._limits.to_strangers)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request takes its place in the queue only once it has arrived, so a stalled one holds none."""
        self._check_room()
        if (body := await self._read_body(scope, receive)) is None:
            return
        self._check_room()
        self._admitted += 1
        try:
            with ExitStack() as scope[HELD]:
                await self._until_client_leaves(scope, body, receive, send)
        finally:
            self._admitted -= 1

    def _check_room(self) -> None:
        if self._admitted >= self._limits.max_queue:
            message = f"The server already has {self._admitted} requests, its --max-queue. Try again soon."
            raise Refusal(429, "queue_full", message)

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client left."""
        limit, body = self._limits.max_body_mb, bytearray()
        declared, started = int(Headers(scope=scope).get("content-length", 0)), time.monotonic()
        try:
            while max(declared, len(body)) <= limit * MIB:
                if self._arriving > BODIES_ARRIVING * limit * MIB:
                    raise Refusal(
                        429, "queue_full", "The server is taking in too much at once. Try again soon."
                    )
                behind = time.monotonic() - started - len(body) / SLOWEST_BYTES_A_SECOND
                message = await asyncio.wait_for(receive(), STALL_SECONDS - max(0, behind))
                if message["type"] == "http.disconnect":
                    return None
                body += (part := message.get("body", b""))
                self._arriving += len(part)
                if not message.get("more_body") and len(body) <= limit * MIB:
                    return bytes(body)
        except TimeoutError:
            raise Refusal(408, "upload_stalled", "The request stopped arriving. Send it again.") from None
        finally:
            self._arriving -= len(body)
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
