"""A headless browser, and explorers for it to visit."""

import os
import re
import shutil
import threading
from contextlib import ExitStack, closing

import pytest
import uvicorn

import negastore
from negastore.cli import opponent
from negastore.cli.explorer import app, served, server
from tests.conftest import unavailable

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MILLISECONDS = 120_000
"""A game's first answer may wait for its kernels to compile."""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    name = os.environ.get("NEGASTORE_TEST_BROWSER", "chromium")
    if (path := shutil.which(name)) is None:
        unavailable(f"no {name} on PATH")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        if name.startswith("firefox"):
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="module")
def window(browser):
    """A tab opens in half the time of a window, and has its own port, and so its own storage."""
    with browser.new_context() as context:
        context.new_page()
        yield context


@pytest.fixture
def visit(window, monkeypatch, tmp_path):
    """Serves a store and opens its page, which must not fail, break its policy or ask elsewhere.

    A thought has all the time it needs, so that what the page shows is the same on a busy machine.
    Nothing is pondered, which would only keep the processor busy. It asks for `tmp_path` so that
    the server stops before the store is deleted.
    """
    monkeypatch.setattr(app, "_seconds", lambda _: PATIENCE_MILLISECONDS / 1000)
    monkeypatch.setattr(opponent, "PONDERING", ())
    faults = []

    def note(message):
        if message.type == "error" and not re.search("status of (400|503)", message.text):
            faults.append(message.text)

    def visit(db, route="", game=None, token=None, origins=(), viewport=None):
        store = served.Served(lambda: negastore.open(db, game, readonly=True))
        stack.enter_context(closing(store))
        listener = stack.enter_context(server.listen("127.0.0.1", 0))
        application = app.create(store, "localhost", token, origins)
        web = uvicorn.Server(uvicorn.Config(application, log_config=None))
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        url = server.url(listener)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, web, "should_exit", True)
        page = stack.enter_context(window.new_page())
        if viewport:
            page.set_viewport_size(viewport)
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url + route)
        return page

    with ExitStack() as stack:
        yield visit
    window.clear_cookies()
    assert not faults


@pytest.fixture
def solved(new_sqlite):
    def solve(game, position=None, *, db=None, **options):
        with negastore.open(db := db or new_sqlite(), str(game)) as store:
            store.solve(position, **options)
        return db

    return solve
