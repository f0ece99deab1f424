"""The command that serves the explorer."""

import secrets
import sys
from contextlib import closing
from typing import Annotated

from typer import Option

import negastore

from . import options
from .output import print_json, say

DEFAULT_PORT = 8765


def serve(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    host: Annotated[
        str,
        Option(
            "--host",
            metavar="HOST",
            help="The address to listen on. Off loopback, it needs a token.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 for any free one.")
    ] = DEFAULT_PORT,
    allow_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let this site's pages call the routes. It can be repeated."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Explore a store in a browser, read-only, even during a solve."""
    try:
        from .explorer import app, guards, served, server
    except ImportError as error:
        raise negastore.InputError(
            f"This needs negastore's 'serve' extra ({error}). "
            "In a clone of negastore, run: pip install '.[serve]'"
        ) from error

    origins = [guards.origin(url) for url in allow_origin or []]
    with (
        closing(
            served.Served(lambda: negastore.open(db, game, readonly=True, same_rules=same_rules))
        ) as store,
        server.listen(host, port) as listener,
    ):
        token = None if server.is_loopback(listener) else secrets.token_urlsafe(24)
        application = app.create(store, host, token, origins)
        url = server.url(listener) + (f"?token={token}" if token else "")
        if json:
            print_json({"url": url})
        else:
            say(f"The explorer is at {url} (Ctrl-C stops it)")
        sys.stdout.flush()
        server.run(application, listener)
