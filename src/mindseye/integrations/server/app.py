"""The routes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.exceptions import HTTPException

from mindseye.errors import MindseyeError
from mindseye.integrations.server import completion, side_by_side
from mindseye.integrations.server.chat_request import ChatRequest
from mindseye.integrations.server.errors import FAULT, Refusal
from mindseye.integrations.server.files import page_pixels
from mindseye.integrations.server.gate import HELD, Gate, Limits
from mindseye.integrations.server.page import CONTENT_POLICY, demo_item, preview_of, render_page
from mindseye.integrations.server.pixels import PixelBudget
from mindseye.integrations.server.service import PLAIN, Service

UNCACHED = {"cache-control": "no-cache"}


def make_app(service: Service, limits: Limits) -> FastAPI:
    # FastAPI's own pages load their scripts from other sites.
    app = FastAPI(title="mindseye", openapi_url=None)
    app.add_middleware(Gate, limits=limits)
    page, started = render_page(), int(time.time())

    budget = PixelBudget(limits.max_megapixels)

    def room_for(request: Request) -> Callable[[list[int]], Awaitable[None]]:
        return lambda pixels: budget.take(pixels, request.scope[HELD])

    def entry(name: str) -> dict[str, Any]:
        behind = service.model.settings["model"]
        known = {"id": name, "object": "model", "created": started, "owned_by": "mindseye", "root": behind}
        fallback = {"fallback": service.fallback.name} if service.fallback and name != PLAIN else {}
        return known | fallback | {"description": service.description(name)}

    @app.get("/")
    async def home() -> Response:
        return HTMLResponse(page, headers={"content-security-policy": CONTENT_POLICY})

    @app.post("/preview")
    async def preview(request: Request) -> Response:
        file = await request.body()
        await room_for(request)([max(await asyncio.to_thread(page_pixels, file))])
        return JSONResponse(await asyncio.to_thread(preview_of, file))

    @app.get("/example")
    async def example() -> Response:
        return JSONResponse(await asyncio.to_thread(demo_item))

    @app.post("/ask")
    async def ask(request: Request) -> Response:
        chat, names = ChatRequest.parse(await request.body()), request.query_params.getlist("strategy")
        jobs = await side_by_side.prepare_all(service, chat, names, room_for(request))
        return StreamingResponse(side_by_side.lines(service, jobs), 200, UNCACHED, "application/x-ndjson")

    @app.get("/v1/models")
    async def models() -> Response:
        return JSONResponse({"object": "list", "data": [entry(name) for name in service.names]})

    @app.get("/v1/models/{name:path}")
    async def model(name: str) -> Response:
        if name != PLAIN:
            service.strategy(name)
        return JSONResponse(entry(name))

    @app.post("/v1/chat/completions")
    async def chat(request: Request) -> Response:
        chat = ChatRequest.parse(await request.body())
        work = await service.prepare(chat, room_for(request))
        if chat.stream:
            return StreamingResponse(completion.chunks(chat, work), 200, UNCACHED, "text/event-stream")
        return JSONResponse(await completion.whole(chat, work))

    @app.exception_handler(MindseyeError)
    async def refuse(_: Request, error: MindseyeError) -> Response:
        return Refusal.of(error).response()

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> Response:
        message = f"{error.detail}. The routes are GET /v1/models and POST /v1/chat/completions."
        return Refusal(error.status_code, "unknown_url", message).response()

    @app.exception_handler(Exception)
    async def fault(_: Request, error: Exception) -> Response:
        return FAULT.response()

    return app
