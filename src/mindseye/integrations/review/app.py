"""The routes."""

import os
from typing import Annotated

import jinja2
from fastapi import APIRouter, Body, FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.exceptions import HTTPException

from mindseye.core.record import digest_of
from mindseye.errors import MindseyeError
from mindseye.integrations.review.cells import Typed
from mindseye.integrations.review.desk import Desk, Json
from mindseye.integrations.review.pictures import as_jpeg
from mindseye.integrations.server.errors import Refusal
from mindseye.integrations.server.gate import Gate, Limits
from mindseye.io.text import storable
from mindseye.sheet.decisions import Values
from mindseye.sheet.reviewing import OpenSheet

_POLICY = (
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; frame-ancestors 'none'"
)
# Another site's <img> is sent with no Origin, so the browser is told to withhold it.
_PICTURE_HEADERS = {"cross-origin-resource-policy": "same-origin", "cache-control": "private, max-age=600"}
_LIMITS = Limits(to_strangers="The review page answers only itself, at the address that the command printed.")


def make_app(sheet: OpenSheet) -> FastAPI:
    app = FastAPI(title="mindseye review", openapi_url=None)
    app.add_middleware(Gate, limits=_LIMITS)
    # A tab that was left open must not write into the next sheet that is served on this port.
    prefix = f"/{digest_of(os.fsdecode(sheet.sheet.path.resolve()))[:12]}"
    app.include_router(_routes(Desk(sheet)), prefix=prefix)
    page = _render(name=storable(sheet.sheet.path.name), prefix=prefix)

    @app.get("/")
    def home() -> Response:
        return HTMLResponse(page, headers={"content-security-policy": _POLICY, "cache-control": "no-store"})

    @app.exception_handler(MindseyeError)
    def refuse(_: Request, error: MindseyeError) -> Response:
        return Refusal(400, "invalid_request", storable(str(error))).response()

    @app.exception_handler(HTTPException)
    def no_route(_: Request, error: HTTPException) -> Response:
        message = "There is nothing at this address. If another sheet is being reviewed now, reload the page."
        return Refusal(error.status_code, "unknown_url", message).response()

    return app


def _render(**values: str) -> str:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (__package__, "mindseye.report")])
    return jinja2.Environment(loader=loader, autoescape=True).get_template("review.html").render(values)


def _routes(desk: Desk) -> APIRouter:
    routes = APIRouter()

    @routes.get("/state")
    def state() -> Json:
        return desk.state()

    @routes.get("/rows")
    def find(words: str = "") -> list[Json]:
        return desk.find(words)

    @routes.get("/rows/{row}")
    def row(row: str) -> Json:
        return desk.row(row)

    @routes.get("/rows/{row}/pages/{at}")
    def page(row: str, at: int, turn: int = 0) -> Response:
        return JSONResponse(desk.pages(row).describe(at, turn))

    @routes.get("/rows/{row}/pages/{at}/{digest}.jpg")
    def picture(row: str, at: int, turn: int = 0, whole: bool = False) -> Response:
        """The digest in the address lets the browser keep the picture."""
        content = as_jpeg(desk.pages(row).image(at), turn // 90 % 4 * 90, whole=whole)
        return Response(content, headers=_PICTURE_HEADERS, media_type="image/jpeg")

    @routes.post("/typed")
    def typed(
        name: Annotated[str, Body()],
        text: Annotated[str, Body()] = "",
        picked: Annotated[bool, Body()] = False,
    ) -> Typed:
        return desk.typed(name, text, picked=picked)

    @routes.post("/rows/{row}/check")
    def check(row: str, seen: Values, texts: dict[str, str], whole: Annotated[bool, Body()] = True) -> Json:
        return desk.check(row, seen, texts, whole=whole)

    @routes.post("/rows/{row}/skip")
    def skip(row: str) -> Json:
        return desk.skip(row)

    @routes.post("/undo/{number}")
    def undo(number: int) -> Json:
        return desk.undo(number)

    return routes
