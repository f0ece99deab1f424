"""The compiled rules, against published counts and python-chess."""

import itertools
import random

import numpy as np
import pytest

from negastore.rules import registry
from negastore.values import ONGOING
from tests.games.chess.boards import chess, polyglot, random_boards


def compiled(game):
    rules = registry.load(game)
    rules.expand(rules.parse("")[None])  # from now on it leaves nothing to python-chess
    return rules


def states_of(rules, boards):
    return np.array([rules.parse(board.fen(en_passant="fen")) for board in boards])


@pytest.mark.parametrize(
    ("fen", "plies", "count"),
    [
        ("startpos", 4, 197_281),
        ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 4, 4_085_603),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 5, 674_624),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -", 4, 422_333),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ -", 4, 2_103_487),
        ("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - -", 1, 218),
    ],
)
def test_published_perft_counts(fen, plies, count):
    rules = compiled("chess")

    def perft(states, plies):
        if not plies:
            return len(states)
        states = states[rules.values(states) == ONGOING]
        parts = np.split(states, range(4096, len(states), 4096))
        return sum(perft(rules.expand(part).states, plies - 1) for part in parts)

    assert perft(rules.parse(fen)[None], plies) == count


def test_random_games_go_as_in_python_chess():
    rules, boards = compiled("chess"), random_boards(2500)
    states, met = states_of(rules, boards), set()
    for board, state, value in zip(boards, states, rules.values(states), strict=True):
        assert rules.format(state) == f"{board.epd(en_passant='xfen')} 0 1"
        ending = board.outcome()
        assert value == (ONGOING if not ending else 0 if ending.winner is None else -1), board.fen()
        if ending:
            met.add(ending.termination.name)
            continue
        found = rules.expand(state[None])
        names = [rules.move_name(move) for move in found.moves]
        assert sorted(names) == sorted(move.uci() for move in board.legal_moves), board.fen()
        children = rules.game._interpret_moves(state)
        assert [children[move].tolist() for move in found.moves] == found.states.tolist()
        move = chess.Move.from_uci(names[-1])
        met |= {"castling"} if board.has_castling_rights(board.turn) else set()
        met |= {"en passant"} if board.has_legal_en_passant() else set()
        met |= {"promotion"} if move.promotion else set()
        board.push(move)
        assert found.keys[-1] == polyglot.zobrist_hash(board)
    endings = {"CHECKMATE", "STALEMATE", "INSUFFICIENT_MATERIAL"}
    assert met == {"castling", "en passant", "promotion", *endings}


def test_insufficient_material_is_that_of_python_chess():
    rules, choose = compiled("chess"), random.Random(0)
    for letters in itertools.product("NnBb.", repeat=3):
        for _ in range(4):
            board = chess.Board("k7/8/8/8/8/8/8/7K w")
            for letter, square in zip(letters, choose.sample(range(24, 40), 3), strict=True):
                if letter != ".":
                    board.set_piece_at(square, chess.Piece.from_symbol(letter))
            if board.is_valid():
                [value] = rules.values(states_of(rules, [board]))
                assert (value == 0) == board.is_insufficient_material(), board.fen()


def test_moves_that_do_not_fit_are_only_counted():
    rules = compiled("chess")
    out = np.full(8, -1, np.int32)
    assert rules.kernels.moves(rules.params, rules.parse(""), out[:5]) == 20
    assert (out >= 0).tolist() == [True] * 5 + [False] * 3


def alike(board):
    flips = [chess.flip_horizontal, chess.flip_vertical, chess.flip_anti_diagonal]
    images = [board, board.mirror()]
    for flip in [] if board.castling_rights else flips[:1] if board.pawns else flips:
        images += [image.transform(flip) for image in images]
    return images


def test_just_the_positions_that_play_alike_share_a_key():
    rules, by_hand = compiled("chess:symmetry=on"), registry.load("chess:symmetry=on").game
    tied = ["8/8/8/3K4/8/8/1R6/k7 w", "k5r1/8/8/8/8/8/8/1R5K b", "r6k/8/8/8/8/8/8/K6N w"]
    for board in [*random_boards(2500)[::6], *map(chess.Board, [*tied, chess.STARTING_FEN])]:
        states = states_of(rules, alike(board))
        keys, stored = rules.identify(states)
        assert len(set(keys)) == len(np.unique(stored, axis=0)) == 1, board.fen()
        assert stored[0].tolist() in states.tolist()
        key, state = by_hand._interpret_key(rules.table, states[0])
        assert (key, state.tolist()) == (keys[0], stored[0].tolist())
        rules.kernels.canonical(rules.params, states[-1])
        assert states[-1].tolist() == stored[0].tolist()


@pytest.mark.parametrize(
    ("fen", "stored"),
    [
        ("8/8/2r5/3K4/8/8/8/1k6 b", "8/8/8/8/3k4/2R5/7K/8 w - -"),
        ("6k1/8/8/8/5pP1/8/8/7K b - g3", "k7/8/8/1pP5/8/8/8/1K6 w - b6"),
        ("r3k3/8/8/8/8/8/8/7K w q", "7k/8/8/8/8/8/8/R3K3 b Q -"),
    ],
)
def test_the_stored_orientation_is_pinned(fen, stored):
    rules = compiled("chess:symmetry=on")
    assert rules.format(rules.identify(rules.parse(fen)[None])[1][0]) == f"{stored} 0 1"
