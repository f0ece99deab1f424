"""The routes. Those under /api are promised; those under /page serve the page and may change."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import negastore

from . import views
from .guards import Doorkeeper, Gate, only, refusal
from .nearby import graph_around
from .schemas import Refusal, model

STATIC = Path(__file__).parent / "static"

READS_AT_ONCE, READS_WAITING = 4, 64
LINES_AT_ONCE, LINES_WAITING = 1, 4
"""A line may probe, which takes a core and a large table."""
LINE_SECONDS = 20

Text = Annotated[str | None, Query(description="A position as text; by default the start.")]
Key = Annotated[str | None, Query(description="Instead, a stored position's key in hex.")]
PLACE, NOTHING = [Depends(only("position", "key"))], [Depends(only())]


def create(store: negastore.Store, own_name: str | None) -> ASGIApp:
    """The app. With `own_name`, it answers only to that host name and to loopback's."""
    # FastAPI's own pages for the schema load their scripts from the internet.
    app = FastAPI(
        title="negastore",
        version=version("negastore"),
        description="One store, read-only. Each answer is the JSON that the command prints.",
        docs_url=None,
        redoc_url=None,
    )
    reads = Gate(READS_AT_ONCE, READS_WAITING)
    app.include_router(_promised(store, reads), prefix="/api")
    app.include_router(_for_the_page(store, reads), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (HTTPException, negastore.Error, Exception):
        app.add_exception_handler(kind, _explain)
    return Doorkeeper(app, own_name)


def _promised(store: negastore.Store, reads: Gate) -> APIRouter:
    refused: dict[int | str, Any] = {"4XX": {"model": Refusal, "description": "The cause."}}
    router = APIRouter(responses=refused, generate_unique_id_function=lambda route: route.name)
    lines = Gate(LINES_AT_ONCE, LINES_WAITING)

    @router.get("/position", response_model=model(negastore.Position), dependencies=PLACE)
    async def position(position: Text = None, key: Key = None) -> Response:
        """What is known about a position and its moves, as from `negastore query`."""
        return await reads.answer(lambda: store.query(position, key=key).as_json())

    @router.get("/line", response_model=model(negastore.Line), dependencies=PLACE)
    async def line(position: Text = None, key: Key = None) -> Response:
        """Best play by both sides, as from `negastore line`."""
        return await lines.answer(
            lambda: store.line(position, key=key, max_time=LINE_SECONDS).as_json()
        )

    @router.get("/status", response_model=model(negastore.Status), dependencies=NOTHING)
    async def status() -> Response:
        """The game, sizes, roots, runs and writer, as from `negastore status`."""
        return await reads.answer(lambda: store.status().as_json())

    return router


def _for_the_page(store: negastore.Store, reads: Gate) -> APIRouter:
    router = APIRouter()
    loops = store.status().loops

    @router.api_route("/", methods=["GET", "HEAD"])
    async def explorer() -> Response:
        return FileResponse(STATIC / "index.html")

    @router.get("/docs")
    async def docs() -> Response:
        return FileResponse(STATIC / "docs.html")

    @router.get("/page/view", dependencies=PLACE)
    async def view(position: Text = None, key: Key = None) -> Response:
        return await reads.answer(lambda: views.view(store, position, key))

    @router.get("/page/graph", dependencies=PLACE)
    async def graph(position: Text = None, key: Key = None) -> Response:
        return await reads.answer(
            lambda: graph_around(store, store.query(position, key=key), loops=loops)
        )

    @router.get("/page/overview", dependencies=NOTHING)
    async def overview() -> Response:
        return await reads.answer(lambda: views.overview(store))

    return router


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        causes = {
            404: f"There is nothing at {request.url.path[:100]}. The routes are listed at /docs.",
            405: "The explorer only reads. Use GET.",
        }
        cause = causes.get(error.status_code, error.detail)
        return refusal(error.status_code, cause, error.headers)
    if isinstance(error, negastore.InputError):
        return refusal(400, str(error))
    if isinstance(error, negastore.Error):
        return refusal(503 if isinstance(error, negastore.StorageError) else 500, str(error))
    return refusal(500, "The explorer failed. Its standard error has the details.")
