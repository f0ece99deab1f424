"""The listening socket, and the HTTP server on it."""

import errno
import ipaddress
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

import negastore

MAX_CONNECTIONS = 256
MAX_HEAD_BYTES = 256 << 10
"""Room for the longest position with every character escaped."""
GRACE_SECONDS = 1.0
WAKE_SECONDS = 0.2


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise negastore.InputError(_cannot_listen(host, port, error)) from None


def _cannot_listen(host: str, port: int, error: Exception) -> str:
    number = getattr(error, "errno", None)
    cure = "Choose another with --port, or any free one with --port 0."
    if number == errno.EADDRINUSE:
        return f"Port {port} of {host} is in use. {cure}"
    if number == errno.EACCES:
        return f"You may not listen on port {port}. {cure}"
    return f"Cannot listen on {host!r}: {error}. Give --host an address of this machine."


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until the main thread is interrupted.

    On a thread of its own, uvicorn leaves signals to the command line, and a request that is
    deep in a probe cannot hold up the exit.
    """
    config = uvicorn.Config(
        app, http="h11", ws="none", lifespan="off", log_level="error", proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS, h11_max_incomplete_event_size=MAX_HEAD_BYTES,
    )  # fmt: skip
    server, ended = uvicorn.Server(config), threading.Event()

    def serve() -> None:
        try:
            server.run([listener])
        finally:
            ended.set()

    threading.Thread(target=serve, daemon=True).start()
    try:
        while not ended.wait(WAKE_SECONDS):  # an endless wait would miss Ctrl-C on Windows
            pass
    finally:
        server.should_exit = True
        ended.wait(GRACE_SECONDS)
    raise negastore.Error("The explorer's web server stopped by itself. Run the command again.")
