import csv
import functools
import re
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from sgfmill import sgf as sgfmill
from sgfmill import sgf_moves

import negastore
from negastore.games.life_and_death import widening
from negastore.go_problems import solving
from negastore.go_problems.solution import fate
from tests import commands
from tests.games.life_and_death.diagrams import LETTERS, SIZE, TURNS, rules, sgf, turned_name
from tests.shared import DATA, needs_data

# White defends. The fate with Black to play and with White, and a vital point if there is one.
THREE = "...ox oooox xxxxx"
SIX_WITH_A_LIBERTY = "...o.x ...oxx ooooxx xxxxx."
SHAPES = {
    "straight three": (THREE, "dead", "alive", "B19"),
    "straight four": ("....ox ooooox xxxxxx", "alive", "alive", None),
    "square four": ("..ox ..ox ooox xxxx", "dead", "dead", None),
    "four bent round the corner": ("...ox .ooox ooxxx xxx..", "ko", "alive", "B19"),
    "the same with two liberties": ("...o.x .ooo.x ooxxxx xxx...", "alive", "alive", None),
    "bent four in the corner": ("xx.ox xooox .oxxx oox.. xxx..", "dead", "dead", None),
    "bulky five": ("...ox ..oox oooxx xxxx.", "dead", "alive", "B19"),
    "rabbity six": ("..oox ...ox o.oox oooxx xxxx.", "dead", "alive", "B18"),
    "rectangular six": ("...ox ...ox oooox xxxxx", "dead", "alive", "B18"),
    "the same with one liberty": (SIX_WITH_A_LIBERTY, "ko", "alive", "B19"),
    "the same with two": ("...o.x ...o.x ooooxx xxxxx.", "alive", "alive", None),
    "L group": ("....x ...ox .ooox xxxxx", "dead", "dead", None),
    "seki": (".xxx.ox oooooox xxxxxxx", "seki", "seki", None),
    "double ko": (".x.xo.ox xxxoooox oxooxxxx .ooxx... ooxx.... xxx.....", "seki", "seki", None),
    "a ko for a false eye": (".o.ox. oooxx. xxxx..", "dead", "dead", None),
}


@pytest.fixture
def solve(tmp_path):
    def solved(text, db=":memory:", **options):
        (tmp_path / "problem.sgf").write_text(text)
        return negastore.tsumego(db, tmp_path / "problem.sgf", **options)

    return solved


@functools.cache
def answer(text):
    """Without whole proofs, which take most of the time."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "problem.sgf")).write_text(text)
        return negastore.tsumego(":memory:", file, proof_nodes=0)


def outcomes(solution):
    return {move.move: move.status for move in solution.moves}


@pytest.mark.parametrize("to_play", "BW")
@pytest.mark.parametrize("shape", SHAPES)
def test_textbook_shapes(shape, to_play):
    diagram, attacked, defended, vital = SHAPES[shape]
    solution = answer(sgf(diagram, to_play))
    assert (solution.defender, solution.status) == ("W", attacked if to_play == "B" else defended)
    assert ("pass" in solution.best_moves) == (vital is None)
    assert vital is None or vital in solution.best_moves


@pytest.mark.parametrize("to_play", "BW")
@pytest.mark.parametrize(
    "shape",
    [pytest.param(s, marks=[pytest.mark.slow] * (s not in ("seki", "double ko"))) for s in SHAPES],
)
def test_whole_proofs_bear_the_answers_out(solve, new_sqlite, shape, to_play):
    text, path = sgf(SHAPES[shape][0], to_play), new_sqlite()
    assert solve(text, path).moves == answer(text).moves
    with negastore.open(path) as store:
        assert store.verify().ok


def test_only_the_moves_with_the_best_outcome_are_best():
    assert answer(sgf(THREE)).best_moves == ["B19"]
    killing = answer(sgf(SHAPES["rectangular six"][0]))
    assert (killing.best_moves, outcomes(killing)["B19"]) == (["B18"], "ko")
    living = answer(sgf(".xx..ox oooooox xxxxxxx", "W"))
    assert (living.best_moves, outcomes(living)["pass"]) == (["D19"], "seki")


@pytest.mark.parametrize("turn", TURNS[3::2])
def test_answers_do_not_depend_on_corner_or_colour(turn):
    plain = outcomes(answer(sgf(SIX_WITH_A_LIBERTY)))
    other = answer(sgf(SIX_WITH_A_LIBERTY, "W", turn, swap=True))
    assert other.defender == "B"
    assert outcomes(other) == {turned_name(move, turn): status for move, status in plain.items()}


@pytest.mark.parametrize(
    ("low", "high", "status"), [(-2, 2, "loop"), (-2, 0, "seki"), (0, 2, "seki"), (-2, -1, "ko")]
)
def test_bounds_that_stay_apart(low, high, status):
    assert fate(SimpleNamespace(final=True, low=low, high=high), True) == status
    assert fate(SimpleNamespace(final=True, low=-high, high=-low), False) == status


def test_a_stopped_solve_claims_nothing_and_resumes(solve, db, tmp_path):
    text = sgf(SIX_WITH_A_LIBERTY)
    early = solve(text, db, max_batches=1, batch_size=2, out=tmp_path / "out.sgf")
    assert (early.run.stopped, early.status, early.best_moves) == ("limit", None, [])
    assert outcomes(solve(text, db)) == outcomes(answer(text))
    assert solve(text, db).run.expanded == 0
    (tmp_path / "problem.sgf").unlink()
    with negastore.open(db) as store:
        assert store.query().value == 1
        assert store.verify().ok
        assert store.line().end == "terminal"


def test_the_solution_is_a_legal_record_with_refutations(solve, tmp_path):
    solution = solve(sgf(SHAPES["rectangular six"][0]), out=(out := tmp_path / "out.sgf"))
    game = sgfmill.Sgf_game.from_bytes(out.read_bytes())
    root = game.get_root()
    assert [node.get("C").split(".")[0] for node in root] == ["Correct"] + ["Wrong"] * 6
    assert root[0].get_move() == ("b", (17, 1))
    assert all(len(node) for node in root)
    assert b"ko threat" in out.read_bytes()
    waiting = [(node, sgf_moves.get_setup_and_moves(game)[0], None, "b") for node in root]
    for node, board, banned, mover in waiting:
        colour, point = node.get_move()
        assert colour == mover
        assert point is None or point != banned
        after = board.copy()
        ko = after.play(*point, colour) if point else None
        waiting += [(child, after, ko, "w" if colour == "b" else "b") for child in node]
    assert outcomes(answer(out.read_text())) == outcomes(solution)


@pytest.mark.parametrize(
    "options",
    [{"target": "K10"}, {"max_time": "soon"}, {"out": "problem.sgf"}, {"out": "no/out.sgf"}],
)
def test_bad_input_leaves_nothing_behind(solve, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(negastore.InputError):
        solve(sgf(THREE), **options)
    assert [path.name for path in tmp_path.iterdir()] == ["problem.sgf"]


def test_the_command_shows_its_framing_and_shares_its_store(tmp_path, new_sqlite):
    (file := tmp_path / "three.sgf").write_text(sgf(THREE))
    text = commands.run("tsumego", db := new_sqlite(), file).stdout
    assert "19 . . . O x ," in text
    assert "White's group: dead\nBest for Black: B19" in text
    [printed] = commands.run_json("tsumego", db, file)
    assert printed["moves"][:2] == [
        {"move": "A19", "status": "alive", "ko_threats": None},
        {"move": "B19", "status": "dead", "ko_threats": None},
    ]
    with negastore.open(db, str(file)) as store:
        assert store.query().best_move == "B19"


def enclosed_problems():
    if not DATA.is_dir():
        return [{"file": "no data"}]  # so that the test is skipped, and not lost
    with (DATA / "sgf" / "index.tsv").open() as index:
        rows = csv.DictReader(index, delimiter="\t")
        return [row for row in rows if 0 < int(row["empty_points_estimate"] or 0) <= 6]


@needs_data
@pytest.mark.parametrize("row", enclosed_problems(), ids=lambda row: row["file"])
def test_other_peoples_small_problems(row):
    solution = negastore.tsumego(":memory:", DATA / "sgf" / row["file"], proof_nodes=0)
    size = re.search(rb"SZ\[(\d+)", (DATA / "sgf" / row["file"]).read_bytes())
    marked = {
        f"{LETTERS[ord(x) - ord('a')]}{int(size[1] if size else SIZE) - ord(y) + ord('a')}"
        for x, y in re.findall(r"\[(.)(.)\]", row["answer_first_moves"])
    }
    assert marked & set(solution.best_moves)


SENDING_TWO = ".xo.ox .o.xox xo..ox xooox. xxxxx."


def test_a_seki_that_the_attacker_can_prolong_for_ever_is_final(solve, db):
    solution = solve(sgf(SENDING_TWO, "W"), db)
    assert solution.status == outcomes(solution)["D17"] == "seki"
    with negastore.open(db) as store:
        assert (store.query().low, store.query().high) == (-2, 0)
        assert store.query().best_move == "D17"
        assert store.query("D17").best_move is not None
        assert store.verify(deep=True).ok
        assert store.status().nodes < 1000


def comments(out):
    root = sgfmill.Sgf_game.from_bytes(out.read_bytes()).get_root()
    return root.get("C"), [node.get("C") for node in root]


@pytest.mark.parametrize(
    ("shape", "to_play", "said", "printed"),
    [
        ("square four", "W", "Nothing works", "Nothing works for White"),
        ("straight four", "B", "Nothing works", "Nothing works for Black"),
        ("square four", "B", "No move is needed", "Black needs no move"),
    ],
)
def test_no_move_is_correct_where_none_makes_a_difference(
    solve, tmp_path, shape, to_play, said, printed
):
    db, out = tmp_path / "a.db", tmp_path / "out.sgf"
    solution = solve(sgf(SHAPES[shape][0], to_play), db, out=out, proof_nodes=0)
    assert solution.best_moves == [move.move for move in solution.moves]
    assert solution.correct_moves == []
    assert said in comments(out)[0]
    assert not re.search(rb"Correct|Wrong|TE\[|BM\[", out.read_bytes())
    assert (
        printed in commands.run("tsumego", db, tmp_path / "problem.sgf", "--proof-nodes", 0).stdout
    )


def test_a_deep_check_proves_the_evidence_again(solve, new_sqlite):
    solve(sgf(SENDING_TWO, "W"), path := new_sqlite(), proof_nodes=0)
    with negastore.open(path) as store:
        assert store.verify(deep=True).ok
    with closing(sqlite3.connect(path)) as sql, sql:
        # A leaf that is lost or won cannot also be final with its bounds apart.
        leaf = "SELECT min(id) FROM ns_evidence WHERE plies = 0 AND low = 2"
        assert sql.execute(f"UPDATE ns_evidence SET plies = -1 WHERE id = ({leaf})").rowcount == 1
    with negastore.open(path) as store:
        assert "a new search refutes" in store.verify(deep=True).problems[0]


def test_short_runs_add_up_to_a_proof_that_none_could_finish(solve, new_sqlite, tmp_path):
    (file := tmp_path / "six.sgf").write_text(sgf(SHAPES["the same with two"][0]))
    path, runs, found = new_sqlite(), 0, None
    while found is None or not found.final:
        with negastore.open(path, str(file)) as store:
            found = store.solve(
                probe_nodes=20, proof_nodes=0,
                max_batches=1, batch_size=3,
            )  # fmt: skip
            assert store.verify(deep=True).ok
        runs += 1
        assert runs < 200
    assert (found.value, runs > 1) == (-2, True)


def is_whole(store, start):
    """Whether the winner's best moves end the fight, against every reply that has an edge."""
    waiting, seen = [store.query(start)], set()
    for position in waiting:
        signed = position.key - (position.key >> 63 << 64)
        edges = store.sql("SELECT child_key FROM moves WHERE parent_key = :key", {"key": signed})
        keys = {edge["child_key"] % 2**64 for edge in edges}
        if position.low > 0:
            keys = {m.key for m in position.moves if m.move == position.best_move}
        if not (position.final and (keys or position.terminal)):
            return False
        waiting += store.get_many(keys - seen)
        seen |= keys
    return True


def test_a_small_problem_has_its_whole_proofs_stored(solve, new_sqlite):
    solution = solve(sgf(SHAPES["bulky five"][0]), path := new_sqlite())
    with negastore.open(path) as store:
        assert {is_whole(store, first.move) for first in solution.moves} == {True}
        assert store.verify(deep=True).ok


def test_proof_nodes_says_how_much_of_a_larger_proof_is_stored(solve, new_sqlite, monkeypatch):
    monkeypatch.setattr(solving, "SMALL", 3)
    text, path = sgf(SHAPES["square four"][0]), new_sqlite()
    for most, wanted in ((0, (False, False)), (None, (True, False)), (9999, (True, True))):
        firsts = [first.move for first in solve(text, path, proof_nodes=most).moves]
        with negastore.open(path) as store:
            assert (is_whole(store, ""), all(is_whole(store, move) for move in firsts)) == wanted


def test_the_loser_resists_with_stones(solve, new_sqlite):
    solution = solve(sgf(SHAPES["rabbity six"][0]), path := new_sqlite(), proof_nodes=0)
    with negastore.open(path) as store:
        replies = [store.query(move).best_move for move in solution.correct_moves]
    assert replies
    assert not {None, "pass"} & set(replies)


@pytest.mark.parametrize(
    ("diagram", "to_play", "threats"),
    [
        (SHAPES["four bent round the corner"][0], "B", {"B19": 0}),  # Black takes first
        ("..x.ox. ox.oox. .oooxx. ooxxx.. xxx....", "W", {"B19": 1, "D19": 0, "pass": 0}),
        ("..x.ox. ox.oox. .oooxx. ooxxx.. xxx....", "B", {"A19": 1}),
    ],
)
def test_a_ko_is_won_with_its_threats_and_lost_with_one_fewer(diagram, to_play, threats):
    solution = answer(sgf(diagram, to_play))
    assert {m.move: m.ko_threats for m in solution.moves if m.ko_threats is not None} == threats
    game, sign = rules(sgf(diagram, to_play)), 1 if to_play == "W" else -1
    with negastore.open(":memory:", game) as store:
        for move, lead in threats.items():
            for spare, value in ((0, -2), (-1, 2)):
                state = game.game.with_threats(game.parse(move), sign * (lead + spare))
                assert store.solve(game.format(state), probe_nodes=0).value == value


def test_of_two_kos_only_the_better_is_correct():
    kos = [negastore.FirstMove("A1", "ko", 1), negastore.FirstMove("B1", "ko", 0)]
    solution = replace(answer(sgf(THREE)), status="ko", best_moves=["A1", "B1"], moves=kos)
    assert solution.correct_moves == ["B1"]
    unknown = negastore.FirstMove("C1", None)
    assert replace(solution, moves=[*kos, unknown]).correct_moves == []


WEAK_WALL = ".o.x ooox .xox .xox ...x ..x"
"""B17 and B16 have three liberties, but White cuts them off and has a second eye."""
CRAWLING = ".o...... ooo.x... xxoooxx. .xxxxx.."
"""White's second eye is along the first line, beyond where the wall seems to stop it."""


def untried(diagram):
    """In the frame that the diagram alone suggests."""
    return rules(sgf(diagram, "W"))


@pytest.mark.parametrize(
    ("diagram", "generous"),
    [(WEAK_WALL, "A13-B19+C15-C19"), (CRAWLING, "A17-E19+F18-H19")],
    ids=["weak wall", "crawling"],
)
def test_a_frame_is_widened_where_an_answer_depends_on_its_edge(solve, tmp_path, diagram, generous):
    with negastore.open(":memory:", untried(diagram)) as store:
        assert store.solve(proof_nodes=0).value < 0
    solution = solve(sgf(diagram, "W"), proof_nodes=0)
    assert solution.status == "alive"
    assert "the fight takes them in" in solution.notes[0]
    with negastore.open(":memory:", tmp_path / "problem.sgf") as store:
        assert store.solve(proof_nodes=0).value == 2
    by_hand = outcomes(solve(sgf(diagram, "W"), region=generous, target="B19", proof_nodes=0))
    assert outcomes(solution).items() <= by_hand.items()


def test_an_answer_names_the_openings_that_no_trial_has_settled(solve, tmp_path, monkeypatch):
    text = sgf("o... oox. xxx.")
    assert answer(text).assumptions == answer(sgf(THREE)).assumptions == []
    monkeypatch.setattr(widening, "NODES", 0)
    monkeypatch.setattr(widening, "NODES_IF_FUTILE", 0)
    solution = solve(sgf(CRAWLING, "W"), db := tmp_path / "a.db", out=(out := tmp_path / "out.sgf"))
    [assumed] = solution.assumptions
    assert (solution.status, "White gains nothing by playing at F19" in assumed) == ("dead", True)
    assert assumed in comments(out)[0]
    monkeypatch.undo()  # the store remembers
    assert f"Assumed: {assumed}" in commands.run("tsumego", db, tmp_path / "problem.sgf").stdout
    assert commands.run_json("tsumego", db, tmp_path / "problem.sgf")[0]["assumptions"] == [assumed]
    assert assumed in commands.run("solve", db).stderr


def test_an_untried_frame_is_tried_when_its_store_is_resumed(solve, new_sqlite, tmp_path):
    sound, tight = paths = new_sqlite(), new_sqlite()
    for path, diagram in zip(paths, ("o... oox. xxx.", CRAWLING), strict=True):
        with negastore.open(path, untried(diagram)) as store:
            store.solve(probe_nodes=0, max_batches=1, batch_size=5)
    solution = solve(sgf("o... oox. xxx.", "W"), sound)
    assert (solution.status, solution.assumptions) == ("dead", [])
    with pytest.raises(negastore.InputError, match=r"too tight.*F19.*Start a new store"):
        solve(sgf(CRAWLING, "W"), tight)
    with negastore.open(tight, tmp_path / "problem.sgf") as store:
        assert store.verify(deep=True).ok
    with pytest.raises(negastore.InputError, match="differs"):
        solve(sgf(WEAK_WALL, "W"), tight)


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize(("name", "move"), [("weak-wall", "A10"), ("tight-frame", "A16")])
def test_other_peoples_problems_that_need_a_wider_frame(name, move):
    solution = negastore.tsumego(":memory:", DATA.parent / "faults" / f"{name}.sgf", proof_nodes=0)
    assert move in solution.correct_moves
    assert solution.status in ("alive", "seki")


def test_the_stores_best_move_is_a_ko_that_needs_fewest_threats(solve, new_sqlite, tmp_path):
    solution = solve(sgf(".....x ...ox ...ox .ooox .xxxx x"), path := new_sqlite())
    assert "B19" in set(solution.best_moves) - set(solution.correct_moves)
    [printed] = commands.run_json("tsumego", path, tmp_path / "problem.sgf")
    assert printed["correct_moves"] == solution.correct_moves
    with negastore.open(path) as store:
        assert store.query().best_move in solution.correct_moves
        assert store.line().moves[0].move in solution.correct_moves
        assert store.verify().ok


RACE = ".ox.o. .ox.o. xoxoo. xxooo. .x...."


@pytest.mark.parametrize(
    ("to_play", "status", "moves"), [("W", "alive", {"D19", "D18"}), ("B", "dead", {"A19", "A18"})]
)
def test_an_even_race_that_is_marked_by_hand_goes_to_the_mover(solve, to_play, status, moves):
    with pytest.raises(negastore.InputError, match=r"race.*--target.*--region"):
        solve(sgf(RACE, to_play))
    solution = solve(sgf(RACE, to_play), target="B18", region="A16-D19")
    assert solution.status == status
    assert set() < set(solution.correct_moves) <= moves
    assert "count as alive" in solution.assumptions[0]
