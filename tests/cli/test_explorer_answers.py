"""The page always has an answer, and gives it in the game's own words."""

import re

import pytest
from playwright.sync_api import expect

import negastore
from tests.cli.test_explorer_page import COUNTDOWN, arrive
from tests.reference import Model

PHONE = {"viewport": {"width": 390, "height": 700}}
ANSWERED = re.compile("wins|has won|draw")


def test_off_the_stored_proof_it_thinks_and_says_so(visit, db):
    with negastore.open(db, "connect4:width=6,height=4") as store:
        store.solve()
        before = store.status().batches
    page = visit(db, **PHONE)
    expect(page.locator("#verdict")).to_have_text("Yellow (○) wins.")
    expect(page.locator("#source")).to_have_text("Stored")
    for played in ("1", "11", "111", "1111", "11116"):
        page.click(f"[data-move='{played[-1]}']")
        arrive(page, played)
        expect(page.locator("#verdict")).to_have_text(ANSWERED)
        expect(page.locator(".target.best")).to_have_count(1)
    expect(page.locator("#source")).to_contain_text("Worked out just now")
    expect(page.locator("#moves .fresh")).to_have_count(5)
    expect(page.locator("#mover")).to_have_text("Last move 6 · Yellow (○) to move")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    for _ in range(19):  # all at once: each press waits for the thought before it
        page.keyboard.press("ArrowRight")
    expect(page.locator("#verdict")).to_have_text(re.compile("has won|is drawn"))
    with negastore.open(db, readonly=True) as store:
        assert store.query(page.input_value("#text")).terminal
        assert store.status().batches == before


def test_a_win_at_once_that_is_not_stored_is_not_called_stored(visit, solved):
    page = visit(solved("tictactoe", "a1 b1 a2 b2 a3"), "?position=c1+b1+c2+a2")
    expect(page.locator("#verdict")).to_contain_text("wins in 1 move.")
    expect(page.locator("#source")).to_contain_text("not stored")


def test_the_moves_that_a_stored_proof_leaves_open_are_worked_out_on_request(visit, solved):
    page = visit(solved("connect4:width=5,height=4", "221", proof_nodes=0))
    expect(page.locator("#source")).to_have_text("Stored")
    expect(page.locator("#moves .state", has_text="open").first).to_be_visible()
    page.get_by_role("button", name="Work out the open moves").press("Enter")
    expect(page.locator("#moves tbody .state")).to_have_text(["final"] * 5)
    expect(page.locator("#moves .fresh").first).to_be_visible()
    expect(page.locator("#source")).to_contain_text("Stored")
    expect(page.locator("#think")).to_be_hidden()


def test_a_hard_position_shows_that_it_is_thinking_and_can_be_left(visit, solved):
    page = visit(solved("mnk:m=15,n=15,k=5", max_batches=1, batch_size=1), **PHONE)
    expect(page.locator(".board .label")).to_have_count(30)
    assert (
        page.evaluate("document.querySelector('.board .label').getBoundingClientRect().height") > 10
    )
    for leave in ("ArrowLeft", "s"):
        with page.expect_request(re.compile("position=d4.*think=")):
            page.click("[data-move='d4']")
        expect(page.locator("#source")).to_have_text("Thinking…")
        with page.expect_request(re.compile("choose.*d4")):
            for _ in range(3):
                page.keyboard.press("ArrowRight")
        with page.expect_event("requestfailed", lambda request: "choose" in request.url):
            page.keyboard.press(leave)
        expect(page.locator("#text")).to_have_value("")
    page.click("[data-move='a1']")  # which would wait behind any press that was left
    arrive(page, "a1")


def test_distances_the_last_move_and_the_winning_row(visit, solved):
    page = visit(solved("tictactoe", strategy="full"), "?position=a1+b1")
    expect(page.locator("#verdict")).to_have_text(re.compile("Player . wins in 3 moves."))
    expect(page.locator("#moves .best .distance")).to_have_text("5")
    page.goto(page.url + "+b2+c1+c3")
    expect(page.locator("#verdict")).to_have_text(re.compile("Player . has won."))
    cells = page.locator(".winning").evaluate_all(
        "all => all.map(c => [c.x.baseVal.value, c.y.baseVal.value])"
    )
    assert sorted(cells) == [[0, 80], [40, 40], [80, 0]]
    ring = page.locator(".last-move")
    assert (ring.get_attribute("cx"), ring.get_attribute("cy")) == ("100", "20")


def test_a_go_problem_is_told_as_dead_or_alive_along_any_line(visit, solved, db, tmp_path):
    stones = "AB[ac][bc][cc][dc][db][da]AW[ad][bd][cd][dd][ed][ec][eb][ea]"
    (file := tmp_path / "six.sgf").write_text(f"(;GM[1]SZ[19]PL[B]{stones})")
    page = visit(solved(file, db=db), **PHONE)
    expect(page.locator("#verdict")).to_have_text(
        "Black's marked stones are alive, with best play."
    )
    expect(page.locator(".at-stake")).to_have_count(6)
    expect(page.locator("#moves .best .state")).to_have_text("alive")
    page.locator("#moves").get_by_text("pass", exact=True).click()
    arrive(page, played := "pass")
    expect(page.locator("#verdict")).to_have_text(re.compile("are dead|is ko"))
    hopeless = 0
    while "with best play" in page.inner_text("#verdict"):
        futile = "nothing works" in page.inner_text("#verdict")
        expect(page.locator("#moves .best")).to_have_count(int(not futile))
        if futile:
            expect(page.locator("#moves .state", has_text="open")).to_have_count(0)
            expect(page.locator("#best")).to_contain_text("Try")
            hopeless += 1
        name = page.locator("#moves a").first.inner_text()
        page.locator("#moves a").first.press("Enter")
        arrive(page, played := f"{played} {name}")
        expect(page.locator("#verdict")).to_contain_text("Black's marked stones")
    assert len(played.split()) > 2
    assert hopeless
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.locator("#best")).to_have_attribute("aria-disabled", "true")


def test_chess_is_told_as_a_mate(visit, solved):
    page = visit(solved("chess", "7k/8/8/8/8/8/R7/1R4K1 w", shortest=True))
    expect(page.locator("#verdict")).to_have_text("White mates in 2.")
    expect(page.locator("#sentences")).to_contain_text("Mate in 2: 1. R")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#verdict")).to_have_text("Checkmate: White has won.")
    expect(page.locator(".last-move")).to_have_count(2)


def test_a_users_own_game_is_drawn_by_itself_and_thought_about(visit, solved, tmp_path):
    (file := tmp_path / "countdown.py").write_text(
        COUNTDOWN + "    max_value = 1\n    def draw(self, left): return '<' + '|' * left + '>'\n"
    )
    page = visit(solved(game := f"{file}:Countdown"), "?position=8", game)
    expect(page.locator("#board pre")).to_have_text("<||||||||>")
    expect(page.locator("#verdict")).to_have_text("The player to move wins in 5 plies.")


def test_players_without_colours_are_named_by_the_way_from_the_start(visit, solved, db, tmp_path):
    """Either player can come to move at `c`. All of this is done by keyboard, on a phone."""
    moves = {"n0": [("a", True), ("c", False)], "a": [("b", False)], "b": [("c", False)]}
    model = Model(moves | {"c": [("end", False)]}, {"end": -1}, max_value=1)
    page = visit(solved(model.write(tmp_path / "turns.json"), db=db, strategy="tablebase"), **PHONE)
    verdict, mover = page.locator("#verdict"), page.locator("#mover")
    expect(verdict).to_have_text("The first player wins in 4 plies.")
    expect(page.locator("#graph .node")).to_have_count(5)
    for name, player in (("a", "first"), ("b", "second"), ("c", "first")):
        page.keyboard.press("ArrowRight")
        arrive(page, name)
        expect(mover).to_contain_text(f"The {player} player to move")
    page.reload()
    expect(verdict).to_have_text("The first player wins in 1 ply.")
    page.keyboard.press("ArrowLeft")
    expect(verdict).to_have_text("The second player loses in 2 plies, so the first player wins.")
    page.keyboard.press("s")
    expect(page.locator("#text")).to_have_value("n0")
    expect(verdict).to_have_text("The first player wins in 4 plies.")
    page.locator("#moves a", has_text="c").press("Enter")
    expect(verdict).to_have_text("The second player wins in 1 ply.")
    page.keyboard.press("l")
    page.locator("#line a").press("Enter")
    expect(verdict).to_have_text(re.compile("over: the first player loses, so the second"))
    page.keyboard.press("s")
    expect(page.locator("#graph .centre .name")).to_have_text("n0")
    page.locator("#graph .node", has=page.get_by_text("b", exact=True)).press("Enter")
    expect(mover).to_contain_text("The second player to move")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_bounds_are_explained_where_they_appear(visit, solved, tmp_path):
    moves = {"A": [("one", False), ("B", False)], "B": [("two", False), ("A", False)]}
    page = visit(solved(Model(moves, {"one": 1, "two": 2}, root="A").write(tmp_path / "loop.json")))
    expect(page.locator("#meanings dt")).to_have_text([re.compile("Low .1"), "High 2", "Final"])
    expect(page.locator("#meanings dd").first).to_contain_text("force while ending the game")


def test_the_census_opens_the_longest_win(visit, db):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="tablebase")
    with negastore.open(":memory:", "tictactoe") as store:
        store.solve(strategy="full")
        going_on = store.sql("SELECT value, distance FROM positions WHERE NOT terminal")
        rows = [tuple(row.values()) for row in going_on]
    won, lost, drawn = (sum(value == side for value, _ in rows) for side in (1, -1, 0))
    longest = max(distance for value, distance in rows if value == 1)
    page = visit(db)
    caption = f"Tablebase: {won} won, {lost} lost, {drawn} drawn"
    expect(page.locator("#census figcaption")).to_have_text(caption)
    expect(page.locator("#census rect")).to_have_count(len({row for row in rows if row[0]}))
    page.get_by_role("link", name=f"The longest win: {longest} plies").press("Enter")
    expect(page.locator("#facts")).to_contain_text(f"{longest} plies to the end")


def test_priors_stand_beside_visits_and_playouts_are_plotted(visit, new_sqlite):
    def evaluate(leaves):
        priors = [[3.0 if move == "2" else 1.0 for move in moves] for moves in leaves.moves]
        return [0.0] * len(priors), [[p / sum(row) for p in row] for row in priors]

    with negastore.open(db := new_sqlite(), "connect4:width=6,height=5,symmetry=off") as store:
        store.uct(playouts=60, evaluator=evaluate, batch_size=20)
    page = visit(db)
    expect(page.locator("#moves .prior")).to_have_text(["0.125", "0.375", *["0.125"] * 4])
    expect(page.locator("#playouts-plot figcaption")).to_have_text("Its playouts: 60")
    expect(page.locator("#pace")).to_contain_text("playouts a second")


@pytest.mark.parametrize("size", [8, 30])
def test_a_ring_is_drawn_as_a_loop(visit, solved, db, tmp_path, size):
    ring = {f"n{n}": [(f"n{(n + 1) % size}", False)] for n in range(size)}
    page = visit(solved(Model(ring, {}).write(tmp_path / "ring.json"), db=db, strategy="full"))
    expect(page.locator("#graph .node")).to_have_count(8)
    expect(page.locator("#graph .edge.loop:not(.spare)")).to_have_count(8)
    expect(page.locator("#graph .edge.left-out")).to_have_count(int(size > 8))


def test_a_ring_of_children_is_drawn_in_a_crowded_graph(visit, solved, tmp_path):
    children = {"n0": "abc", "a": "bxy", "b": "cxy", "c": "axy"}
    moves = {name: [(child, False) for child in own] for name, own in children.items()}
    model = Model(moves, {"x": 1, "y": 0})
    page = visit(solved(model.write(tmp_path / "ring.json"), strategy="full"))
    expect(page.locator("#graph .edge.loop:not(.spare)")).to_have_count(3)


def test_a_dense_graph_keeps_its_edges_few_and_its_text_in_its_boxes(visit, solved, tmp_path):
    names = [f"{'名' * 9}{n}" for n in range(12)]
    moves = {
        name: [(later, False) for later in names[n + 1 :]] for n, name in enumerate(names[:-1])
    }
    model = Model(moves, {names[-1]: -123_456_789}, root=names[0])
    page = visit(solved(model.write(tmp_path / "nim.json"), strategy="full"))
    boxes = page.locator("#graph .node")
    expect(boxes).to_have_count(12)
    drawn = page.locator("#graph .edge:not(.spare)").count()
    assert 11 <= drawn < 24 < page.locator("#graph .edge").count()
    boxes.nth(3).focus()
    expect(page.locator("#graph .edge.lit")).to_have_count(11)
    for box in boxes.all():
        frame = box.locator("rect").bounding_box()
        texts = box.locator("text").all()
        assert texts
        for text in texts:
            edges = text.bounding_box()
            assert (
                frame["x"]
                <= edges["x"]
                < edges["x"] + edges["width"]
                <= frame["x"] + frame["width"]
            )
