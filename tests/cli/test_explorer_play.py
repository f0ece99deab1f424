"""The explorer's opponent, and the boards of users' own games."""

import re
from pathlib import Path

from playwright.sync_api import expect

import negastore
from tests.cli.test_explorer_page import arrive, cell
from tests.test_docs import blocks

HEX = f"{Path(__file__).parents[2]}/examples/hex.py:Hex:size=3"
HOPS = '''
class Hops:
    """A piece walks right, or hops twice. Its steps may be quiet or loud, and it may give up."""
    max_value = 1
    def start(self): return 0
    def moves(self, at): return ["quiet", "loud", "hops", "give up"]
    def play(self, at, move): return min(at + {"hops": 4, "give up": 9}.get(move, 1), 9)
    def value(self, at): return -1 if at == 9 else None
    def board(self, at):
        step, hops = [[at, 0], [at + 1, 0]], [[at, 0], [at + 2, 0], [at + 4, 0]]
        row = "." * at + "🐸" + "." * (13 - at)
        return {"kind": "grid", "rows": [row, " <"], "to_play": "🐸",
                "clicks": {"quiet": step, "loud": step, "hops": hops}}
'''


def test_a_game_of_hex_is_lost_by_clicking(visit, solved):
    page = visit(solved(HEX), game=HEX)
    turn, stones = page.locator("#turn"), page.locator(".stone")
    expect(page.locator("polygon.cell")).to_have_count(9)
    page.get_by_role("button", name="Play White").click()
    expect(stones).to_have_count(1)
    expect(turn).to_have_text("Your move.")
    assert not re.search(r"wins|loses|\[-?1|best", page.inner_text("main"), re.IGNORECASE)
    assert page.locator(".badge, .best, .arrow").count() == 0

    page.keyboard.press("h")
    expect(page.locator("#verdict")).to_contain_text("White loses")
    page.locator(".target").first.click()
    expect(stones).to_have_count(3)
    expect(page.locator("#verdict")).to_be_hidden()
    page.reload()
    expect(page.locator("#record li")).to_have_count(3)
    page.click("#back")
    expect(stones).to_have_count(1)
    for count in (3, 5):
        expect(turn).to_have_text("Your move.")
        page.locator(".target").last.click()
        expect(stones).to_have_count(count)
    expect(turn).to_have_text("The store wins.")
    expect(page.locator("#reply")).to_have_text(re.compile(r"The store played [a-c][1-3]\.$"))
    page.evaluate("history.back()")
    expect(stones).to_have_count(3)


def test_moves_of_several_clicks_of_a_choice_and_of_none(visit, solved, tmp_path):
    (file := tmp_path / "hops.py").write_text(HOPS)
    page = visit(solved(game := f"{file}:Hops", workers=1), game=game)
    expect(page.locator(".cell")).to_have_count(15)
    for x in (0, 2, 7):  # a click beside the way drops it
        cell(page, x, 0).click()
    expect(page.locator(".held")).to_have_count(0)
    for x in (0, 2, 4):
        cell(page, x, 0).click()
    arrive(page, "4")
    cell(page, 4, 0).drag_to(cell(page, 5, 0))
    expect(page.locator("#choices button")).to_have_text(["loud", "quiet"])
    page.get_by_role("button", name="quiet").click()
    arrive(page, "5")

    page.click("#back")  # the same position by another move
    arrive(page, "4")
    page.locator("#moves a", has_text="loud").click()
    expect(page.locator("#mover")).to_contain_text("Last move loud")
    page.get_by_role("button", name="give up").click()
    arrive(page, "9")
    page.click("#back")
    expect(page.locator("#mover")).to_contain_text("Last move loud")


def test_the_store_owns_up_to_a_guess(visit, solved, monkeypatch):
    monkeypatch.setattr("negastore.cli.explorer.app._seconds", lambda _: 0.2)
    page = visit(solved("mnk:m=7,n=7,k=5", max_batches=1, batch_size=1), "?side=second")
    expect(page.locator("#reply")).to_contain_text("which is a guess")
    expect(page.locator("#legal a")).to_have_count(48)


def test_the_page_follows_a_live_run_after_it_has_thought(visit, new_postgres):
    """And a thought that arrives late takes nothing back."""
    db, game, seen, late = new_postgres(), "connect4:width=6,height=4", [], []

    def shown():
        return int(re.search(r"([\d,]+) visits", facts.inner_text())[1].replace(",", ""))

    def watch(progress):
        if (visits := reader.query().visits) > max(seen, default=40):
            while shown() < visits:
                page.wait_for_timeout(100)
            seen.append(shown())
        return len(seen) < 3

    with negastore.open(db, game) as store, negastore.open(db, readonly=True) as reader:
        store.uct(playouts=40)
        page = visit(db, "docs")
        facts = page.locator("#facts")
        page.route("**/api/position*", lambda thought: late.append(thought), times=1)
        page.click("h1 a")
        expect(facts).to_contain_text("40 visits")
        store.uct(playouts=10**9, batch_size=20, progress=watch)
        late.pop().continue_()
        expect(page.locator("#source")).to_contain_text("Worked out just now")
        now = store.uct(playouts=reader.query().visits + 30)
        assert -1 < now.mean < 1
        mean = f"{now.mean:.3f}".replace("-", "\N{MINUS SIGN}")
        expect(facts).to_contain_text(f"{now.visits:,} visits, mean {mean}")
        expect(page.locator("#verdict")).to_contain_text("Yellow (○) wins")
        store.solve()
        expect(page.locator("#source")).to_have_text(re.compile("^Stored"))


def test_the_best_move_of_uct_is_played_without_waiting_for_a_proof(visit, new_sqlite):
    with negastore.open(db := new_sqlite(), "go:width=9,height=9") as store:
        best = store.uct(playouts=100).best_move
    page = visit(db)
    page.route("**/page/choose*", lambda never: None)
    expect(page.locator("#moves .best a")).to_have_text(best)
    page.keyboard.press("ArrowRight")
    arrive(page, best)


def test_the_readmes_game_is_played_by_clicking(visit, solved, tmp_path):
    (file := tmp_path / "domineering.py").write_text(blocks("README.md", "python")[0], "utf-8")
    page = visit(solved(game := f"{file}:Domineering:size=4"), "?side=first", game=game)
    expect(page.locator("#turn")).to_have_text("Your move.")
    for y in (0, 1):
        cell(page, 1, y).click()
    expect(page.locator("#record li")).to_have_count(2)
    expect(page.locator("#record li").first).to_contain_text("b1b2")


def test_the_last_positions_moves_take_no_clicks_while_the_next_loads(visit, solved):
    page, held = visit(solved("number")), []
    (move := page.locator("#moves a").first).wait_for()
    page.route("**/page/view?position=15*", lambda slow: held.append(slow), times=1)
    move.click()
    expect(move).to_have_css("pointer-events", "none")
    while not held:
        page.wait_for_timeout(20)
    held.pop().continue_()
    arrive(page, "15")
    expect(move).not_to_have_css("pointer-events", "none")
