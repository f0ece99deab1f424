"""What `certify` writes passes the checker, with the reference's value, from any kind of store."""

import random
import re
import subprocess
import sys
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import pytest

import negastore
from examples.plain_graph import Graph
from negastore.proof.certificate.checker import check
from negastore.rules.registry import load
from negastore.values import ONGOING
from tests import commands
from tests.proof.forging import fault, forged, opened
from tests.proof.games import Bounded, Copies, OddNim, Side
from tests.reference import Model, long_model, random_model
from tests.rules.compiled.test_failures import GROWING, pile
from tests.search.models import Kernels
from tests.search.test_bounds import nim
from tests.slow import slow

pytestmark = pytest.mark.usefixtures("trusting")
ROOT = Path(__file__).parents[2]
SOLVES = {
    "none": None,
    "probes": {"probe_nodes": 1000, "proof_nodes": 0},
    "no probes": {"probe_nodes": 0},
    "full": {"strategy": "full"},
    "tablebase": {"strategy": "tablebase"},
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "proof.cert"


def passed(store, file, kind, *position, **options):
    made = store.certify(file, *position, **{"workers": 1} | options)
    header = check(file, kind)
    assert set(made.trusts) < set(header.pop("trusted"))
    assert header == opened(file)[0]  # so it has the true number of positions
    assert (made.value, made.positions) == (header["value"], header["positions"])
    assert (made.file, made.bytes) == (str(file), file.stat().st_size)
    return made


def example(name):
    module, kind = name.split(".py:")
    return getattr(import_module(f"examples.{module}"), kind)


@pytest.mark.parametrize("solve", SOLVES)
def test_random_graphs(solve, every, file, tmp_path):
    for seed in every(29, range(116)):
        scores = [1, 3, None][seed % 3]
        loops, chance = seed % 4 > 0, random.Random(seed)
        model = long_model(seed, loops=loops, max_value=scores) if seed % 5 else random_model(seed)
        truth, nodes = model.results(), [*model.moves, *model.values]
        with negastore.open(":memory:", model.write(tmp_path / "graph.json")) as store:
            if SOLVES[solve]:
                store.solve(chance.choice(["n0", "n0", "n1"]), workers=1, **SOLVES[solve])
            for node in ["n0", *chance.sample(nodes, 3)]:
                assert passed(store, file, Graph, node).value == truth[node], (seed, node)


@pytest.mark.parametrize("images", ["all", "next", "some", "normal"])
def test_random_graphs_with_declarations(images, every, file):
    sizes = [0, 0, 0]
    for seed in every(13, range(26)):
        game = Bounded(seed, seed % 3 > 0, images=images)
        with negastore.open(":memory:", game) as store:
            for place, trust in enumerate([(), ["symmetries"], ["bounds", "symmetries"]]):
                for node in "n0", "n1":
                    made = passed(store, file, Bounded, (node, seed % 4), trust=trust)
                    assert (made.value, made.trusts) == (game.truth[node], sorted(trust)[::-1])
                    sizes[place] += made.positions
    assert sizes[0] > sizes[2]


def test_a_true_certificate_with_another_graph_or_other_moves_proves_nothing_false(file, tmp_path):
    chance, model, failed = random.Random(1), long_model(7, max_value=3), 0
    with negastore.open(":memory:", model.write(tmp_path / "graph.json")) as store:
        store.certify(file, workers=1)
    header, moves = opened(file)
    assert len(moves) > 5
    for _ in range(300):
        values = model.values | {chance.choice([*model.values]): chance.randint(-3, 3)}
        changed = [chance.randrange(3) if chance.random() < 0.05 else move for move in moves]
        options = header["options"] | {"values": {"dict": [*values.items()]}}
        fails = fault(forged(changed, **header | {"options": options}), Graph)
        assert fails or Model(model.moves, values, 3).results()["n0"] == header["value"]
        failed += bool(fails)
    assert 30 < failed < 300


def test_positions_and_options_of_every_type(file):
    game = OddNim(first=Side.RIGHT)
    with negastore.open(":memory:", game) as store:
        assert passed(store, file, OddNim).value == 1
        assert "root" not in opened(file)[0]
        assert passed(store, file, OddNim, game.play(game.start(), "21")).value == -1
        assert opened(file)[0]["options"] == {
            "heaps": [1, 2, 4],
            "first": {"enum": ["Side", "RIGHT"]},
        }


def test_a_position_with_hundreds_of_moves(file, tmp_path):
    moves = {f"m{n:03}": [("n1" if n == 299 else "end", False)] for n in range(300)}
    model = Model(
        {"n0": [(m, False) for m in moves], "n1": [("end", False)]} | moves, {"end": -1}, 1
    )
    with negastore.open(":memory:", model.write(tmp_path / "graph.json")) as store:
        assert passed(store, file, Graph).value == 1
    assert opened(file)[1] == bytes([299 - 256 + 128, 2])


@pytest.mark.parametrize(("short", "long"), ["ab", "ba"])
def test_of_two_wins_with_as_many_replies_it_takes_the_one_that_ends_sooner(
    short, long, file, tmp_path
):
    line = [long, *(f"n{n}" for n in range(1, 10)), "end"]
    moves = {node: [(child, False)] for node, child in pairwise(line)}
    moves |= {"n0": [("a", False), ("b", False)], short: [("n9", False)]}
    graph = Model(moves, {"end": -1}, 1).write(tmp_path / "graph.json")
    with negastore.open(":memory:", graph) as store:
        assert passed(store, file, Graph).positions == 3


def test_it_starts_from_the_results_that_the_solve_kept(new_sqlite, file, monkeypatch):
    def probed(db):
        with negastore.open(db, game) as store:
            store.certify(file, workers=1, progress=(seen := []).append)
        assert seen[-1].phase == "certifying"
        return seen[-1].probed

    game, db = nim(file.parent, start=(3, 5, 9, 15)), new_sqlite()
    with negastore.open(db, game) as store:
        store.solve(workers=1, proof_nodes=0)
    warm = probed(db)
    monkeypatch.setattr("negastore.search.kept.recall.Recall.load", lambda *_: None)
    assert warm < 0.95 * probed(db)


def test_progress_foretells_the_size_and_the_time(file, monkeypatch):
    monkeypatch.setattr("negastore.search.budget.PROGRESS_SECONDS", 0)
    with negastore.open(":memory:", "connect4:width=5,height=4") as store:
        made = store.certify(file, trust="symmetries", workers=1, progress=(seen := []).append)
    found = [re.search(r"(\d) of 2: .* about ([\d,]+)", now.note or "") for now in seen]
    sizes = {guess[1]: int(guess[2].replace(",", "")) for guess in found if guess}
    assert made.positions / 2 < sizes["1"] + sizes["2"] < 2 * made.positions
    assert any(now.seconds_left for now in seen if now.phase == "certifying")
    assert made.run.seconds_left is None


@pytest.mark.slow
def test_positions_may_outgrow_a_compiled_classs_rows(file, tmp_path):
    rules = pile(tmp_path, **GROWING)
    with negastore.open(":memory:", rules) as store:
        assert passed(store, file, type(rules.game)).positions > 60


MATE_IN_TWO = "7k/8/8/8/8/8/R7/1R2K3 w"


@pytest.mark.parametrize(
    ("game", "position", "value"),
    [
        ("tictactoe", None, 0),
        ("mnk:m=4,n=3,k=3,symmetry=off", None, 1),
        ("connect4:width=4,height=4", "2", 0),
        ("connect4:score=exact", "4455", 18),
        ("go:width=4,height=1", None, 4),
        ("go:width=2,height=2", None, 0),
        ("go:width=3,height=1,komi=3.5", None, -1),
        ("chess", MATE_IN_TWO, 1),
        slow("chess:symmetry=on", "k7/8/1K6/8/8/8/8/7R b", -1),
        slow("go:width=3,height=3", None, 9),
        slow("connect4:width=5,height=4", None, 0),
    ],
)
def test_built_in_games(game, position, value, file):
    if "chess" in game:
        pytest.importorskip("chess")
    kind = example(load(game).example().name)
    with negastore.open(":memory:", game) as store:
        whole = passed(store, file, kind, position, workers=2)
        assert whole.value == value
        if not re.search("chess|off", game):
            assert passed(store, file, kind, position, trust="symmetries").value == value


@pytest.mark.parametrize(
    ("game", "start"),
    [
        ("mnk:m=4,n=4,k=3", ""),
        ("mnk:m=2,n=5,k=2", ""),
        ("connect4:width=5,height=6,score=exact", ""),
        ("go:width=3,height=3", ""),
        ("go:width=5,height=2,komi=-1", ""),
        ("chess", "r3k2r/1pp2pP1/8/3pP3/8/8/1PP3p1/R3K2R w KQkq d6"),
    ],
)
def test_the_plain_classes_play_as_the_built_in_games_do(game, start):
    if "chess" in game:
        pytest.importorskip("chess")
    rules, chance = load(game), random.Random(game)
    name, options, positions, least = rules.example()
    plain = example(name)(**options)
    assert plain.max_value == rules.identity.max_value
    assert [plain.start()] == positions(rules.parse(rules.start())[None])
    state = first = rules.parse(start)
    for _ in range(30 if "chess" in game else 200):
        [position], [value] = positions(state[None]), rules.values(state[None])
        assert plain.value(position) == (None if value == ONGOING else value)
        assert not least or [min(plain.symmetries(position))] == least(state[None])
        if value != ONGOING:
            state = first
            continue
        children = [move.state for move in rules.successors(state, rules.format(state))]
        played = [plain.play(position, move) for move in plain.moves(position)]
        assert sorted(played) == sorted(positions(child[None])[0] for child in children)
        state = chance.choice(children)


def test_the_commands_that_certify_prints_for_a_built_in_game(tmp_path):
    certify = ["negastore", "certify", "c4.db", "c4.cert", "--game", "connect4:width=4,height=4"]
    checker = ["negastore", "checker", ">", "check.py"]
    run = ["python", "check.py", "c4.cert", "examples/plain_connect4.py:Connect4"]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    said = commands.run(*certify[1:], cwd=tmp_path).stdout
    assert "which proves the value 0" in said
    assert " ".join(run) in said
    (tmp_path / checker[-1]).write_text(commands.run(checker[1]).stdout)
    said = subprocess.check_output([sys.executable, "-I", "-S", *run[1:]], cwd=tmp_path, text=True)
    assert "PROVED: the value is 0" in said


@pytest.mark.slow
@pytest.mark.parametrize("decorator", ["", "import negastore\n@negastore.compiled\n"])
@pytest.mark.parametrize(
    ("game", "options", "value"),
    [("domineering.py:Domineering", ":rows=6,cols=6", 1), ("lgame.py:LGame", "", 0)],
)
def test_users_classes_on_two_workers(game, options, value, decorator, file, tmp_path):
    name = game.partition(":")[0]
    source = (ROOT / "benchmarks/games" / name).read_text()
    (tmp_path / name).write_text(source.replace("\nclass ", f"\n{decorator}class "))
    with negastore.open(":memory:", f"{tmp_path / game}{options}") as store:
        made = store.certify(file, trust=["symmetries"], workers=2)
    command = [sys.executable, "-I", "-S", ROOT / "store/proof/certificate/checker.py", file, game]
    said = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert f"the value is {value} " in said
    assert "another file" not in said
    assert made.bytes < made.positions <= 31_675


def test_a_run_that_is_stopped_leaves_the_file_as_it_was(db, file):
    file.write_text("old")
    with negastore.open(db, "connect4:width=5,height=5") as store:
        made = store.certify(file, progress=lambda now: now.phase != "certifying")
        assert (made.file, made.value, made.bytes, made.run.stopped) == (None, 0, None, "signal")
        assert store.query().final
        with pytest.raises(negastore.Error, match=r"more than [\d,]+ positions.* --memory \d+MB"):
            store.certify(file, memory="4MB")
    [said] = commands.run_json("certify", db, file, "--moves", "1", "--max-time", 0)
    assert (said["file"], said["run"]["stopped"]) == (None, "limit")
    assert file.read_text() == "old"
    assert not list(file.parent.glob(".*partial"))


@pytest.mark.parametrize(
    ("game", "trust", "problem"),
    [
        ("number", (), "plain Python class, and number has none"),
        (Kernels(1, True), (), "plain Python class"),
        ("external", (), "keys only"),
        ("tictactoe", ["estimate"], "not 'estimate'"),
        ("tictactoe", 1, "as a list"),
        ("tictactoe:symmetry=off", ["symmetries"], "no symmetries to trust"),
        (OddNim(), ["symmetries"], "no symmetries to trust"),
        (Copies(1, True), ["bounds"], "no bounds to trust"),
        (OddNim(judge=print), (), "judge cannot be written down"),
    ],
)
def test_what_cannot_be_certified_is_refused_before_a_store_is_made(game, trust, problem, file):
    with negastore.open(file.with_name("new.db"), game, lazy=True) as store:
        with pytest.raises(negastore.InputError, match=problem):
            store.certify(file, trust=trust)
        assert list(file.parent.iterdir()) == []


def test_it_replaces_neither_the_store_nor_the_games_file(tmp_path):
    graph, db = random_model(1).write(tmp_path / "graph.json"), tmp_path / "graph.db"
    own = tmp_path / "own.py"
    own.write_text((ROOT / "examples/plain_mnk.py").read_text())
    for game, file in (graph, graph), (graph, db), (f"{own}:Mnk", own):
        assert "overwrite" in commands.run("certify", db, file, "--game", game, status=2).stderr


def test_a_win_that_the_clock_may_draw_gets_no_certificate(file):
    pytest.importorskip("chess")
    with negastore.open(":memory:", "chess") as store:
        with pytest.raises(negastore.Error, match="fifty-move rule"):
            store.certify(file, f"{MATE_IN_TWO} - - 99 120")
        assert not file.exists()
        assert store.certify(file, f"{MATE_IN_TWO} - - 3 120").value == 1
