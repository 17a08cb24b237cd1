"""One exchange with a server through the SDK: paced, timed, retried, and with each failure named."""

import asyncio
import json
import logging
import math
import re
import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx2
import openai

from mindseye.errors import ModelError, RunStopped
from mindseye.models.remote.endpoint import Endpoint
from mindseye.models.remote.replies import delay_inside, read_complaint, status_inside

RETRIES = 3
CONNECT_SECONDS = 5.0
_CHECK_ADDRESS = "Check the model's name, and --base-url, which usually ends in /v1."
_FATAL_STATUSES = {
    402: "Add credit, then run the same command to go on.",
    404: _CHECK_ADDRESS,
    405: _CHECK_ADDRESS,
}
_ADVICE = {
    413: " Lower --image-size.",
    429: " Lower --concurrency or set --requests-per-minute.",
}
_HTTP_LOG = logging.getLogger("httpx2")
_TOO_LONG = re.compile(r"context (length|size|window)|max_model_len")
# Gemini says this with a 400.
_BAD_KEY = re.compile(r"API key (not valid|expired)|pass a valid API key", re.IGNORECASE)
# OpenRouter says this with a 404, and llama.cpp with a 500.
_NO_TOOL_CALLING = re.compile(r"support tool use|tools param requires")


class Rejected(ModelError):
    """The server will not take this request as it is."""

    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint
        self.is_too_long = bool(_TOO_LONG.search(complaint))


class Unreachable(ModelError):
    """No connection could be made."""


@dataclass
class Pace:
    """Even gaps between requests. It outlives connections, so successive runs keep to one rate."""

    gap: float
    next_start: float = -math.inf


class Connection:
    """It belongs to the event loop on which it is made.

    `on_silence` is awaited when a request times out and the server answered no other in that time.
    """

    def __init__(self, endpoint: Endpoint, pace: Pace, on_silence: Callable[[], Awaitable[None]]) -> None:
        self._endpoint = endpoint
        self._gate = asyncio.Lock()
        self._sdk = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",
            default_headers=endpoint.headers,
            default_query=endpoint.query,
            max_retries=RETRIES,
            http_client=_Attempts(pace, on_silence),
        )
        if endpoint.query:
            _HTTP_LOG.addFilter(self._hide_query)

    async def post(self, body: dict[str, Any], timeout: float) -> tuple[Any, float]:
        """The reply's JSON, and the seconds that the successful attempt took."""
        # Requests that start together take turns at every step, so all leave as late as the last, and
        # their replies bunch again. Letting one in at each turn of the loop spreads them out for good.
        async with self._gate:
            await asyncio.sleep(0)
        limits = httpx2.Timeout(timeout, connect=min(CONNECT_SECONDS, timeout * 0.8))
        # Failures are raised outside the handler, so that none is chained to the server's raw words.
        try:
            response = await self._sdk.post(
                "/chat/completions", body=body, cast_to=httpx2.Response, options={"timeout": limits}
            )
            return response.extensions["json"], response.extensions["seconds"]
        except openai.APIStatusError as error:
            failure = self._refusal(error.response)
        except openai.APIConnectionError as error:
            failure = self._breakdown(error.__cause__ or error, timeout)
        except UnicodeEncodeError:
            failure = ModelError("The prompt holds half of a surrogate pair, which is not text.")
        raise failure

    async def close(self) -> None:
        _HTTP_LOG.removeFilter(self._hide_query)
        await self._sdk.close()

    def _hide_query(self, record: logging.LogRecord) -> bool:
        """The library logs each address whole, and some gateways take their key in the query."""
        record.msg, record.args = self._endpoint.quote(record.getMessage()), ()
        return True

    def _refusal(self, response: httpx2.Response) -> Exception:
        status, body = response.status_code, response.extensions.get("json", response.text)
        complaint = self._endpoint.quote(read_complaint(body)) or response.reason_phrase
        said = f"HTTP {status}: {complaint.removesuffix('.')}."
        if _NO_TOOL_CALLING.search(complaint):
            status = 400
        elif _BAD_KEY.search(complaint):
            status = 401
        fatal = {401: self._endpoint.key_advice, **_FATAL_STATUSES}
        if advice := fatal.get(402 if _out_of_credit(response) else status):
            return RunStopped(f"{self._endpoint.url} answered {said} {advice}")
        message = f"The server answered {said}{_ADVICE.get(status, '')}"
        if _TOO_LONG.search(complaint):
            message += " Lower --max-tokens or --image-size, or give the server a longer context."
        return Rejected(message, complaint) if status in (400, 403, 422) else ModelError(message)

    def _breakdown(self, cause: BaseException, timeout: float) -> ModelError:
        detail = self._endpoint.quote(str(cause)).removesuffix(".") or type(cause).__name__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Unreachable(f"Cannot connect to {self._endpoint.url}: {detail}.")
        if isinstance(cause, httpx2.TimeoutException):
            return ModelError(f"No reply came in {timeout:g} s. Raise --timeout or lower --concurrency.")
        return ModelError(f"The server's reply was broken: {detail}.")


class _Attempts(httpx2.AsyncClient):
    """Sits below the SDK's retries, the only ones, so that what it does holds for every attempt."""

    def __init__(self, pace: Pace, on_silence: Callable[[], Awaitable[None]]) -> None:
        super().__init__(verify=_certificates())
        # A pool walks all its connections for every request, so each request in flight gets its own.
        self._lanes: list[httpx2.AsyncClient] = []
        self._idle_lanes: list[httpx2.AsyncClient] = []
        self._pace = pace
        self._on_silence = on_silence
        self._turn = asyncio.Lock()
        self._last_heard = -math.inf

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self._pace.gap:
            async with self._turn:
                await asyncio.sleep(max(0, self._pace.next_start - time.monotonic()))
                self._pace.next_start = time.monotonic() + self._pace.gap
        started = time.monotonic()
        try:
            # The library's own limit is on each read, which a server that drips bytes never meets.
            async with asyncio.timeout(request.extensions["timeout"]["read"]):
                response = await self._send_on_idle_lane(request, options)
        except (TimeoutError, httpx2.ReadTimeout, httpx2.WriteTimeout):
            if self._last_heard < started:
                await self._on_silence()
            raise httpx2.ReadTimeout("timed out", request=request) from None
        self._last_heard = time.monotonic()
        response.extensions["seconds"] = self._last_heard - started
        with suppress(ValueError, RecursionError):
            response.extensions["json"] = json.loads(response.text)
        if response.is_success and "json" not in response.extensions:
            raise httpx2.DecodingError(f"it is not JSON: {response.text}", request=request)
        if response.is_success and (status := status_inside(response.extensions["json"])):
            response.status_code = status
        if _out_of_credit(response) or (response.is_error and _NO_TOOL_CALLING.search(response.text)):
            response.headers["x-should-retry"] = "false"
        if delay := delay_inside(response.extensions.get("json")):
            response.headers.setdefault("retry-after", delay)
        return response

    async def aclose(self) -> None:
        for lane in self._lanes:
            await lane.aclose()
        await super().aclose()

    async def _send_on_idle_lane(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        if not self._idle_lanes:
            self._lanes.append(httpx2.AsyncClient(verify=_certificates(), follow_redirects=True))
            self._idle_lanes.append(self._lanes[-1])
        lane = self._idle_lanes.pop()
        try:
            return await lane.send(request, **options)
        finally:
            self._idle_lanes.append(lane)


def _out_of_credit(response: httpx2.Response) -> bool:
    return response.status_code == 429 and "insufficient_quota" in response.text


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
