"""EPD and PGN, as people and programs save them."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.api import asking
from negastore.errors import InputError
from negastore.rules import registry
from tests.games.chess.boards import chess

pgn = pytest.importorskip("chess.pgn")

ROOKS, QUEEN = "7k/8/8/8/8/8/R7/1R2K3 w - -", "8/8/8/8/8/1k6/3q4/K7 b - -"
AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
AFTER_NF3 = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq -"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path, rules = tmp_path_factory.mktemp("lists") / "list", registry.load("chess")

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return [rules.format(asked.state)[:-4] for asked in asking.many(rules, path)]

    return read


@pytest.mark.parametrize(
    "line",
    [
        '{} bm Ra7 Rb7; id "best moves ever; no. 1"; c0 "{{";',
        "{} dm 2",
        "{} bm #2; ce 32764;",
        "{} 0 1 bm Ra7;",
        "{} 0 1; id 5",
        "{};",
        "{} ;D1 20 ;D2 400",
        "{} noop;",
        '{} own_word 5; c0 "from 8/8/8/8/8/8/8/8";',
        "{} # mate in two",
        "{}\t{{ mate in two }}",
        '"{} id ""a"";",,',
        '"{}","mate in 2"',
        ",{},2,",
        "; a title\n% more\n// and more\n#\n\n{}",
    ],
)
def test_operations_and_remarks_are_passed_over(read, line):
    text = f"{line.format(ROOKS)}\n{line.format(QUEEN)}"
    assert read(text) == [ROOKS, QUEEN]
    assert read(text.replace("\n", "\r\n").replace("- -", "\u2013\xa0\u2013"), "utf-16") == [
        ROOKS,
        QUEEN,
    ]


def test_other_positions_may_stand_among_epd(read):
    text = f"{ROOKS[:-4]} bm Ra7;\nstartpos moves e4\n{AFTER_E4} moves e5 Nf3;\n{QUEEN[:-4]}"
    assert read(text) == [ROOKS, AFTER_E4, AFTER_NF3, QUEEN]


def test_one_position_may_be_epd():
    rules = registry.load("chess")
    assert rules.format(rules.parse(f'{QUEEN} bm Qb2#; id "a";')) == f"{QUEEN} 0 1"


COLLECTION = f"""% exported
[Event "A preface"]

{{ Only words, and {{. }} *

[Event "A "problem" [1]"]
[SetUp "1"]
[FEN "{ROOKS} 0 1"]

{{ Mate in two, with
[FEN "a trap"] and (brackets }}
1. Ra7! $1 (1. Rb7 Kg8 (1... -- {{)}}) 2. Ra8#) 1... Kg8 ; the only move (
2. Rb8# 1-0

[Event "A game"] [Variant "Standard"]

1.e4 e5!? += (1...c5 2.Nf3) 2.Nf3 +/- 1/2-1/2
[fen "{QUEEN}"]

[FEN "{ROOKS}"]
1. Ra7 -- 2. Rb8#
"""


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("cp1252", "\r")])
def test_a_problem_gives_its_start_and_a_game_its_end(read, encoding, ending):
    text = COLLECTION.replace("preface", "préface").replace("\n", ending)
    assert read(text, encoding) == [ROOKS, AFTER_NF3, QUEEN, ROOKS]


@pytest.mark.parametrize(
    "text",
    [
        "1. e4\n1. e4 e5 2. Nf3",
        "1. e4 * 1. e4 {!} 1. ... e5\n\n2. ♘f3 ½\u2013½",
        f'# Title\n[FEN "{chess.STARTING_FEN}"]\n1 e2-e4\n[Event “?”]\ne4 e5 g1f3',
    ],
)
def test_games_may_lack_tags_and_results(read, text):
    assert read(text) == [AFTER_E4, AFTER_NF3]


def test_games_that_python_chess_writes(read):
    choose, games = random.Random(0), []
    for _ in range(12):
        node = game = pgn.Game()
        for _ in range(120):
            if len(moves := list(node.board().legal_moves)) < 2:
                break
            main, other = choose.sample(moves, 2)
            node.add_variation(main, comment=choose.choice(["", "", "1. a (b"]), nags=[3])
            node.add_variation(other)
            node = node[0]
        games.append(game)
    text = "\n\n".join(game.accept(pgn.StringExporter(columns=60)) for game in games)
    assert read(text) == [game.end().board().epd(en_passant="xfen") for game in games]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{ROOKS} dm 2;\n\n{ROOKS.replace('w', 'x')} dm 2;", "line 3: Cannot read the position"),
        (f"{ROOKS} dm 2;\n{ROOKS[2:]} dm 2;", "line 2: Cannot read the position"),
        (f"{ROOKS}\n{ROOKS.replace('k', 'n')} dm 2;", "line 2: .* not legal: .*king"),
        (f"{ROOKS}\n{ROOKS[:-1]}e9 dm 2;", "line 2: Cannot read"),
        (f"{ROOKS}\n{ROOKS} a2a7;", "line 2: Cannot read"),
        (f"{ROOKS} dm 2; {QUEEN} dm 1;", "line 1: There is more than one position"),
        (f"My problems\n{ROOKS}", "line 1: .* begin it with #"),
        ('My problems\n[Event "?"]\n1. e4', "line 1: 'My' .* begin it with #"),
        ('[Event "?"]\n\n1. e4 e5\n2. Sf3', "line 4: 'Sf3' is not a legal move"),
        ('[Event "?"]\n\n1. e4 -- 2. d4', "line 3: '--' is not a legal move"),
        (f'[FEN "{ROOKS}"]\n\n1. Qa7', "line 3: 'Qa7' is not a legal move"),
        ('1. e4 *\n[Event "?"]\n[FEN "8/8 w"]', "line 3: Cannot read the position"),
        ('[Event "?"]\n[SetUp "1"]\n1. e4', "line 2: .* no FEN tag"),
        ('[Event "?"]\n[FEN "8/8\n1. e4', "line 2: Cannot read this tag"),
        ('[Event "?"]\n[Variant "Atomic"]\n1. e4', "line 2: .* Atomic"),
        ("1. e4\n{ e5\n2. Nf3", "line 2: This comment has no closing brace"),
        ("1. e4\n{ e5 *\n1. d4 { good } d5 *", "line 2: This comment has no closing brace"),
        ('1. e4\n(1. d4 *\n[Event "?"]\n1. c4 )', "line 2: This variation has no closing"),
        ("1. e4\ne5 )", "line 2: This bracket closes no variation"),
        ('[Event "?"]\n*', "has no positions"),
    ],
)
def test_a_bad_record_is_named_by_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.integers(0, len(COLLECTION)), st.integers(0, 9), st.text('[]{}()"\n;1.-*$e4', max_size=3))
def test_a_damaged_file_is_read_or_refused(read, place, cut, noise):
    with contextlib.suppress(InputError):
        found = read(COLLECTION[:place] + noise + COLLECTION[place + cut :])
        assert found
        assert all(chess.Board(fen).is_valid() for fen in found)
