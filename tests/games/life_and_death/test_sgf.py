import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.errors import InputError
from negastore.games.life_and_death import load, restore
from negastore.games.life_and_death.sgf_text import MAX_BYTES, MAX_NODES, MAX_VALUES
from tests.games.life_and_death.diagrams import rules

BLACK, WHITE = "AB[ea][eb][ec][dc][cc][bc][ac]", "AW[da][db][cb][bb][ab]"
STONES = BLACK + WHITE
CLEAN = f"(;GM[1]FF[4]CA[UTF-8]SZ[19]PL[W]{STONES})"
fuzz = settings(derandomize=True, deadline=None, database=None, max_examples=300)

SAME_PROBLEM = {
    "no SZ or CA": f"(;PL[W]{STONES})",
    "text before": f"From: a friend (see [1])\n\n{CLEAN}\nRegards",
    "line breaks": CLEAN.replace("]", "]\r\n").replace("(;", "(\r\n ;"),
    "compressed": "(;PL[W]AB[ea:ec][dc:ac]AW[da][ab:db])",
    "repeated": f"(;PL[W]{BLACK}AW[da]AW[db][cb]AW[bb][ab][ab])",
    "spelled out": f"(;SiZe[19]PLayer[W]AddBlack{BLACK[2:]}AddWhite{WHITE[2:]})",
    "second node": f"(;SZ[19];{STONES}PL[2])",
    "only variation": f"(;SZ[19](;{STONES}(;W[ba])(;W[aa])))",
    "erased": f"(;{STONES}AB[ba]AW[];AE[ba]PL[W])",
    "first move": f"(;{STONES};W[ba];B[aa])",
    "move beside the set-up": f"(;{STONES}W[ba])",
    "empty PL": f"(;PL[]{STONES}(;C[Right];W[ba])(;W[aa]))",
    "a colour to a node": f"(;PL[W];{BLACK};{WHITE})",
    "a stone to a node": "(;PL[W];AW[da];AB[ea];AW[db:ab];AB[eb];AW[ss];AE[ss];AB[ec:ac])",
    "after a pass": f"(;{STONES};B[];W[ba])",
    "after an old pass": f"(;{STONES}C[White to play];B[tt])",
    "only a pass": f"(;{STONES};B[])",
    "set up after a pass": f"(;B[];{STONES})",
    "a pass in each variation": f"(;{STONES}(;B[];W[ba])(;B[];W[aa]))",
    "a pass among the answers": f"(;{STONES}(;W[];B[ba])(;W[ba]))",
    "the other colour in a hint": f"(;{STONES}C[Do not allow Black to kill];W[ba])",
    "a stone in an answer": f"(;{STONES};W[ba];AB[ss]C[If this were here];AE[da][db])",
    "deep variations": f"(;{STONES}" + "(;W[ba]" * 3000 + ")" * 3001,
    "comment": f"(;C[White to live (; B[aa\\] is the threat)]{STONES})",
    "from a web page": f"(;C[White\u2019s\xa0turn]{STONES})",
    "wrapped comment": f"(;C[White\r\nt\\\r\no  live]{STONES})",
    "Windows-1252": f"(;PL[W]C[“Weiß”, café]{STONES})".encode("cp1252"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Big5": f"(;C[白先 成功]{STONES})".encode("big5"),
    **{
        name: f"(;CA[{name}]C[{comment}]{STONES})".encode(name)
        for name, comment in {
            "EUC-JP": "白先",
            "euc-kr": "백선",
            "GB2312": "白先",
            "Shift_JIS": "白番",
            "BIG5": "白先",
        }.items()
    },
    "saved again as UTF-8": f"(;CA[GB2312]C[白先]{STONES})",
    "EUC-KR": f"(;C[백선]{STONES})".encode("euc-kr"),
    # Each comment ends in a byte that reads as `\` or `]`, or that would swallow the `]`.
    "Shift-JIS": f"(;C[白先 表]{WHITE}GC[評]{BLACK})".encode("shift_jis"),
    "GBK": f"(;C[白先 乗]{WHITE}GC[乚]{BLACK})".encode("gbk"),
    "Latin-1": f"(;PL[W]C[café]{WHITE}{BLACK})".encode("latin-1"),
    "wrong CA": f"(;CA[UTF-8]C[白先 表]{STONES})".encode("shift_jis"),
    "unknown CA": f"(;CA[rot13]PL[W]C[é]{STONES})".encode("latin-1"),
}


@pytest.mark.parametrize("form", SAME_PROBLEM)
def test_a_problem_reads_the_same_however_it_was_saved(form):
    assert rules(SAME_PROBLEM[form]).identity == rules(CLEAN).identity


def test_a_rectangular_board_has_its_own_coordinates():
    assert '"target": "A7 B7 C7 D7 D8"' in rules(f"(;SZ[16:8]{STONES})").identity.source


def test_answers_in_the_file_change_nothing():
    assert rules(f"(;{STONES};W[aa]C[RIGHT])").identity == rules(CLEAN).identity


def test_black_moves_first_where_nothing_says_and_a_note_tells_so():
    silent = rules(f"(;{STONES})")
    assert silent.identity.options["to_play"] == "B"
    assert "--to-play" in silent.notes[0]
    assert rules(f"(;{STONES})", to_play="w").identity == rules(CLEAN).identity


@pytest.mark.parametrize(
    "text", [f"(;PL[B]{STONES})\n{CLEAN}(;)", f"(;SZ[19](;PL[B]{STONES})(;PL[W]{STONES})(;))"]
)
def test_a_file_may_hold_many_problems(text):
    assert "problem 1 of 3" in rules(text).notes[0]
    assert rules(text, problem="2").identity.source == rules(CLEAN).identity.source
    with pytest.raises(InputError, match=r"no stones.*problem 3 of 3"):
        rules(text, problem="3")
    with pytest.raises(InputError, match="holds 3 problems"):
        rules(text, problem="4")


OTHER = "AB[sr][rr][qr][pr][ps]AW[sq][rq][qq][pq][oq][or][os]"
PAGES = {
    "a node to each": f"(;C[Black to live]{OTHER};C[White to live]AE[oq:ss]{STONES})",
    "no captions": f"(;PL[B]{OTHER};AE[oq:ss]{STONES};W[ba])",
    "wiped apart": f"(;PL[B]{OTHER};AE[oq:ss];{BLACK};{WHITE}PL[W])",
    "after the answer": f"(;{OTHER};B[rs];W[qs];AE[oq:ss]{STONES};W[ba])",
    # White's moves capture the stone at A1, so the editor does not erase it.
    "after a capture": f"(;{OTHER}AB[as];B[];W[ar];B[rs];W[bs];AE[oq:ss][ar][bs]{STONES}PL[W])",
    "a variation": f"(;{OTHER}(;B[rs])(;AE[oq:ss]{STONES};W[ba]))",
    "one stone apart": f"(;{STONES}AB[ba]C[Black to play];AE[ba]C[White to play])",
    "chapters": f"(;(;N[One](;{OTHER}))(;C[White to play](;N[a];{STONES})))",
}


@pytest.mark.parametrize("form", PAGES)
def test_each_diagram_is_a_problem(form):
    first, second = rules(PAGES[form]), rules(PAGES[form], problem="2")
    assert any("problem 1 of 2" in note for note in first.notes)
    assert second.identity.source == rules(CLEAN).identity.source != first.identity.source


def test_tt_is_a_point_on_a_large_board():
    assert rules(f"(;SZ[21]{STONES};B[tt];W[ba])").identity.options["to_play"] == "B"


BAD_FILES = {
    "not an SGF": "",
    "line 3, column 7": f"\n(;{BLACK}\nAW[da]!)",
    r"column 17, in .*someone\[2k\]\]PL.*must be written": f"(;PW[someone[2k]]PL[W]{STONES})",
    "line 2, column 10, .*outside a node": f"(;{STONES}\n(C[Right];W[ba])\n)",
    "line 2, column 3, .*outside any": f"(;{STONES}C[(a [2k])\n] PL[W])",
    "line 2, column 2, .*outside any": f"{CLEAN}\n({STONES})",
    "ends before its last": CLEAN[:-1],
    r"before \[ea\] is not in capitals": f"(;{BLACK.lower()}{WHITE})",
    r"before \[W\] is not in capitals": f"(;Pl[W]{STONES})",
    "] is missing": f"(;C[White to live AB[ss]{STONES})",
    "names both colours as the first": f"(;C[White to play]{STONES};B[ss];W[ba])",
    "no stones": "(;B[pd];W[dp])",
    "other game": f"(;GM[4]{STONES})",
    "board size": f"(;SZ[99]{STONES})",
    "'ea' is not on its 4x4": f"(;SZ[4]{STONES})",
    "both a black and a white stone on D19": f"(;{STONES}AB[da])",
    "A18 has no liberties": f"(;{STONES}AW[aa:ca])",
    "--to-play": f"(;{STONES}(;B[ba])(;W[ba]))",
    "both colours": f"(;PL[B]{STONES};W[ba])",
    "250,000 nodes": f"(;{STONES}" + ";" * MAX_NODES + ")",
    "500,000 values": f"(;{STONES}" + "[]" * MAX_VALUES + ")",
    "runs into the next property": f"(;PL[W]C[表]{STONES})".encode("shift_jis"),
    "larger than 4 MiB": CLEAN + " " * MAX_BYTES,
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_name_their_fault(cause):
    with pytest.raises(InputError, match=cause):
        rules(BAD_FILES[cause])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": "9"}, "no option 'size'"),
        ({"problem": "0"}, "one problem"),
        ({"to_play": "red"}, "B or W"),
        ({"target": "I3"}, "A1 to T19"),
        ({"target": "K10"}, "no stone at K10"),
        ({"region": "A1-"}, "like A1-G5"),
    ],
)
def test_bad_options_name_their_fault(tmp_path, options, cause):
    (tmp_path / "a.sgf").write_text(CLEAN)
    with pytest.raises(InputError, match=cause):
        load(str(tmp_path / "a.sgf"), options, 0)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone\.sgf"):
        load(str(tmp_path / "gone.sgf"), {}, 0)


def test_the_identity_is_enough_to_restore_the_game():
    loaded = rules(CLEAN)
    for again in restore(loaded.identity), pickle.loads(pickle.dumps(loaded)):
        assert again.identity == loaded.identity
        assert (again.params == loaded.params).all()


PIECES = [*"();[]\\:\n", "AB", "AW", "AE", "PL", "SZ", "MA", "B", "W", "[aa]", "[ba]", "[fa:gc]"]
PIECES += ["[5]", "[3:30]", "[]", "CA[utf-16]", "CA[idna]", "é", "[W]", "(;", STONES]


@fuzz
@given(
    st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from(PIECES)), max_size=6), st.data()
)
def test_fuzzed_files_are_read_or_refused(edits, data):
    text = CLEAN.encode()
    for at, piece in edits:
        text = text[:at] + piece.encode("latin-1") + data.draw(st.binary(max_size=1)) + text[at:]
    with contextlib.suppress(InputError):
        problem = rules(text)
        assert restore(problem.identity).identity == problem.identity


@fuzz
@given(
    st.sampled_from(["problem", "to_play", "target", "region"]),
    st.text(max_size=6) | st.from_regex(r"([A-H]1[4-9][-+]?){1,3}", fullmatch=True),
)
def test_fuzzed_options_are_read_or_refused(name, value):
    with contextlib.suppress(InputError):
        assert name in rules(CLEAN, **{name: value}).identity.options
