import random

import numpy as np
import pytest

from negastore.errors import InputError
from negastore.games.go import Go
from negastore.rules.identity import Identity
from negastore.rules.kernels.adapter import CompiledRules
from negastore.values import ONGOING
from tests.games.go.naive import Naive

KO = ".xo./x.xo/.xo. o"


def rules(*arguments, **options):
    game = Go(*arguments, **options)
    return CompiledRules(game, Identity("go", max_value=game.max_value))


def key(go, text):
    return int(go.identify(go.parse(text)[None])[0][0])


def value(go, text):
    return go.values(go.parse(text)[None])[0]


@pytest.mark.parametrize(
    ("width", "height", "games"),
    [(1, 1, 1), (2, 2, 30), (5, 1, 30), (1, 5, 9), (4, 3, 60), (5, 5, 20), (9, 9, 1), (16, 8, 1),
     (64, 2, 1), (128, 1, 1), (1, 128, 1)],
)  # fmt: skip
def test_random_games_agree_with_naive_rules(width, height, games):
    go, chance = rules(width, height), random.Random(width)
    for _ in range(games):
        naive, state = Naive(width, "." * width * height), go.parse("")
        for ply in range(10_000):
            assert go.format(state) == naive.text()
            if naive.passes == 2:
                break
            assert go.values(state[None])[0] == ONGOING
            ours = {child.move: child.state for child in go.successors(state, "")}
            theirs = naive.children()
            assert ours.keys() == theirs.keys()
            move = chance.choice(list(theirs)) if ply < 2 * width * height + 20 else "pass"
            naive, state = theirs[move], ours[move]
        assert go.values(state[None])[0] == naive.margin()
        assert (go.parse(naive.text()) == state).all()


def test_a_pass_that_lifts_a_ko_ban_does_not_count():
    go = rules(4, 3)
    assert go.format(go.parse(f"{KO} B2")) == ".xo./xo.o/.xo. x ko=C2"
    assert value(go, f"{KO} B2 pass pass") == ONGOING
    assert value(go, f"{KO} B2 pass pass pass") != ONGOING


def test_the_key_covers_mover_ko_ban_and_passes():
    go = rules(4, 3)
    endings = ["x", "o", "x ko=C2", "x passes=1", "x passes=2"]
    assert len({key(go, f".xo./xo.o/.xo. {ending}") for ending in endings}) == len(endings)


def test_symmetries_are_merged_ko_ban_and_all():
    go = rules(4, 3)
    states = np.array([go.parse(".xo./xo.o/.xo. x ko=C2"), go.parse(".ox./o.ox/.ox. x ko=B2")])
    keys, stored = go.identify(states)
    assert keys[0] == keys[1]
    assert (stored[0] == stored[1]).all()
    for size, options, different in [
        ((3, 3), {}, 4),
        ((4, 3), {}, 5),
        ((3, 3), {"symmetry": 0}, 10),
    ]:
        go = rules(*size, **options)
        assert len(set(go.expand(go.parse("")[None]).keys)) == different


def test_keys_never_change():
    assert f"{key(rules(), 'E5 C3 pass'):016x}" == "06b634304d80e18b"
    assert f"{key(rules(4, 3), KO + ' B2'):016x}" == "92b85125dbb70d17"


@pytest.mark.parametrize(("komi", "expected"), [(None, -9), (8.5, -1), (9, 0), (9.5, 1), (-3, -1)])
def test_komi_makes_values_win_or_loss(komi, expected):
    assert value(rules(3, 3, komi), "B2 pass pass") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".x.x./xxxxx/xx.xx/xxxxx/.x.x. x", ["pass"]),
        ("x.xxx/xxxxx/xx.xx/xoxox/x...x x", ["C3", "B1", "C1", "D1"]),
        (".xxxx/xo.xx/xxx.x/xxxxx/xxxx. x", ["A5", "C4"]),
    ],
)
def test_playouts_fill_false_eyes_but_not_real_ones(text, expected):
    game, out = Go(5, 5), np.empty(26, np.int32)
    count = game.playout_moves(game.params, game.parse(text), out)
    assert [game.move_name(move) for move in out[:count]] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("B2 b2", "Move 2, b2, is on a stone"),
        ("A2 pass B1 A1", "suicide"),
        (f"{KO} B2 C2", "retakes the ko"),
        ("pass pass A1", "over before move 3"),
        ("E1", "A1 to D3"),
        ("..../.... x", "3 rows of 4"),
        ("..../..../....", "player to move"),
        ("xo../o.../.... x", "A3 has no liberties"),
        ("..../..../.... x ko=A1", "No ko"),
        ("..../..../.... x ko=pass", "No ko"),
        ("..../..../.... x passes=3", "one of 0, 1, 2"),
        ("..../..../.... x komi=3", "unknown"),
    ],
)
def test_bad_positions_name_their_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        rules(4, 3).parse(text)


@pytest.mark.parametrize(
    "options", [{"width": 19}, {"height": 0}, {"komi": 0.3}, {"komi": float("nan")}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Go(**options)


def test_a_board_is_drawn_with_its_coordinates():
    go = rules(3, 2)
    assert go.draw(go.parse("A1")) == "  A B C\n2 . . .\n1 x . .\nWhite (o) to play"
    assert go.board(go.parse("A1"))["points"][1] == ["A1", "B1", "C1"]
