"""What the explorer makes of typed text, and where it opens."""

import chess
import pytest
from playwright.sync_api import expect

import negastore
from negastore.cli.explorer import finding, views
from tests.cli.test_explorer_page import arrive
from tests.cli.test_explorer_play import HEX

AFTER_E5 = "rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq"


@pytest.mark.parametrize(
    ("game", "text", "meant", "steps"),
    [
        ("connect4", "4 4 5 3", "4453", 4),
        ("go:width=9,height=9", "b8, c3", "B8 C3", 2),
        ("chess", "1. e4 e5", AFTER_E5, 2),
        ("chess", "position startpos moves e2e4 e7e5", AFTER_E5, 0),
        ("chess", f"position fen {chess.STARTING_FEN} moves e2e4 e7e5", AFTER_E5, 0),
        ("chess", f'[FEN "{AFTER_E5} - 0 2"]', AFTER_E5, 0),
        (HEX, "b2 a1", "W...B....", 2),
        (HEX, "W...B....", "W...B....", 0),
    ],
)
def test_typed_text_is_a_position_or_moves(game, text, meant, steps):
    with negastore.open(":memory:", game) as store:
        way, end = finding.typed(store, text)
        assert (len(way), end.key) == (steps, store.query(meant).key)


def test_a_mistake_is_named_for_what_it_is(solved):
    with negastore.open(solved("tictactoe", strategy="tablebase"), readonly=True) as store:
        assert finding.typed(store, f"{store.query().key:016x}")[1].key == store.query().key
        tabled = f"{store.query('a1 b2 c3').key:016x}"
        for text, cause in (("a1 a1", "Move 2"), (tabled, "only in a tablebase")):
            with pytest.raises(negastore.InputError, match=cause):
                finding.typed(store, text)
        with pytest.raises(negastore.InputError, match="only in a tablebase"):
            views.view(store, None, tabled, None)


def test_the_words_of_a_ko_are_explained_where_they_appear(solved, tmp_path):
    stones = "AB[da][bb][cb][db][ac][bc]AW[ea][eb][cc][dc][ec][ad][bd][cd]"
    (file := tmp_path / "bent-four.sgf").write_text(f"(;GM[1]SZ[19]PL[W]{stones})")
    with negastore.open(solved(file), readonly=True) as store:
        played = store.line().moves
        for move in played:
            terms = dict(views.view(store, move.position, None, None)["terms"])
            names = [legal.move for legal in store.query(move.position).moves]
            assert ("The move ko" in terms) == ("ko" in names)
        assert "ko_threats" in dict(views.view(store, None, None, None)["terms"])["Ko"]
        assert played[-1].move == "ko"


def test_a_list_of_moves_in_any_spelling_and_a_link_can_be_gone_back_from(visit, solved):
    page = visit(solved("connect4:width=4,height=4", strategy="full"), "?position=4+4+2+3")
    expect(page.locator("#mover")).to_contain_text("Last move 3")
    link = page.url
    page.click("#back")
    arrive(page, "4 4 2")
    page.fill("#text", link)
    page.keyboard.press("Enter")
    arrive(page, "4423")
    page.click("#back")
    arrive(page, "442")


def test_an_external_store_that_was_written_children_first_opens_at_its_top(db):
    with negastore.open(db, "external") as store:
        with store.batch() as batch:
            batch.expand(1, {"back": 2})
            batch.expand(2, {"down": 1})
            batch.expand(2**64 - 1, {"down": 2})
            batch.expand(4, {"down": 2**64 - 1})
        assert finding.asked(store, None, None).key == 4
