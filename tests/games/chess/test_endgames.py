"""Whole endgames in a store, checked by python-chess and the Syzygy tables."""

import contextlib
import graphlib
import sqlite3

import pytest

import negastore
from negastore.rules import registry
from negastore.values import states_from_bytes
from tests.shared import DATA, needs_data

chess = pytest.importorskip("chess")
polyglot = pytest.importorskip("chess.polyglot")
syzygy = pytest.importorskip("chess.syzygy")

POSITIONS = """
SELECT key_hex, state, final, value,
       (SELECT min(move) FROM moves WHERE parent_key = p.key AND child_key = p.best_key)
FROM positions AS p
"""


def stored_positions(path):
    rules = registry.load("chess")
    with contextlib.closing(sqlite3.connect(path)) as connection:
        for key, state, final, value, best in connection.execute(POSITIONS):
            board = chess.Board(rules.format(states_from_bytes([state])[0]))
            assert final
            assert int(key, 16) == polyglot.zobrist_hash(board)
            yield board, int(key, 16), value, best


def key_after(board, move):
    board.push(move)
    key = polyglot.zobrist_hash(board)
    board.pop()
    return key


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize("fen", ["8/8/2R5/3k4/8/8/8/1K6 w", "7K/6Q1/8/8/2k5/8/8/8 w"])
def test_an_endgame_agrees_with_syzygy_and_best_moves_mate(tmp_path, fen):
    with negastore.open(tmp_path / "c.db", game="chess") as store:
        assert store.solve(fen, strategy="full").value == 1
    count, play = 0, {}
    with syzygy.open_tablebase(str(DATA / "chess" / "syzygy")) as tables:
        for board, key, value, best in stored_positions(tmp_path / "c.db"):
            count += 1
            assert 2 * value == tables.probe_wdl(board), board.fen()
            if value:
                moves = [board.parse_uci(best)] if value > 0 else list(board.legal_moves)
                assert moves or board.is_checkmate()
                play[key] = [key_after(board, move) for move in moves]
    plies = {}
    for key in graphlib.TopologicalSorter(play).static_order():  # raises if play can go round
        plies[key] = max((1 + plies[child] for child in play[key]), default=0)
    assert count > 350_000
    print(f"{count} positions, {len(play)} decided, mate in at most {max(plies.values())} plies")


def test_a_mate_in_two_against_any_defence(tmp_path):
    board = chess.Board("7k/8/8/8/8/8/R7/1R2K3 w")

    def mates(depth):
        if not board.turn and board.is_checkmate():
            return True
        best = store.query(board.fen()).best_move
        outcomes = []
        for move in [board.parse_uci(best)] if board.turn else list(board.legal_moves):
            board.push(move)
            outcomes.append(depth > 0 and mates(depth - 1))
            board.pop()
        return bool(outcomes) and all(outcomes)

    with negastore.open(tmp_path / "c.db", game="chess") as store:
        assert store.solve(board.fen()).value == 1
        assert mates(depth=15)
