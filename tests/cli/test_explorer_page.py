"""The explorer's page, in headless Chromium."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

import negastore

COUNTDOWN = """
class Countdown:
    def start(self): return 4
    def moves(self, left): return [take for take in (1, 2) if take <= left]
    def play(self, left, take): return left - take
    def value(self, left): return None if left else -1
"""


def arrive(page, text, by="position"):
    expect(page.locator("#text")).to_have_value(text)
    assert parse_qsl(urlsplit(page.url).query, keep_blank_values=True) == [(by, text)]


def test_connect_four_by_mouse_and_url(visit, solved):
    page = visit(solved("connect4:width=4,height=4", probe_nodes=0, max_batches=1), "?position=12")
    page.click("[data-move='4']")
    arrive(page, "124")
    expect(page.locator(".stone.x")).to_have_count(2)
    page.reload()
    arrive(page, "124")
    for earlier in ("12", "1", ""):
        page.click("#back")
        arrive(page, earlier)
    for played in ("3", "32", "321"):
        page.click(f"[data-move='{played[-1]}']")
        arrive(page, played)
    page.click("#back")
    arrive(page, "32")
    page.evaluate("history.back()")
    arrive(page, "3")
    page.evaluate("history.forward()")
    arrive(page, "32")


def test_the_best_line_goes_past_the_stored_proof(visit, solved):
    page = visit(solved("tictactoe", "b2 a2"))
    expect(page.locator("#verdict")).to_contain_text("Player × wins")  # noqa: RUF001
    page.keyboard.press("l")
    expect(page.locator("#line")).to_contain_text("plays the game to its end")
    played = "b2 a2"
    while "has won" not in page.inner_text("#verdict"):
        expect(page.locator("#source")).not_to_have_class(re.compile("busy"))
        move, step = page.inner_text("#moves .best a"), len(played.split()) - 2
        expect(page.locator("#line a").nth(step)).to_have_text(move)
        page.keyboard.press("ArrowRight")
        arrive(page, played := f"{played} {move}")
        if step == 1:
            page.reload()
            expect(page.locator("#line [aria-current]")).to_have_text(move)
    expect(page.locator("#verdict")).to_contain_text("Player × has won.")  # noqa: RUF001
    page.keyboard.press("ArrowLeft")
    arrive(page, played.rpartition(" ")[0])


def test_bars_loops_and_a_mistyped_position(visit, solved):
    page = visit(solved("number"))
    rows = page.locator("#moves tbody tr")
    expect(rows).to_have_text([re.compile(r"15.*5, .5\]final"), "17best[3, 5]final"])
    axis, span = (rows.nth(1).locator(part).bounding_box() for part in (".bar", ".range.final"))
    start = span["x"] - (axis["x"] + axis["width"] / 2)
    assert start / (start + span["width"]) == pytest.approx(3 / 5, abs=0.01)
    expect(page.locator("#graph .edge.loop").first).to_be_attached()
    page.fill("#text", "thirteen")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("thirteen")
    rows.locator("a").first.press("Enter")
    arrive(page, "15")
    expect(page.locator("#problem")).to_be_hidden()
    expect(rows.locator("a").first).to_be_focused()


def test_go_fits_a_phone(visit, new_sqlite):
    with negastore.open(db := new_sqlite(), "go:width=5,height=4") as store:
        store.uct(playouts=200)
    page = visit(db, "?position=A2+A1", viewport={"width": 375, "height": 700})
    expect(page.locator(".stone.o")).to_have_count(1)
    page.click("[data-move='B1']")
    arrive(page, "A2 A1 B1")
    expect(page.locator(".stone.o")).to_have_count(0)
    page.click("#start")
    expect(page.locator("#moves thead")).to_contain_text("VisitsMean")
    expect(page.locator("#moves tbody tr")).to_have_count(21)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    expect(page.locator("#graph .centre")).to_contain_text("start")
    page.locator("#graph .node").last.click()
    expect(page.locator("#graph .centre")).not_to_contain_text("start")
    frame, centre = (page.locator(part).bounding_box() for part in ("#graph", "#graph .centre"))
    assert frame["x"] < centre["x"] < frame["x"] + frame["width"] - centre["width"]


def test_a_problem_is_played_in_its_corner(visit, solved, tmp_path):
    stones = "AB[ab][bb][cb][db][da]AW[ac][bc][cc][dc][ec][eb][ea]"
    (file := tmp_path / "three.sgf").write_text(f"(;GM[1]SZ[19]PL[B]{stones})")
    page = visit(solved(file))
    page.click(".target.best")
    arrive(page, "B19")
    expect(page.locator(".stone.x")).to_have_count(6)


def cell(page, x, y):
    return page.locator(f"[data-cell='{x},{y}']")


def square(page, name):
    return cell(page, "abcdefgh".index(name[0]), 8 - int(name[1]))


def test_chess_is_clicked_dragged_and_written_in_san(visit, solved):
    page = visit(solved("chess", "8/1P6/8/8/8/2k5/7P/K7 w", max_batches=1, batch_size=5))
    for name in ("b7", "b8"):
        square(page, name).click()
    page.get_by_role("button", name="b8=R").click()
    expect(page.locator("#text")).to_have_value(re.compile("^1R6/8/8/8/8/2k5/7P/K7 b"))
    expect(page.locator("#moves a", has_text="Kd4")).to_be_visible()
    square(page, "c3").drag_to(square(page, "d4"))
    expect(page.locator("#text")).to_have_value(re.compile("^1R6/8/8/8/3k4/8/7P/K7 w"))

    page.fill("#text", "7k/8/5K2/8/8/8/8/6Q1 w")
    page.keyboard.press("Enter")
    page.locator("#moves a", has_text="Qg6").click()
    expect(page.locator("#verdict")).to_have_text("Stalemate: the game is drawn.")


def test_names_stay_text(visit, solved, tmp_path):
    root, names = "<b>A</b>", ["<img src=x>", "a&key=1#+%41 \"'", "__proto__", "名" * 900]
    graph = {"root": root, "moves": {root: names}, "values": dict.fromkeys(names, 1)}
    (file := tmp_path / "names.json").write_text(json.dumps(graph))
    page = visit(solved(file), viewport={"width": 375, "height": 700})
    expect(page.locator("#graph .node")).to_have_count(5)
    assert sorted(page.locator("#moves a").all_text_contents()) == sorted(names)
    assert page.locator("b, img").count() == 0
    for name in names:
        page.locator("#moves").get_by_text(name, exact=True).click()
        arrive(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.click("#back")
        arrive(page, root)


def test_a_new_position_shows_all_of_its_text_and_the_top_of_its_moves(visit, solved, tmp_path):
    ends, long = [f"end{n}" for n in range(60)], "position " * 12 + "z"
    graph = {
        "root": "a",
        "moves": {"a": [*ends, long], long: ends},
        "values": dict.fromkeys(ends, 1),
    }
    (file := tmp_path / "wide.json").write_text(json.dumps(graph))
    page = visit(solved(file, strategy="full"))
    expect(page.locator("#moves a")).to_have_count(61)
    page.uncheck("#ranked")
    page.get_by_title(long, exact=True).click()
    arrive(page, long)
    assert page.locator("#moves").evaluate("list => list.scrollTop") == 0
    assert page.locator("#board pre").evaluate("text => text.scrollWidth <= text.clientWidth")


def test_a_game_without_its_file_goes_by_keys(visit, solved, tmp_path):
    (file := tmp_path / "countdown.py").write_text(COUNTDOWN)
    db = solved(f"{file}:Countdown")
    with negastore.open(db, f"{file}:Countdown", readonly=True) as store:
        keys = [f"{store.query(text).key:016x}" for text in ("3", "4")]
    page = visit(db)
    page.click("#best")
    arrive(page, keys[0], "key")
    page.click("#roots summary")
    page.click("#roots a")
    arrive(page, keys[1], "key")


def test_an_external_store_appears_with_its_first_batch(visit, db):
    with negastore.open(db, "external") as store:
        page = visit(db)
        expect(page.locator("#problem")).to_contain_text("empty")
        with store.batch() as batch:
            batch.expand(7, {"on": 2**64 - 1})
            batch.expand(2**64 - 1, {"back": 7})
    expect(page.locator("#graph .edge.loop")).to_have_count(2)
    expect(page.locator("#problem")).to_be_hidden()


def test_the_plots_follow_a_solve(visit, db):
    shown = {}

    def watch(progress):
        """Holds the solve up until the page has caught up, for two different sizes."""
        if len(shown) == 2:
            return
        page.wait_for_timeout(200)  # so that the next report is not skipped as too soon
        if progress.batches and (nodes := reader.status().nodes) > max(shown, default=0):
            caption = page.locator("#nodes-plot figcaption")
            expect(caption).to_have_text(re.compile(at_least(nodes)))
            expect(page.locator("#writer")).to_contain_text("Live")
            points = trace.get_attribute("points")  # first, in case the page moves on meanwhile
            shown[int(caption.inner_text().split()[1])] = points

    def at_least(nodes):
        """One more batch may be on its way to the database."""
        return f"^Nodes: ({'|'.join(map(str, range(nodes, 100)))})$"

    with negastore.open(db, "number") as store, negastore.open(db, readonly=True) as reader:
        page = visit(db)
        trace = page.locator("#nodes-plot polyline")
        expect(page.locator("#plots")).to_contain_text("No batch")
        store.solve(batch_size=1, progress=watch)
    first, second = (len(points.split()) for points in shown.values())
    assert first < second
    expect(page.locator("#bounds-plot figcaption")).to_have_text("Bounds of 13: [3, 5]")
    expect(page.locator("#verdict")).to_contain_text("first player wins by at least 3; 5 if")
    expect(page.locator("#writer")).to_be_hidden()


def test_the_api_page_tries_a_route(visit, solved):
    page = visit(solved("number"), "docs", viewport={"width": 375, "height": 700})
    route = page.locator("section", has_text="GET /api/position")
    route.locator("[name=position]").fill("15")
    held = []
    page.route("**/api/position?position=15", lambda slow: held.append(slow))
    route.get_by_role("button").click()
    expect(route.locator("pre.busy")).to_contain_text("waiting")
    route.locator("[name=position]").fill("17")
    with page.expect_event("requestfailed"):
        route.get_by_role("button").click()
    expect(route.locator("pre")).to_contain_text('"position": "17"')
    expect(route.get_by_text("by default the start")).to_be_in_viewport(ratio=1)
