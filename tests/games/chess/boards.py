"""Seeded positions of every kind, made by python-chess."""

import random

import pytest

chess = pytest.importorskip("chess")
polyglot = pytest.importorskip("chess.polyglot")

STARTS = (
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -",
    "r3k2r/1P4P1/8/3B4/3b4/8/1p4p1/R3K2R w KQkq -",
    "4k3/p1p1p2p/8/1P1P2P1/p1p1p2p/8/1P1P2P1/4K3 b - -",
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -",
    "k7/8/1K6/8/8/8/3Q4/3R4 w - -",
    "k7/2b5/1n6/3K4/8/8/8/8 w - -",
    "k7/8/1K6/8/8/8/3Q4/8 w - -",
)


def random_boards(count, starts=STARTS, plies=40):
    choose, boards = random.Random(0).choice, []
    while len(boards) < count:
        board = chess.Board(choose(starts))
        for _ in range(plies):
            board.push(choose(list(board.legal_moves)))
            boards.append(board.copy(stack=False))
            if board.is_game_over():
                break
    return boards[:count]
