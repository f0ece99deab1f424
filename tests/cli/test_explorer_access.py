"""Who may ask the explorer, and what it tells them of the game's code."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

import negastore
from negastore.cli.explorer import app, guards, served
from tests import commands
from tests.rules.test_drawing import Heap

ROUTES = "/", "/docs", "/openapi.json", "/static/main.js", "/api/status", "/page/choose"


def test_off_loopback_every_route_needs_the_printed_token(solved):
    db = solved("number")
    with commands.start("serve", db, "--host", "0.0.0.0", "--port", 0, "--json") as process:
        try:
            url = httpx.URL(json.loads(process.stdout.readline())["url"])
            token, base = url.params["token"], url.copy_with(query=None)
            assert (url.host, len(token)) == ("127.0.0.1", 32)
            with httpx.Client(base_url=base, trust_env=False, timeout=300) as client:
                assert {client.get(route).status_code for route in ROUTES} == {403}
                for wrong in ("", token[:-1], "é"):
                    assert client.get("/", params={"token": wrong}).status_code == 403
                bearer = {"Authorization": f"Bearer {token}"}
                assert client.get("/api/status", headers=bearer).status_code == 200
                assert not client.cookies
                asked = client.get("/api/position", params={"position": "17", "token": token})
                assert asked.json()["position"] == "17"
                assert {client.get(route).status_code for route in ROUTES} == {200}
        finally:
            process.kill()


def test_the_page_keeps_its_token(visit, solved):
    page = visit(solved("tictactoe"), "?token=secret", token="secret")
    expect(page.locator("#verdict")).to_contain_text("raw")
    page.keyboard.press("ArrowRight")
    page.wait_for_url(lambda url: "position=" in url and "secret" not in url)
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("raw")


def test_an_allowed_site_can_call_the_routes(browser, visit, solved):
    call = """url => fetch(url, {headers: {Authorization: "Bearer t"}})
        .then(answer => answer.json()).then(found => found.value, () => "refused")"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as site, browser.new_page() as other:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        allowed = guards.origin(f"HTTP://LocalHost:{site.server_port}/app/")
        page = visit(solved("number"), "?token=t", token="t", origins=[allowed])
        route = page.url.partition("?")[0] + "api/position"
        for host, answer in (("localhost", 3), ("127.0.0.1", "refused")):
            other.goto(f"http://{host}:{site.server_port}/")
            assert other.evaluate(call, route) == answer
        site.shutdown()


class Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_an_origin_is_one_site():
    assert guards.origin("https://example.org:443/a?b") == "https://example.org"
    assert guards.origin("http://[::1]:81") == "http://[::1]:81"
    for bad in ("*", "null", "localhost:3000", "https://*.example.org", "http://a:b", "file:///a"):
        done = commands.run("serve", "none.db", "--allow-origin", bad, status=2)
        assert "--allow-origin takes" in done.stderr


class Failing(Heap):
    def draw(self, n):
        return private_name  # noqa: F821


def test_a_traceback_goes_to_the_log(new_sqlite, caplog):
    with negastore.open(db := new_sqlite(), Failing()) as store:
        store.solve(workers=1)
    with closing(served.Served(lambda: negastore.open(db, Failing(), readonly=True))) as store:
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app.create(store, "localhost")))
        with ThreadPoolExecutor(1) as thread:  # Playwright keeps a loop running on this one
            answer = thread.submit(asyncio.run, client.get("http://localhost/page/view")).result()
    assert answer.status_code == 500
    for secret in ("private_name", "test_explorer_access.py"):
        assert secret not in answer.text
        assert secret in caplog.text
