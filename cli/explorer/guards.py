"""Which requests are answered, and how many at once."""

import asyncio
import ipaddress
import json
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

from fastapi import HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import negastore

DEFAULT_PORTS = {"http": 80, "https": 443}
MAX_PARAMETER_LENGTH = 10_000

Wanted = Callable[[], bool]

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def answer(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """JSON, written as the commands write it."""
    return Response(json.dumps(data), status, headers, "application/json")


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return answer({"error": cause}, status, headers)


class Doorkeeper:
    """Adds the safety headers, and refuses strangers.

    With a `token`, a request must show it. Without, it must ask for `own_name` or a loopback name:
    otherwise a web page could point its own domain at 127.0.0.1, and read the store.
    """

    def __init__(self, app: ASGIApp, own_name: str, token: str | None) -> None:
        self._app, self._own_name, self._token = app, own_name, token
        # A browser shares cookies between a host's ports, so each server needs a name of its own.
        self._cookie = f"negastore-{secrets.token_hex(4)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, headers = Request(scope), SAFETY_HEADERS.copy()
        if self._is_token(request.query_params.get("token")):
            headers["Set-Cookie"] = (
                f"{self._cookie}={self._token}; HttpOnly; SameSite=Strict; Path=/"
            )
            others = [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
            scope = {**scope, "query_string": urlencode(others).encode()}

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        await (self._objection(request) or self._app)(scope, receive, send_safely)

    def _is_token(self, text: str | None) -> bool:
        if self._token is None or text is None:
            return False
        return secrets.compare_digest(text.encode(errors="replace"), self._token.encode())

    def _objection(self, request: Request) -> Response | None:
        headers = request.headers
        if self._token is not None:
            bearer = headers.get("authorization", "").partition(" ")[2]
            shown = request.query_params.get("token"), request.cookies.get(self._cookie), bearer
            if not any(map(self._is_token, shown)):
                cause = "This server needs its token. Use the URL that `negastore serve` printed."
                return refusal(403, cause)
        elif not _is_local(host := headers.get("host", ""), self._own_name):
            return refusal(403, f"This server is not {host[:100]!r}. Ask for it as localhost.")
        if headers.get("content-length", "0") != "0" or "transfer-encoding" in headers:
            return refusal(413, "No request has a body. Use GET, with parameters in the URL.")
        return None


def _is_local(host: str, own_name: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name in ("localhost", own_name.lower())


def origin(url: str) -> str:
    """A site as browsers name it."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna").decode()
        if parts.scheme in DEFAULT_PORTS and re.fullmatch(r"[\w.:-]+", host):
            port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"
    raise negastore.InputError(
        f"--allow-origin takes one site's address, such as http://localhost:3000, not {url!r:.100}."
    )


def only(*names: str) -> Callable[[Request], None]:
    """A route's check of its parameters, so that a misspelt one does not mean the start."""

    def check(request: Request) -> None:
        given = request.query_params
        for name, value in given.multi_items():
            if name not in names:
                known = " or ".join(names) or "none"
                raise HTTPException(400, f"There is no parameter {name[:100]!r}. Give {known}.")
            if len(given.getlist(name)) > 1:
                raise HTTPException(400, f"Give {name} only once.")
            if len(value) > MAX_PARAMETER_LENGTH:
                raise HTTPException(414, f"A {name} has at most {MAX_PARAMETER_LENGTH:,} letters.")

    return check


class Gate:
    """Lets a few requests work at once, each on a thread, and a few more wait."""

    def __init__(self, working: int, waiting: int) -> None:
        self._turns = asyncio.Semaphore(working)
        self._room, self._seats = working + waiting, waiting

    @property
    def has_queue(self) -> bool:
        return self._room < self._seats

    async def answer(self, work: Callable[[], Any]) -> Response:
        if not self._room:
            cause = "Too many requests like this one are waiting. Try again in a moment."
            return refusal(429, cause, {"Retry-After": "1"})
        self._room -= 1
        try:
            async with self._turns:
                return await run_in_threadpool(lambda: answer(work()))
        finally:
            self._room += 1

    async def answer_if_wanted(self, request: Request, work: Callable[[Wanted], Any]) -> Response:
        """`work` gets a function that says whether its client is still there."""

        async def hang_up() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        gone = asyncio.create_task(hang_up())
        try:
            return await self.answer(lambda: gone.done() or work(lambda: not gone.done()))
        finally:
            gone.cancel()
