"""Shortest mates and cooks as users ask for them, and the manual's page."""

import gzip
import re
import shlex
from pathlib import Path

import pytest

import negastore
from tests.commands import run
from tests.games.chess.boards import chess
from tests.shared import DATA, needs_data

PAGE = (Path(__file__).parents[3] / "docs" / "chess.md").read_text()


def keys(board, moves):
    """By python-chess alone: the first moves that mate in at most so many."""
    for move in list(board.legal_moves):
        board.push(move)
        mates = is_lost(board, moves - 1)
        board.pop()
        if mates:
            yield move


def is_lost(board, moves):
    if not moves or not any(board.legal_moves):
        return board.is_checkmate()
    for reply in list(board.legal_moves):
        board.push(reply)
        mated = any(keys(board, moves))
        board.pop()
        if not mated:
            return False
    return True


@pytest.mark.parametrize("game", ["chess", "chess:symmetry=on"])
@pytest.mark.parametrize(
    ("fen", "moves"),
    [("7k/8/8/8/8/8/R7/1R2K3 w", 2), ("2k5/K7/8/8/b6P/6r1/8/8 b", 3)],
)
def test_every_key_is_found(game, fen, moves, monkeypatch):
    monkeypatch.setattr("negastore.search.shortest.search.TRY_NODES", 100)
    board = chess.Board(fen)
    wanted = sorted(map(board.san, list(keys(board, moves))))
    assert not any(keys(board, moves - 1))
    with negastore.open(":memory:", game=game) as store:
        first = store.describe(store.solve(fen, shortest=True))
        assert first[0].startswith(f"Mate in {moves}: 1.")
        assert not any(re.match(r"Only|\d", sentence) for sentence in first)
        store.solve(fen, shortest=True, depth=1)
        assert store.describe(store.query(fen))[1] == (
            f"{len(wanted)} first moves mate in {moves}: {', '.join(wanted)}."
            if len(wanted) > 1
            else f"Only {wanted[0]} mates in {moves}."
        )
        assert store.verify(deep=True).problems == []


def test_any_mate_is_probed_for_before_the_graph_grows():
    with negastore.open(":memory:", game="chess") as store:
        answer = store.solve("8/2p1R3/8/7B/8/8/8/4K1k1 w", workers=1)
        assert (answer.value, answer.best_move) == (1, "h5f3")
        assert answer.run.expanded < 50


@needs_data
def test_composers_problems_have_their_published_lengths(tmp_path):
    path = DATA / "chess" / "mates.epd"
    with negastore.open(tmp_path / "c.db", game="chess") as store:
        answers = store.solve_many(path, shortest=True)
        for record, answer in zip(path.read_text().splitlines(), answers, strict=True):
            board, operations = chess.Board.from_epd(record)
            verdict, line = store.describe(answer)[0].split(": ")
            assert verdict == f"Mate in {operations['dm']}"
            for move in re.sub(r"\d+\. ", "", line).split():
                board.push_san(move)
            assert (board.is_checkmate(), board.ply()) == (True, 2 * operations["dm"] - 1)
        assert store.verify().problems == []


def test_a_store_of_the_first_release_resumes(tmp_path):
    """It has a finished proof, and an unfinished full solve, proof and UCT search."""
    path, locked = tmp_path / "c.db", "k7/8/8/p1p1p1p1/PpPpPpPp/1P1P1P1P/8/K7 w"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("first_release.db.gz").read_bytes()))
    negastore.upgrade(path)
    with negastore.open(path, game="chess") as store:
        assert [root.final for root in store.status().roots] == [True, False, False]
        assert store.verify().problems == []
        assert store.solve(locked, strategy="full").value == 0
        special = store.status().roots[2].position
        assert store.uct(special, playouts=40).visits >= 30
        assert store.solve(special).value == 1
        assert store.solve(store.status().roots[0].position, shortest=True).distance == 3
        assert store.verify(deep=True).problems == []


def test_the_manuals_commands_print_what_it_says(tmp_path):
    (tmp_path / "problems.pgn").write_text(re.findall(r"```pgn\n(.*?)```", PAGE, re.DOTALL)[0])
    examples = re.findall(r"```sh\n(.*?)```\s+```text\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) == PAGE.count("```sh") > 0
    for commands, shown in examples:
        lines = commands.splitlines()
        printed = "".join(run(*shlex.split(line)[1:], cwd=tmp_path).stdout for line in lines)
        for line in shown.splitlines():
            assert line.removesuffix(" ...") in printed


def test_the_manuals_python():
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert "assert" in example
    exec(example, {})
