"""EPD and PGN, as people and programs save them."""

import contextlib
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.api import parsing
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
        return [rules.format(asked.state)[:-4] for asked in parsing.many(rules, path)]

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


BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 w - -"


@pytest.mark.parametrize(
    "text",
    [
        "1. e4 a6 2. e5 d5 3. exd6e.p. *",
        "1. e4 a6 2. e5 d5 3. exd6 ep *",
        "1. f3 e5 2. g4 Qh4++ 0-1",
        "1. e4 e5 2. Bc4 Nc6 3. Qh5 -- *",
        "1. e4 Z0 2. d4 *",
        "1. e4 { a { inside\n#2 } e5 { and\n{ again } 2. Nf3 *",
        '[Event "a \\"] b"]\n[Site "C:\\\\"]\n[Round 1]\n\n1. e4 *',
        "1. e4 (1. Sf3 Zz9) e5 ) 2. Nf3 N Black resigns 1-0",
        "1.e2e4,e7-e5 2.g1f3 Nc6 3.Bb5 Nf6 4.0-0 *",
    ],
)
def test_what_python_chess_reads_is_read(read, text):
    end = pgn.read_game(io.StringIO(text)).end().board()
    assert end.move_stack
    assert read(text) == [end.epd(en_passant="xfen")]


@pytest.mark.parametrize("solution", ["1. Ra8++ 1-0", "1... Nxg5 *", "1. Ta8# (", "1. Ra8# { oops"])
def test_a_solution_is_not_played(read, solution):
    text = f'[FEN "{BACK_RANK}"]\n\n{solution}\n\n[FEN "{QUEEN}"]\n\n{{ easy }} *'
    assert read(text) == [BACK_RANK, QUEEN]


@pytest.mark.parametrize(
    "text",
    [
        '[Event "?"]\n\n1. e4 e5\n\n\n2. Nf3 *',
        '[Event "?"] 1. e4 e5 2. Nf3 *',
        'My games\n[Event "?"]\n\n\n[Site "?"]\n1. e4 e5 2. Nf3',
    ],
)
def test_no_layout_loses_a_move(read, text):
    assert read(text) == [AFTER_NF3]


@pytest.mark.parametrize("form", ["{}", "{} dm 1;", '[FEN "{} 0 1"]\n\n1. Ra8# 1-0'])
@pytest.mark.parametrize(("given", "kept"), [("KQq -", "Q -"), ("kq -", "- -"), ("- e6", "- -")])
def test_rights_that_the_board_rules_out_are_dropped(read, form, given, kept):
    assert read(form.format(BACK_RANK[:-3] + given)) == [BACK_RANK[:-3] + kept]


STIPULATED = f'[Stipulation "{{}}"]\n[FEN "{ROOKS}"]\n\n*', f"Stipulation;FEN\n{{}};{ROOKS}"
REMARKED = f'[Event "No. 7, {{}}"]\n[FEN "{ROOKS}"]', f'[FEN "{ROOKS}"]\n{{{{{{}}.}}}} 1. Ra7'
REMARKED += (f'{ROOKS} c0 "{{}}";', f"{ROOKS},{{}}", f"FEN,Task\n{ROOKS},{{}}")


@pytest.mark.parametrize("form", STIPULATED + REMARKED)
def test_only_direct_play_is_solved(read, form):
    others = ["=2", "#2 Circe", "PG 4"] * (form in STIPULATED)
    for stipulation in ["h#2", "H#2.5", "s#3", "r#2", "ser-h#9", "h=4", "Helpmate in 2", *others]:
        with pytest.raises(InputError, match=f"stipulation '{stipulation}'"):
            read(form.format(stipulation))
    for stipulation in ["#2", "#12*", "+", "=", "?", "Mate in 2", "White to play and win"]:
        assert read(form.format(stipulation)) == [ROOKS]


BEFORE, PUZZLE = "r5k1/5ppp/8/8/8/8/5PPP/1R4K1 b - - 0 30", "6k1/5ppp/8/8/8/8/r4PPP/1R4K1 w - -"


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        "PuzzleId,FEN,Moves,Rating,Themes,GameUrl\naaaaa,{},a8a2 b1b8,600,mate mateIn1,",
        "aaaaa,{},a8a2 b1b8,600,mate mateIn1,",
        "00008,{},a8a2 b1b8",
        "FEN,Moves\n{},a8a2 b1b8",
        'Moves,FEN\n"a8a2 b1b8","{}"',
        "{},a8a2 b1b8",
        '"{}","a8a2 b1b8"',
        "PuzzleId,FEN,Moves\naaaaa,{},a8a2",
    ],
)
def test_a_lichess_puzzle_begins_after_its_first_move(read, text, separator):
    assert read(text.format(BEFORE).replace(",", separator)) == [PUZZLE]


def test_a_solution_beside_a_position_is_no_lichess_puzzle(read):
    assert read(f"{PUZZLE},b1b8") == read(f"FEN,Solution\n{PUZZLE},b1b8 a2a8") == [PUZZLE]
    with pytest.raises(InputError, match=r"line 2: .* lead to the problem or solve it"):
        read(f"FEN,Moves\n{PUZZLE},b1b8")


SKIPPED = ["Sf3", "nf3", "\u041af3", "N:f3", "Nf9", "Nf", "o-o", "PxP", "Ke3"]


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
        ('Class A1\n[Event "?"]\n1. e4', "line 1: 'A1' .* begin that with #"),
        ('[Event "?"]\n\n1. e4 e5\n2. Sf3', "line 4: 'Sf3' is not a legal move"),
        *((f"1. e4 e5\n2. {move} *", "line 2: .* not a legal move") for move in SKIPPED),
        ("1. e4 e5\n2. Nf3\n\nNf3 3. d4", "line 4: 'Nf3' is not a legal move"),
        ("1. e4 f5 2. Qh5+ --", "line 1: .* opposite check"),
        (f"{ROOKS}\nbqnbrkrn/pppppppp/8/8/8/8/PPPPPPPP/BQNBRKRN w GEge -", "line 2: .* castling"),
        ('1. e4 *\n[Event "?"]\n[FEN "8/8 w"]', "line 3: Cannot read the position"),
        ('[Event "?"]\n[SetUp "1"]\n1. e4', "line 2: .* no FEN tag"),
        ('[Event "?"]\n[FEN "8/8\n1. e4', "line 2: Cannot read this tag"),
        ('[Event "?"]\n[Variant "Atomic"]\n1. e4', "line 2: .* Atomic"),
        ("1. e4\n{ e5\n2. Nf3", "line 2: This comment has no closing brace"),
        ('1. e4\n{ e5 *\n[Event "?"]\n1. d4 { good } *', "line 2: This comment has no closing"),
        ('1. e4\n(1. d4 *\n[Event "?"]\n1. c4 )', "line 2: This variation has no closing"),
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
