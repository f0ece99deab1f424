"""The fight's kernels, against naive Go and against a search that takes no short cuts."""

import functools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.errors import InputError
from negastore.rules.registry import load
from negastore.values import ONGOING
from tests.games.go.naive import Naive
from tests.games.life_and_death.diagrams import rules, sgf

KO = "..x.ox. ox.oox. .oooxx. ooxxx.. xxx...."
CLOSED = [
    "..o.ox .o..ox ooooox xxxxxx",
    ".x..ox o.ooxx ooox.. xxxx..",
    "x..o.x .oo.ox oooox. xxxxx.",
]


def walk(game, chance):
    """The texts and states of a random game."""
    text, state = "", game.parse("")
    while game.values(state[None])[0] == ONGOING:
        yield text, state
        _, text, state, _ = chance.choice(game.successors(state, text))
    yield text, state


def naive(game, state):
    board = game.board(state)
    return Naive(len(board["rows"][0]), "".join(board["rows"]), board["to_play"])


@pytest.mark.parametrize("diagram", [KO, *CLOSED])
def test_moves_captures_and_text_agree_with_naive_go(diagram):
    game, chance = rules(sgf(diagram)), random.Random(1)
    names = [name for row in game.board(game.parse(""))["points"] for name in row]
    region = game.game.frame.board.names(game.game.frame.region)
    for _ in range(15):
        for text, state in list(walk(game, chance))[:-1]:
            assert (game.parse(game.format(state)) == state).all()
            before = naive(game, state)
            free = [
                at for at, name in enumerate(names) if name in region and before.points[at] == "."
            ]
            theirs = {names[at]: after.points for at in free if (after := before.place(at))}
            ours = {
                move.move: naive(game, move.state).points
                for move in game.successors(state, text)
                if move.move in region
            }
            assert ours.items() <= theirs.items()
            assert all(f"ko={name}" in game.format(state) for name in theirs.keys() - ours.keys())


def can_be_captured(position, room, target):
    """Whether Black takes every stone of the target if White only passes."""
    seen, waiting = {position.points}, [position]
    for now in waiting:
        if all(now.points[at] != "o" for at in target):
            return True
        for at in room:
            after = now._replace(mover="x").place(at) if now.points[at] == "." else None
            if after and after.points not in seen:
                seen.add(after.points)
                waiting.append(after)
    return False


@pytest.mark.parametrize("diagram", CLOSED)
def test_life_ends_a_game_exactly_when_the_target_cannot_be_captured(diagram):
    game, chance = rules(sgf(diagram)), random.Random(2)
    start = naive(game, game.parse(""))
    names = [name for row in game.board(game.parse(""))["points"] for name in row]
    room = [at for at, name in enumerate(names) if name]
    target = [at for at, stone in enumerate(start.points) if stone == "o"]
    for _ in range(25):
        for _, state in walk(game, chance):
            position = naive(game, state)
            if "threats" not in game.format(state):
                alive = game.values(state[None])[0] == (2 if position.mover == "o" else -2)
                assert alive != can_be_captured(position, room, target)


@pytest.mark.parametrize("diagram", ["...ox .ooox ooxxx xxx..", "...o.x oooo.x xxxxxx", CLOSED[1]])
def test_the_moves_left_out_of_a_search_change_no_value(diagram):
    game = rules(sgf(diagram))

    def solve(children):
        states, edges, values = [game.parse("").tobytes()], {}, {}
        seen = set(states)
        for packed in states:
            state = np.frombuffer(packed, np.uint64).copy()
            values[packed] = int(game.values(state[None])[0])
            if values[packed] == ONGOING:
                edges[packed] = [child.tobytes() for child in children(state)]
                states += set(edges[packed]) - seen
                seen.update(edges[packed])
        bounds = {s: (-2, 2) if s in edges else (v, v) for s, v in values.items()}
        while True:
            before = dict(bounds)
            for s in reversed(edges):
                lows, highs = zip(*map(bounds.get, edges[s]), strict=True)
                bounds[s] = -min(highs), -min(lows)
            if bounds == before:
                return bounds

    pruned = solve(lambda state: game.expand(state[None]).states)
    whole = solve(lambda state: [move.state for move in game.successors(state, "")])
    assert len(pruned) < len(whole)
    assert pruned.items() <= whole.items()


def test_retaking_a_ko_at_once_takes_the_threats_and_offers_a_settlement():
    game = rules(sgf(KO))
    assert game.format(game.parse("A19 B19")).endswith(" x ko=A19")
    state = game.parse("A19 B19 A19")
    assert game.format(state).endswith(" o ko=B19 threats=x delays=01")
    assert "B19" not in [move.move for move in game.successors(state, "")]
    assert game.values(game.parse("A19 B19 A19 ko")[None])[0] == 1


def test_keys_never_change():
    game = rules(sgf(KO))
    keys, _ = game.identify(np.array([game.parse(""), game.parse("A19 B19 A19")]))
    assert [f"{key:016x}" for key in keys] == ["34f01645a55880af", "44ecc07eb3a7096c"]


@functools.cache
def fuzzed_game(name):
    return rules(sgf(KO)) if name == "tsumego" else load("go:width=3,height=2")


WORDS = "A19 B19 A1 b2 pass ko x o ko=A19 ko=B1 ko= passes=2 passes=ko threats=o quiet=1 delays=22"


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(["go", "tsumego"]), st.data())
def test_fuzzed_positions_are_read_or_refused(name, data):
    game = fuzzed_game(name)
    board = list(game.format(game.parse("")))
    for at in data.draw(st.lists(st.integers(0, len(board) - 1), max_size=3)):
        board[at] = data.draw(st.sampled_from(".xo"))
    words = data.draw(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=4))
    try:
        state = game.parse(" ".join(["".join(board)] * data.draw(st.booleans()) + words))
    except InputError:
        return
    assert (game.parse(game.format(state)) == state).all()
