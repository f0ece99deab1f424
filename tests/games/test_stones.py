"""The rules, keys and text of Connect Four and the m,n,k games."""

import functools
import math
import operator
import pickle
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.errors import InputError
from negastore.games.connect4 import Connect4
from negastore.games.mnk import Mnk
from negastore.rules.registry import load
from negastore.rules.zobrist import zobrist_table
from negastore.values import ONGOING, states_to_bytes
from tests.games.naive_stones import Naive

CONNECT4_SIZES = [(7, 6), (8, 7), (9, 7), (4, 15), (12, 4), (13, 13), (1, 5), (32, 1), (3, 31)]
MNK_SIZES = [(3, 3, 3), (4, 3, 3), (8, 4, 4), (6, 6, 4), (8, 8, 3), (1, 6, 2), (2, 2, 1), (2, 2, 3)]
GAMES = [
    *(Naive(*size, score="exact") for size in CONNECT4_SIZES),
    Naive(7, 6),
    *(Naive(*size, gravity=False) for size in [*MNK_SIZES, (15, 15, 5), (26, 5, 3)]),
]


def interpreted(rules):
    rules._rows_to_interpret = math.inf
    return rules


def compiled(rules):
    rules._rows_to_interpret = -1
    return rules


def key_of(rules, text):
    return int(rules.identify(rules.parse(text)[None])[0][0])


def orientations(naive, position):
    right, top = naive.width - 1, naive.height - 1
    turns = [lambda x, y: (x, y), lambda x, y: (right - x, y)]
    if not naive.gravity:
        turns += [lambda x, y: (x, top - y), lambda x, y: (right - x, top - y)]
        if right == top:
            turns += [lambda x, y, turn=turn: turn(y, x) for turn in turns]
    return [tuple(frozenset(turn(*p) for p in stones) for stones in position) for turn in turns]


def zobrist_key(naive, position):
    area = naive.width * naive.height
    table = zobrist_table(2 * area + 2).tolist()
    second = len(position[0]) != len(position[1])
    features = [
        2 * (x * naive.height + y) + player
        if naive.gravity
        else player * area + y * naive.width + x
        for player, stones in enumerate(position[::-1] if second else position)
        for x, y in stones
    ]
    return functools.reduce(operator.xor, (table[f] for f in features), table[2 * area + second])


@pytest.mark.parametrize("kind", [interpreted, compiled])
@pytest.mark.parametrize("naive", GAMES, ids=str)
def test_random_games_follow_the_naive_rules(naive, kind):
    rules, random = kind(naive.rules()), Random(1)
    for _ in range(max(1, 400 // (naive.width * naive.height))):
        position, text = naive.start, rules.start()
        state = rules.parse(text)
        while (value := naive.value(position)) is None:
            assert rules.values(state[None])[0] == ONGOING
            children, successors = naive.moves(position), rules.successors(state, text)
            assert [move.move for move in successors] == sorted(
                children, key=int if naive.gravity else lambda name: (int(name[1:]), name[0])
            )
            move, text, state, _ = random.choice(successors)
            position = children[move]
            assert rules.format(state) == naive.text(position)
            assert rules.parse(text).tolist() == state.tolist()
            assert rules.parse(naive.text(position)).tolist() == state.tolist()
        assert rules.values(state[None])[0] == value


@pytest.mark.parametrize("kind", [interpreted, compiled])
@pytest.mark.parametrize("naive", GAMES, ids=str)
def test_the_stored_orientation_has_the_least_zobrist_key(naive, kind):
    rules, plain, random = kind(naive.rules()), kind(naive.rules("off")), Random(2)
    position = naive.start
    for _ in range(30):
        keys = {zobrist_key(naive, p): naive.text(p) for p in orientations(naive, position)}
        states = np.array([rules.parse(text) for text in keys.values()])
        assert plain.identify(states)[0].tolist() == list(keys)
        for key, state in zip(*rules.identify(states), strict=True):
            assert (key, rules.format(state)) == min(keys.items())
        if naive.value(position) is not None:
            break
        position = random.choice(list(naive.moves(position).values()))


@pytest.mark.parametrize(
    ("game", "count"),
    [
        ("tictactoe", 765),
        ("tictactoe:symmetry=off", 5_478),
        ("connect4:width=4,height=4,symmetry=off", 161_029),
        ("connect4:width=4,height=5,symmetry=off", 1_706_255),
    ],
)
def test_published_position_counts(game, count):
    rules = load(game)
    states = rules.parse("")[None]
    while len(states):
        count -= len(states)
        children = rules.expand(states[rules.values(states) == ONGOING])
        states = children.states[np.unique(children.keys, return_index=True)[1]]
    assert count == 0


@pytest.mark.parametrize(
    ("game", "text", "key", "state"),
    [
        ("connect4", "", "56e4398a98f8a0fd", "814020100804"),
        ("connect4", "4453", "a7fc68bc87a834e4", "81c0a0200804"),
        ("connect4:width=9,height=7", "1599", "e40d1cc2761b8178", "050101010201010103"),
        ("tictactoe", "b2 a1", "abe45f5d4524bb54", "1080"),
        ("mnk:m=7,n=6,k=4", "d3 g6 a2", "3828942e7afd0fbc", "8000020000000000000008"),
    ],
)
def test_keys_and_states_never_change(game, text, key, state):
    rules = load(game)
    keys, states = rules.identify(rules.parse(text)[None])
    assert (f"{keys[0]:016x}", states_to_bytes(states)[0].hex()) == (key, state)


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        ("connect4", "448", "Move 3, '8', is not a column. Write columns from 1 to 7"),
        ("connect4", "40", "Move 2, '0', is not a column"),
        ("connect4", "4444444", "Move 7, '4', is in a full column"),
        ("connect4", "12121213", "Move 8, '3', comes after the end"),
        ("connect4:width=10", "4453", "Move 1, '4453', .* with spaces between them"),
        ("connect4:width=3,height=2", ".x./... o", "column 2 floats"),
        ("connect4:width=3,height=2", "o../x.. o", "x has 1 and o has 1"),
        ("connect4:width=3,height=2", "x../o.. x", "o moved last, but has no top stone"),
        ("connect4:width=5,height=2", "ooo.o/xxxxo x", "x has 4 and o has 5"),
        ("connect4:width=5,height=2", "oooox/xxxxo x", "went on after x won"),
        ("connect4:width=6,height=2", "oxoo../xxxxoo x", "went on after x won"),
        ("mnk:m=6,n=3,k=2", "xx.xx./....../o.o.o. o", "went on after x won"),
        ("tictactoe", "b2 b2", "Move 2, 'b2', is on a point that is taken"),
        ("tictactoe", "b2 d1", "Move 2, 'd1', is not on the board. Write points from a1 to c3"),
        ("tictactoe", "b2d1", "Move 2, 'd1', is not on the board"),
        ("connect4", "3302", "Move 3, '0', .* count from 1, not from 0"),
        ("connect4", "2.41666E+09", "spreadsheet"),
        ("tictactoe", "x../.o./...", "player to move"),
        ("tictactoe", "x../.o. x", "needs 3 rows .* has 2"),
        ("tictactoe", "x../.o/... x", "Row 2 from the top"),
        ("tictactoe", "x../.o./.?. x", "Row 3 from the top"),
        ("tictactoe", "xx./.../... o", "x must have one stone more than o"),
    ],
)
def test_a_bad_position_is_refused_with_the_cause(game, text, cause):
    with pytest.raises(InputError, match=cause):
        load(game).parse(text)


@pytest.mark.parametrize(
    ("game", "text", "clean"),
    [
        ("connect4", " 4 4,5\t3\n", "4453"),
        ("connect4:width=12", "12, 1", "12 1"),
        ("tictactoe", "B2,  a1", "b2 a1"),
        ("tictactoe", " ... / .X. / O.. X ", "b2 a1"),
        ("mnk:m=3,n=1", ".x. o", "b1"),
    ],
)
def test_spacing_and_case_do_not_matter(game, text, clean):
    rules = load(game)
    assert rules.parse(text).tolist() == rules.parse(clean).tolist()


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("xo./ ,0123ab\n²", max_size=14) | st.text(max_size=5))
def test_any_text_is_read_or_refused(text):
    for game in (Connect4(3, 2), Mnk(2, 2, 2)):
        try:
            state = game.parse(text)
        except InputError:
            continue
        assert game.parse(game.format(state)).tolist() == state.tolist()


@pytest.mark.parametrize(
    ("game", "option", "value"),
    [
        (Connect4, "width", 0),
        (Connect4, "height", 32),
        (Connect4, "width", 6.5),
        (Connect4, "score", "best"),
        (Connect4, "symmetry", "off"),
        (Mnk, "m", 27),
        (Mnk, "k", 0),
    ],
)
def test_a_bad_option_is_named(game, option, value):
    with pytest.raises(InputError, match=f"option {option} must be"):
        game(**{option: value})


def test_a_board_is_followed_by_boards():
    rules, text = load("tictactoe"), "x../.o./... x"
    assert rules.successors(rules.parse(text), text)[0].position == "x../.o./x.. o"


def test_drawings():
    connect4, mnk = Connect4(4, 2), Mnk(3, 2, 2)
    assert connect4.draw(connect4.parse("223")) == ". o . .\n. x x .\n1 2 3 4\no to move"
    assert mnk.draw(mnk.parse("a1 c2 b2")) == "2 . x o\n1 x . .\n  a b c\nx has won"
    assert connect4.board(connect4.parse("2"))["points"] == [["1", "2", "3", "4"]] * 2
    assert mnk.board(mnk.parse("c2")) == {
        "kind": "mnk",
        "rows": ["..x", "..."],
        "points": [["a2", "b2", "c2"], ["a1", "b1", "c1"]],
        "to_play": "o",
        "winning": [],
    }


@pytest.mark.parametrize("game", ["connect4:width=9,height=7", "mnk:m=4,n=4"])
def test_rules_survive_pickling(game):
    rules = load(game)
    text = rules.successors(rules.parse(""), "")[1].position
    assert key_of(pickle.loads(pickle.dumps(rules)), text) == key_of(rules, text)


def test_what_a_query_asks_does_not_need_numba():
    script = """if True:
        import sys
        from negastore.rules.kernels.adapter import CompiledRules
        from negastore.games.connect4 import Connect4
        from negastore.games.mnk import Mnk
        from negastore.rules.identity import Identity

        for game in (Connect4(), Mnk(15, 15, 5)):
            rules = CompiledRules(game, Identity("game"))
            for move in rules.successors(rules.parse(""), ""):
                rules.values(rules.identify(move.state[None])[1])
        sys.exit("numba" in sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("game", "text"), [("mnk:m=15,n=15,k=5", "h8 i10 I7"), ("go", "B2 c3 pass")]
)
def test_points_need_no_spaces(game, text):
    rules = load(game)
    assert (rules.parse(text.replace(" ", "")) == rules.parse(text)).all()


def test_connect_four_has_the_manuals_largest_size():
    manual = (Path(__file__).parents[2] / "docs" / "games.md").read_text(encoding="utf-8")
    sizes = re.search(r"width is at most (\d+), and the height (\d+)", manual).groups()
    for side, most in zip(("width", "height"), sizes, strict=True):
        assert load(f"connect4:{side}={most}").identity.options[side] == most
        with pytest.raises(InputError, match=f"from 1 to {most}"):
            load(f"connect4:{side}={int(most) + 1}")
