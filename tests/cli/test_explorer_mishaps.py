"""The page when runs end, servers go, stores are replaced, and users are hasty or mistaken."""

import json
import re
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import negastore
from tests import commands, postgres
from tests.api.test_thinking import remove
from tests.cli.test_explorer_page import arrive, cell
from tests.search.test_compiling import compiling_evaluator

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

KILLED_RUN = """
import os, sys, time, negastore
with negastore.open(sys.argv[1]) as store:
    def hold(progress):
        if progress.roots_done == 1 and progress.batches > 3:
            time.sleep(600)
    store.solve_many(["1122334", "44"], strategy="full", batch_size=50, workers=1, progress=hold)
"""


def test_a_run_shows_its_pace_and_how_it_ended(visit, db):
    with negastore.open(db, "connect4") as store:
        store.solve("112233")
    page = visit(db)
    run, pace = page.locator("#run"), page.locator("#pace")
    expect(run).to_have_text("The solve finished.")
    with negastore.open(db) as store:
        store.solve("4", strategy="full", batch_size=10, max_batches=1)
    expect(run).to_have_text("The full solve reached its limit.")
    with subprocess.Popen([sys.executable, "-c", KILLED_RUN, db]) as writer:
        try:
            expect(pace).to_have_text(re.compile(r"\d.*1 of 2 roots done.*expanded a second$"))
            expect(run).to_have_text("The full solve is running.")
        finally:
            writer.kill()
    expect(run).to_have_text("The full solve was killed, or failed.")
    expect(page.locator("#writer")).to_be_hidden()


def test_a_run_shows_how_far_it_got_as_status_does(visit, solved):
    db = solved(
        "connect4:width=8,height=7", progress=lambda seen: bool(seen.phase) or not seen.note
    )
    said = commands.run("status", db).stdout.splitlines()[-1]
    assert re.match("At its last batch: .*(left|how long)", said)
    expect(visit(db).locator("#note")).to_have_text(said)


def test_a_server_that_stops_or_hangs_gets_one_banner_and_then_none(browser, solved):
    db = solved("tictactoe", strategy="full")
    serving = commands.start("serve", db, "--port", 0, "--json")
    try:
        url = json.loads(serving.stdout.readline())["url"]
        with browser.new_page() as page, negastore.open(db):
            page.goto(url)
            expect(page.locator("#writer")).to_contain_text("Live")
            expect(page.locator("[data-move='b2']")).to_be_visible()
            serving.send_signal(signal.SIGSTOP)
            expect(page.locator("#offline")).to_be_visible()
            expect(page.locator("#writer")).to_be_hidden()
            serving.kill()
            serving.communicate()
            page.click("[data-move='b2']")
            expect(page.locator(".problem:visible")).to_have_count(1)
            serving = commands.start("serve", db, "--port", url.strip("/").rpartition(":")[2])
            arrive(page, "b2")
            expect(page.locator(".problem:visible")).to_have_count(0)
    finally:
        serving.kill()
        serving.communicate()


@pytest.mark.skipif(postgres.find_binaries() is None, reason="needs a PostgreSQL of its own")
def test_the_page_outlasts_its_database(visit, solved, request):
    request.addfinalizer((server := postgres.Server(postgres.find_binaries())).remove)
    page = visit(solved("tictactoe", db=server.url))
    expect(page.locator("#verdict")).to_contain_text("draw")
    server.crash()
    page.click("[data-move='a1']")
    expect(page.locator(".problem:visible")).to_have_count(1)
    server.start()
    arrive(page, "a1")
    expect(page.locator("#verdict")).to_contain_text("draw")
    expect(page.locator(".problem:visible")).to_have_count(0)


def test_another_game_under_the_same_name_replaces_the_page(visit, db):
    with negastore.open(db, "tictactoe") as store:
        store.solve()
    page = visit(db, "?position=b2")
    expect(page.locator("#verdict")).to_contain_text("draw")
    remove(db)
    with negastore.open(db, "number") as store:
        store.solve()
    expect(page.locator("#game")).to_have_text("number")
    expect(page.locator("#verdict")).to_contain_text("wins by at least 3")
    expect(page.locator("#board pre")).to_contain_text("13")
    expect(page.locator(".problem:visible")).to_have_count(0)


def test_an_external_store_opens_at_the_root_that_frontier_was_given(visit, new_sqlite):
    with negastore.open(db := new_sqlite(), "external") as store:
        with store.batch() as batch:
            batch.expand(3, {"back": 9})
            batch.expand(9, {"on": 3, "off": 4})
        assert store.frontier(9) == [4]
    page = visit(db, "?key=0000000000000004")
    expect(page.locator("#text")).to_have_value(f"{4:016x}")
    page.keyboard.press("S")
    expect(page.locator("#text")).to_have_value(f"{9:016x}")


def test_quick_clicks_and_presses_all_count(visit, solved):
    page = visit(solved("connect4:width=4,height=4", strategy="full"))
    x, y, width, height = cell(page, 1, 0).bounding_box().values()
    page.mouse.click(x + width / 2, y + height / 2, click_count=3)
    arrive(page, "222")
    for key in ["ArrowRight"] * 5 + ["ArrowLeft"] * 2 + ["l"]:
        page.keyboard.press(key)
    expect(page.locator("#line a")).to_have_count(10)
    assert re.fullmatch(r"222\d{3}", page.input_value("#text"))


def test_a_click_on_the_graph_survives_a_new_batch(visit, solved):
    db = solved("number")
    page = visit(db)
    node = page.locator("#graph .node", has_text="17").first
    node.hover()
    page.mouse.down()
    with negastore.open(db) as store, page.expect_response("**/page/view*"):
        store.solve("101", batch_size=1, max_batches=1)
    page.wait_for_event("response", lambda next_poll: "overview" in next_poll.url)
    page.mouse.up()
    arrive(page, "17")


def test_a_wrong_position_is_seen_and_the_box_shows_how_to_write_one(visit, solved):
    size = {"width": 390, "height": 500}
    page = visit(solved("tictactoe", strategy="full"), "?position=z9", viewport=size)
    expect(page.locator("#text")).to_have_value("z9")
    box = page.locator("#text")
    expect(box).to_have_attribute("placeholder", re.compile(r"such as [a-c]\d [a-c]\d$"))
    box.fill(box.get_attribute("placeholder").rpartition("such as ")[2])
    box.press("Enter")
    expect(page.locator("#mover")).to_contain_text("Last move")
    expect(page.locator("#problem")).to_be_hidden()
    box.fill("a1 a1")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)


def test_a_view_that_arrives_leaves_what_is_being_typed(visit, solved):
    page = visit(solved("tictactoe", strategy="full"))
    page.fill("#text", "b2 a")
    page.locator("#best").dispatch_event("click")
    expect(page.locator("#mover")).to_contain_text("Last move")
    expect(page.locator("#text")).to_have_value("b2 a")


def test_a_run_that_compiles_says_so(visit, new_sqlite):
    with negastore.open(db := new_sqlite(), "tictactoe") as store:
        page, seen = visit(db), []
        expect(page.locator("#pace")).to_contain_text("starts by compiling")

        def watch(progress):
            if progress.phase == "compiling" and progress.batches:
                expect(page.locator("#run")).to_have_text("UCT is compiling.")
                seen.append(progress)

        store.uct(playouts=40, batch_size=2, evaluator=compiling_evaluator(), progress=watch)
    assert seen
    expect(page.locator("#run")).to_have_text("UCT finished.")
