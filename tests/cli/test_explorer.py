"""`negastore serve` as a process, and its JSON routes."""

import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from itertools import pairwise

import httpx
import pytest
from fastapi import Request

import negastore
from negastore.cli.explorer import guards, nearby, schemas
from tests import commands


@contextmanager
def serving(db):
    with commands.start("serve", db, "--port", 0, "--json") as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
                yield process, client
        finally:
            process.kill()


def solved(db, game="number", **options):
    with negastore.open(db, game) as store:
        store.solve(**options)
    return db


@pytest.fixture(scope="module")
def number(tmp_path_factory):
    return solved(tmp_path_factory.mktemp("explorer") / "number.db")


@pytest.fixture(scope="module")
def client(number):
    with serving(number) as (_, client):
        yield client


def test_routes_give_the_json_of_the_commands(number, client):
    key = client.get("/api/position?position=17").json()["key"]
    for route, command, result in [
        ("position", ["query"], negastore.Position),
        (f"position?key={key}", ["query", "--key", key], negastore.Position),
        ("line?position=15", ["line", "--position", "15"], negastore.Line),
        (
            "position?position=21&think=20",
            ["query", "--position", "21", "--think", "20"],
            negastore.Position,
        ),
        ("status", ["status"], negastore.Status),
    ]:
        text = client.get(f"/api/{route}").text
        assert text + "\n" == commands.run(*command, number, "--json").stdout
        schemas.model(result).model_validate_json(text, strict=True)


def test_the_schema_has_only_the_promised_routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/api/position", "/api/line", "/api/status"}


@pytest.mark.parametrize(
    ("method", "route", "status", "cause"),
    [
        ("GET", "/api/position?position=thirteen", 400, "thirteen"),
        ("GET", "/api/position?position=2147483647", 400, "1 to 2147483643"),
        ("GET", "/api/line?key=xyz", 400, "hex digits"),
        ("GET", "/api/position?position=13&key=1", 400, "not both"),
        ("GET", "/api/position?position=13&position=15", 400, "only once"),
        ("GET", "/api/position?postion=15", 400, "postion"),
        ("GET", "/page/view?position=%00%ff", 400, "number"),
        pytest.param("GET", "/api/line?position=" + "1" * 10_001, 414, "10,000", id="long"),
        ("GET", "/api/position?think=21", 400, "up to 20"),
        ("GET", "/api/line?think=nan", 400, "seconds"),
        ("GET", "/api/status?think=1", 400, "think"),
        ("GET", "/api/nothing", 404, "/docs"),
        ("GET", "/static/%2e%2e/app.py", 404, "/docs"),
        ("POST", "/api/status", 405, "GET"),
    ],
)
def test_a_bad_request_is_told_the_cause(client, method, route, status, cause):
    response = client.request(method, route)
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_a_body_is_refused(client):
    assert client.request("GET", "/api/status", content=b"x").status_code == 413


def test_loopback_answers_only_to_its_own_names(client):
    def status(host):
        return client.get("/api/status", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost:9", "LOCALHOST", "[::1]:80")} == {200}
    assert {status(host) for host in ("other.test", "127.0.0.1.other.test", "")} == {403}


def test_a_full_gate_refuses_and_then_recovers():
    async def crowd():
        gate, release = guards.Gate(working=1, waiting=1), threading.Event()
        admitted = [asyncio.create_task(gate.answer(release.wait)) for _ in range(2)]
        await asyncio.sleep(0)
        refused = await gate.answer(dict)
        release.set()
        return [refused, *await asyncio.gather(*admitted), await gate.answer(dict)]

    assert [response.status_code for response in asyncio.run(crowd())] == [429, 200, 200, 200]


def test_a_search_is_dropped_with_its_client_and_holds_nothing_else_up():
    async def hang_up():
        searches, reads = guards.Gate(working=1, waiting=1), guards.Gate(working=1, waiting=0)
        messages, started = asyncio.Queue(), threading.Event()

        def search(wanted):
            started.set()
            while wanted():
                time.sleep(0.01)
            return "dropped"

        request = Request({"type": "http"}, messages.get)
        searching = asyncio.create_task(searches.answer_if_wanted(request, search))
        await asyncio.to_thread(started.wait)
        assert (await reads.answer(dict)).status_code == 200
        assert not searching.done()
        messages.put_nowait({"type": "http.disconnect"})
        return await searching

    assert asyncio.run(hang_up()).body == b'"dropped"'


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_it_quietly(tmp_path, number, status):
    with serving(solved(tmp_path / "number.db")) as (process, client):
        assert client.get("/").status_code == 200
        process.send_signal(number)
        assert process.communicate(timeout=60) == ("", "")
        assert process.returncode == status


def test_a_port_in_use_is_an_error(number):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = commands.run("serve", number, "--port", taken.getsockname()[1], status=2).stderr
    assert "in use" in error
    assert "--port" in error


def test_a_missing_store_is_not_created(tmp_path):
    done = commands.run("serve", tmp_path / "no.db", "--game", "number", "--port", 0, status=2)
    assert "no.db" in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_extra_is_named(number):
    code = "import sys; sys.modules['fastapi'] = None; from negastore.cli import main; main()"
    command = [sys.executable, "-c", code, "serve", number, "--port", "0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "'serve' extra" in done.stderr


def test_the_graph_goes_on_through_a_tablebase(db):
    with negastore.open(solved(db, "tictactoe", strategy="tablebase"), readonly=True) as store:
        graph = nearby.graph_around(store, store.query("a1 b2"), loops=False)
    assert {node["layer"] for node in graph["nodes"]} == {-1, 0, 1, 2, 3}
    assert all(node["stored"] or node["terminal"] for node in graph["nodes"])


def test_a_wide_graph_is_cut_down_but_keeps_its_loop(db):
    ring = [1, 500, 2**64 - 1, 2**63, 502, 1]
    with negastore.open(db, "external") as store:
        with store.batch() as batch:
            for node, child in pairwise(ring):
                batch.expand(node, {f"m{key}": key for key in [*range(10, 310), child]})
        graph = nearby.graph_around(store, store.get(1), loops=True)
    assert len(graph["nodes"]) <= 1 + nearby.LAYERS * nearby.LAYER_SIZE + nearby.PARENTS
    looping = {int(e["from"], 16): int(e["to"], 16) for e in graph["edges"] if e["loop"]}
    assert looping == dict(pairwise(ring))
