"""The command that serves the explorer."""

import sys
from contextlib import closing
from typing import Annotated

from typer import Option

import negastore

from . import options
from .output import print_json, say, warn

DEFAULT_PORT = 8765


def serve(
    db: options.Db,
    game: options.Game = None,
    host: Annotated[
        str, Option("--host", metavar="HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 for any free one.")
    ] = DEFAULT_PORT,
    json: options.Json = False,
) -> None:
    """Explore a store in a browser, read-only, even during a solve."""
    try:
        from .explorer import app, served, server
    except ImportError as error:
        raise negastore.InputError(
            f"This needs negastore's 'serve' extra ({error}). "
            "In a clone of negastore, run: pip install '.[serve]'"
        ) from error

    with (
        closing(served.Served(lambda: negastore.open(db, game, readonly=True))) as store,
        server.listen(host, port) as listener,
    ):
        private = server.is_loopback(listener)
        application = app.create(store, own_name=host if private else None)
        if not private:
            warn(f"There is no login: anyone who can reach {host} can read this store.")
        url = server.url(listener)
        if json:
            print_json({"url": url})
        else:
            say(f"The explorer is at {url} (Ctrl-C stops it)")
        sys.stdout.flush()
        server.run(application, listener)
