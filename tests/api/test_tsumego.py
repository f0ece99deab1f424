import csv
import re
from types import SimpleNamespace

import pytest
from sgfmill import sgf as sgfmill
from sgfmill import sgf_moves

import negastore
from negastore.api.tsumego.solution import fate
from tests import commands
from tests.games.life_and_death.diagrams import LETTERS, SIZE, TURNS, sgf, turned_name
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
    "L group": ("..... ...ox .ooox .xxxx", "dead", "dead", None),
    "seki": (".xxx.ox oooooox xxxxxxx", "seki", "seki", None),
    "double ko": (".x.xo.ox xxxoooox oxooxxxx .ooxx... ooxx.... xxx.....", "seki", "seki", None),
    "a ko for a false eye": (".o.ox. oooxx. xxxx..", "dead", "dead", None),
}


@pytest.fixture
def solve(tmp_path, new_sqlite):
    def solved(text, db=None, **options):
        (tmp_path / "problem.sgf").write_text(text)
        return negastore.tsumego(db or new_sqlite(), tmp_path / "problem.sgf", **options)

    return solved


def outcomes(solution):
    return {move.move: move.status for move in solution.moves}


@pytest.mark.parametrize("to_play", "BW")
@pytest.mark.parametrize("shape", SHAPES)
def test_textbook_shapes(solve, shape, to_play):
    diagram, attacked, defended, vital = SHAPES[shape]
    solution = solve(sgf(diagram, to_play))
    assert (solution.defender, solution.status) == ("W", attacked if to_play == "B" else defended)
    assert ("pass" in solution.best_moves) == (vital is None)
    assert vital is None or vital in solution.best_moves


def test_only_the_moves_with_the_best_outcome_are_best(solve):
    assert solve(sgf(THREE)).best_moves == ["B19"]
    killing = solve(sgf(SHAPES["rectangular six"][0]))
    assert (killing.best_moves, outcomes(killing)["B19"]) == (["B18"], "ko")
    living = solve(sgf(".xx..ox oooooox xxxxxxx", "W"))
    assert (living.best_moves, outcomes(living)["pass"]) == (["D19"], "seki")


def test_a_problem_with_no_answer_inside_an_open_wall_says_so(solve):
    assert "--region" in solve(sgf("o... oox. xxx.")).notes[0]
    assert not solve(sgf(SHAPES["square four"][0])).notes


@pytest.mark.parametrize("turn", TURNS[3::2])
def test_answers_do_not_depend_on_corner_or_colour(solve, turn):
    plain = outcomes(solve(sgf(SIX_WITH_A_LIBERTY)))
    other = solve(sgf(SIX_WITH_A_LIBERTY, "W", turn, swap=True))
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
    assert outcomes(solve(text, db)) == outcomes(solve(text))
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
    assert outcomes(solve(out.read_text())) == outcomes(solution)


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
    [answer] = commands.run_json("tsumego", db, file)
    assert answer["moves"][:2] == [
        {"move": "A19", "status": "alive", "ko_threats": None},
        {"move": "B19", "status": "dead", "ko_threats": None},
    ]
    with negastore.open(db, str(file)) as store:
        assert store.query().best_move == "B19"


def enclosed_problems():
    if not DATA.is_dir():
        return []
    with (DATA / "sgf" / "index.tsv").open() as index:
        rows = csv.DictReader(index, delimiter="\t")
        return [row for row in rows if 0 < int(row["empty_points_estimate"] or 0) <= 6]


@needs_data
@pytest.mark.parametrize("row", enclosed_problems(), ids=lambda row: row["file"])
def test_other_peoples_small_problems(new_sqlite, row):
    solution = negastore.tsumego(new_sqlite(), DATA / "sgf" / row["file"])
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
