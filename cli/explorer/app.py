"""The routes. Those under /api are promised; those under /page serve the page and may change."""

import logging
import mimetypes
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import negastore

from .. import opponent
from . import finding, views
from .guards import Doorkeeper, Gate, Wanted, only, refusal
from .nearby import graph_around
from .schemas import Refusal, model
from .served import Served

STATIC = Path(__file__).parent / "static"

READS_AT_ONCE, READS_WAITING = 4, 64
SEARCHES_AT_ONCE, SEARCHES_WAITING = 2, 8
"""A line may probe, and thinking does. Each takes the processor, and a large table."""
MOST_SECONDS = 20
TRUTHS = {"true": True, "false": False}

Text = Annotated[str | None, Query(description="A position as text; by default the start.")]
Key = Annotated[str | None, Query(description="Instead, a stored position's key in hex.")]
Think = Annotated[
    str | None,
    Query(description=f"Work out what the store lacks, for up to {MOST_SECONDS} seconds."),
]
THOUGHT, NOTHING = [Depends(only("position", "key", "think"))], [Depends(only())]


class Desk:
    """Sends each question to its queue."""

    def __init__(self, served: Served) -> None:
        self._served = served
        self._reads = Gate(READS_AT_ONCE, READS_WAITING)
        self._searches = Gate(SEARCHES_AT_ONCE, SEARCHES_WAITING)
        self.compiling: set[Wanted] = set()
        """The searches that are held up by that."""

    def read(self, question: Callable[[negastore.Store], Any]) -> Awaitable[Response]:
        return self._reads.answer(lambda: self._served.ask(question))

    def search(
        self, request: Request, think: str | None, question: Callable[..., Any]
    ) -> Awaitable[Response]:
        """`question` gets a store, and the keywords that make it think if that is asked for."""
        seconds = None if think is None else _seconds(think)

        def work(wanted: Wanted) -> Any:
            def watch(progress: negastore.Progress) -> bool:
                compiling = progress.phase == "compiling"
                (self.compiling.add if compiling else self.compiling.discard)(wanted)
                return wanted()

            thinking = {} if seconds is None else {"think": seconds, "progress": watch}
            try:
                return self._served.ask(lambda store: question(store, **thinking))
            finally:
                self.compiling.discard(wanted)

        return self._searches.answer_if_wanted(request, work)

    def answer(
        self, request: Request, think: str | None, question: Callable[..., Any]
    ) -> Awaitable[Response]:
        return self.read(question) if think is None else self.search(request, think, question)

    def ponder(self, request: Request, text: str | None) -> Awaitable[Response]:
        """It gives way as soon as another search has to wait."""

        def work(wanted: Wanted) -> Any:
            def goes_on() -> bool:
                return wanted() and not self._searches.has_queue

            self._served.ask(lambda store: opponent.ponder(store, text, goes_on))
            return {}

        return self._searches.answer_if_wanted(request, work)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text.removesuffix("s"))) <= MOST_SECONDS:
            return seconds
    raise HTTPException(
        400, f"think is a number of seconds above 0 and up to {MOST_SECONDS}, not {text[:100]!r}."
    )


def create(
    served: Served, own_name: str, token: str | None = None, origins: Sequence[str] = ()
) -> ASGIApp:
    """The app. It needs the `token`, or without one answers only to `own_name` and loopback.

    Pages from the `origins` may read its answers.
    """
    # FastAPI's own pages for the schema load their scripts from the internet.
    app = FastAPI(
        title="negastore",
        version=version("negastore"),
        description="One store, read-only. Each answer is the JSON that the command prints.",
        docs_url=None,
        redoc_url=None,
    )
    desk = Desk(served)
    app.include_router(_promised(desk), prefix="/api")
    app.include_router(_for_the_page(desk), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (HTTPException, negastore.Error, Exception):
        app.add_exception_handler(kind, _explain)
    # Outermost, since a browser asks for leave without the token.
    return CORSMiddleware(
        Doorkeeper(app, own_name, token), allow_origins=origins, allow_headers=["Authorization"]
    )


def _promised(desk: Desk) -> APIRouter:
    refused: dict[int | str, Any] = {"4XX": {"model": Refusal, "description": "The cause."}}
    router = APIRouter(responses=refused, generate_unique_id_function=lambda route: route.name)

    @router.get("/position", response_model=model(negastore.Position), dependencies=THOUGHT)
    async def position(
        request: Request, position: Text = None, key: Key = None, think: Think = None
    ) -> Response:
        """What is known about a position and its moves, as from `negastore query`."""
        return await desk.answer(
            request, think, lambda store, **how: store.query(position, key=key, **how).as_json()
        )

    @router.get("/line", response_model=model(negastore.Line), dependencies=THOUGHT)
    async def line(
        request: Request, position: Text = None, key: Key = None, think: Think = None
    ) -> Response:
        """Best play by both sides, as from `negastore line`."""

        def question(store: negastore.Store, **how: Any) -> Any:
            return store.line(position, key=key, max_time=MOST_SECONDS, **how).as_json()

        return await desk.search(request, think, question)

    @router.get("/status", response_model=model(negastore.Status), dependencies=NOTHING)
    async def status() -> Response:
        """The game, sizes, roots, runs and writer, as from `negastore status`."""
        return await desk.read(lambda store: store.status().as_json())

    return router


def _for_the_page(desk: Desk) -> APIRouter:
    router = APIRouter()

    @router.api_route("/", methods=["GET", "HEAD"])
    async def explorer() -> Response:
        return FileResponse(STATIC / "index.html")

    @router.get("/docs")
    async def docs() -> Response:
        return FileResponse(STATIC / "docs.html")

    @router.get("/page/view", dependencies=[Depends(only("position", "key", "first"))])
    async def view(position: Text = None, key: Key = None, first: str = "") -> Response:
        return await desk.read(lambda store: views.view(store, position, key, TRUTHS.get(first)))

    @router.get("/page/typed", dependencies=[Depends(only("text"))])
    async def typed(text: str = "") -> Response:
        return await desk.read(lambda store: views.typed(store, text))

    @router.get("/page/choose", dependencies=[Depends(only("position"))])
    async def choose(request: Request, position: Text = None) -> Response:
        return await desk.search(
            request,
            str(opponent.SECONDS),
            lambda store, **how: store.choose(position, **how).as_json(),
        )

    @router.get("/page/ponder", dependencies=[Depends(only("position"))])
    async def ponder(request: Request, position: Text = None) -> Response:
        return await desk.ponder(request, position)

    @router.get("/page/line", dependencies=THOUGHT)
    async def line(
        request: Request, position: Text = None, key: Key = None, think: Think = None
    ) -> Response:
        def question(store: negastore.Store, **how: Any) -> Any:
            return views.line(store, store.line(position, key=key, max_time=MOST_SECONDS, **how))

        return await desk.search(request, think, question)

    @router.get("/page/graph", dependencies=[Depends(only("position", "key", "loops"))])
    async def graph(position: Text = None, key: Key = None, loops: str = "") -> Response:
        return await desk.read(
            lambda store: graph_around(store, store.query(position, key=key), loops=loops == "true")
        )

    @router.get("/page/overview", dependencies=NOTHING)
    async def overview() -> Response:
        compiling = {"compiling": bool(desk.compiling)}
        return await desk.read(lambda store: views.overview(store) | compiling)

    @router.get("/page/census", dependencies=NOTHING)
    async def census() -> Response:
        return await desk.read(views.census)

    @router.get("/page/example", dependencies=NOTHING)
    async def example() -> Response:
        return await desk.read(lambda store: {"position": finding.example(store)})

    return router


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        causes = {
            404: f"There is nothing at {request.url.path[:100]}. The routes are listed at /docs.",
            405: "The explorer only reads. Use GET.",
        }
        cause = causes.get(error.status_code, error.detail)
        return refusal(error.status_code, cause, error.headers)
    bad_input = isinstance(error, negastore.InputError)
    # Both show a traceback: bad input does so, below its first line, if a game cannot be loaded.
    if isinstance(error, negastore.GameError) or (bad_input and "\n" in str(error)):
        logging.getLogger(__name__).error("Error: %s", error)
        return refusal(500, "The game's code failed. The server's standard error has the details.")
    if bad_input:
        return refusal(400, str(error))
    if isinstance(error, negastore.Error):
        return refusal(503 if isinstance(error, negastore.StorageError) else 500, str(error))
    return refusal(500, "The explorer failed. Its standard error has the details.")
