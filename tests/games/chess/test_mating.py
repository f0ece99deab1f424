"""Chess's knowledge of mates must change no answer."""

import functools
import random

import numba
import numpy as np
import pytest

from negastore.rules import registry
from negastore.search.probes import Question, prober_for
from negastore.values import ONGOING
from tests.games.chess.boards import chess, random_boards

# isort: split
from negastore.games.chess.board import unpack
from negastore.games.chess.game import ChessRules
from negastore.games.chess.mating import after
from negastore.games.chess.packed import read


class Ignorant(ChessRules):
    @property
    def kernels(self):
        return super().kernels._replace(forcing=None)


def plies(rules, states, threshold, within):
    question = Question.at_least(threshold, within)
    found = prober_for(rules, 1 << 24).probe(states, question, None, np.zeros(1, np.uint8))
    return found.evidence.plies.tolist()


@functools.cache
def sieges():
    """A king on the edge among a few men, with pawns about to step or promote, and castling."""
    choose, boards = random.Random(1), []
    while len(boards) < 500:
        board = chess.Board(choose.choice(["8/8/8/8/8/8/8/R3K2R w KQ", "8/8/8/8/8/8/8/6K1 w"]))
        king = choose.choice([1, 2, 6, 7, 16, 24, 31, 32, 39, 48, 56, 59, 61, 63])
        near = [square for square in chess.SQUARES if chess.square_distance(square, king) < 4]
        for letter in ["k", *choose.choices("QRRBBNNPPPPrbnpppp", k=choose.randint(4, 10))]:
            if not board.piece_at(square := king if letter == "k" else choose.choice(near)):
                board.set_piece_at(square, chess.Piece.from_symbol(letter))
        if board.is_valid() and not board.is_game_over():
            boards.append(board.mirror() if len(boards) % 2 else board)
    return boards


def states_of(rules, boards):
    states = np.array([rules.parse(board.fen(en_passant="fen")) for board in boards])
    return states[rules.values(states) == ONGOING]


RARE_MATES = {
    "8/8/8/8/8/8/4RP2/2k1K2R w K -": "e1g1",
    "8/8/8/8/8/8/4R3/2k1K2R w - -": "e1f2",
    "6bq/5Ppk/6pp/8/8/8/8/K7 w - -": "f7f8n",
    "k7/2P5/1K6/8/8/8/8/8 w - -": "c7c8r",
    "8/8/pp6/kp6/8/P7/1P6/K2B4 w - -": "b2b4",
    "8/B7/pP6/k1pP3R/pp6/8/8/K7 w - c6": "d5c6",
}


def children_of(rules, states):
    children = rules.expand(states).states
    return children[rules.values(children) == ONGOING]


def mate_in_one(kernels, state):
    out = np.empty(kernels.max_moves, np.int32)
    return int(out[0]) if kernels.forcing(kernels.params, state, 1, out) else None


@pytest.mark.parametrize("fen", RARE_MATES)
def test_rare_mates_in_one(fen):
    rules = registry.load("chess")
    move = mate_in_one(rules.kernels, rules.parse(fen))
    assert rules.move_name(move) == RARE_MATES[fen]
    assert mate_in_one(rules.kernels, rules.parse(chess.Board(fen).mirror().fen())) == move ^ 0o7070


def test_no_mate_in_one_is_missed():
    rules, movers = registry.load("chess"), set()
    states = children_of(rules, children_of(rules, states_of(rules, sieges()))[::2])
    kernels = rules.kernels
    for part in np.array_split(states, 20):
        found = rules.expand(part)
        mating = np.where(rules.values(found.states) == -1, found.moves, 0)
        for state, moves in zip(part, np.split(mating, np.cumsum(found.counts)[:-1]), strict=True):
            move = mate_in_one(kernels, state)
            assert move in moves if moves.any() else move is None, rules.format(state)
            if np.count_nonzero(moves) == 1:
                movers.add(rules.as_objects(state[None])[0].piece_type_at(move & 63))
    assert movers >= set(chess.PIECE_TYPES) - {chess.KING}


def test_boards_change_as_states_do():
    @numba.njit
    def differences(parents, moves, children):
        count = 0
        for row in range(len(moves)):
            count += after(unpack(read(parents[row])), moves[row]) != unpack(read(children[row]))
        return count

    rules = registry.load("chess")
    found = rules.expand(states := states_of(rules, random_boards(2500)))
    assert differences(states.repeat(found.counts, axis=0), found.moves, found.states) == 0


@pytest.mark.parametrize("game", ["chess", "chess:symmetry=on"])
def test_shortest_mates_are_those_of_a_probe_without_it(game):
    rules = registry.load(game)
    ignorant, states = Ignorant(rules.game, rules.identity), states_of(rules, sieges()[:300])
    for within, lengths in ((5, {0, 1, 3, 5}), (4, {0, 1, 3})):
        found = plies(rules, states, 1, within)
        assert found == plies(ignorant, states, 1, within)
        assert set(found) == lengths
    defences = children_of(rules, states[:40])
    for within, lengths in ((4, {0, 2, 4}), (3, {0, 2})):
        found = plies(rules, defences, 0, within)
        assert found == plies(ignorant, defences, 0, within)
        assert set(found) == lengths


def test_a_probe_ends_where_no_mate_can_come():
    rules = registry.load("chess")
    assert plies(rules, rules.parse("k7/8/8/8/8/8/1q6/K7 w")[None], 1, 0) == [0]
