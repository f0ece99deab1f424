"""A game's own `bounds`: searches stop at true ones, false ones are found, and answers say so."""

import math

import pytest

import negastore
from tests import commands
from tests.search.models import Plain

NIM = """
import negastore

{decorator}
class Nim:
    max_value, loops = 1, False

    def start(self):
        return {start}

    def moves(self, heaps):
        return [(n, left) for n, heap in enumerate(heaps) for left in range(heap)]

    def play(self, heaps, move):
        return (*heaps[: move[0]], move[1], *heaps[move[0] + 1 :])

    def value(self, heaps):
        return None if any(heaps) else -1
"""
BOUTON = """
    def bounds(self, heaps):
        total = 0
        for heap in heaps:
            total ^= heap
        return (1, 1) if total else (-1, -1)
"""
DECORATORS = pytest.mark.parametrize("decorator", ["", "@negastore.compiled"])


def nim(folder, more="", decorator="", start=(3, 4, 6)):
    (file := folder / "nim.py").write_text(NIM.format(decorator=decorator, start=start) + more)
    return f"{file}:Nim"


@DECORATORS
def test_a_search_stops_at_them_and_says_so(decorator, tmp_path, db):
    game = nim(tmp_path, BOUTON, decorator, (3, 6, 9, 13, 11, 7))
    with negastore.open(db, game) as store:
        root = store.solve(proof_nodes=0)
        assert (root.value, root.trusts) == (1, ["bounds"])
        best = next(move for move in root.moves if move.move == root.best_move)
        assert store.get(best.key).trusts == ["bounds"]
        total = 0
        for heap in store.parse(best.position):
            total ^= heap
        assert total == 0
        checked = store.verify(deep=True)
        assert (checked.problems, checked.trusts) == ([], ["bounds"])
        assert store.line().end == "terminal"
    assert "the game's own `bounds`" in commands.run("query", db, "--game", game).stdout
    assert commands.run_json("verify", db, "--game", game)[0]["trusts"] == ["bounds"]


def test_a_proof_that_is_stored_whole_trusts_nothing(tmp_path):
    with negastore.open(":memory:", nim(tmp_path, BOUTON)) as store:
        root = store.solve()
        assert (root.value, root.trusts, store.verify().trusts) == (1, None, None)
        assert store.solve(shortest=True).distance == 13


def test_adding_them_is_free_and_changing_them_is_not(tmp_path, new_sqlite):
    db = new_sqlite()
    with negastore.open(db, nim(tmp_path)) as store:
        store.solve("(1, 2, 2)", strategy="full")
    for text in (BOUTON.replace("total", "sum_"), BOUTON):  # a full solve does not use them
        with negastore.open(db, nim(tmp_path, text)) as store:
            store.solve("(2, 2, 2)", strategy="full")
    with negastore.open(db, nim(tmp_path, BOUTON)) as store:
        store.solve(proof_nodes=0)
    negastore.merge([db], merged := new_sqlite())
    negastore.copy(merged, copied := new_sqlite())
    for text in (BOUTON.replace("(-1, -1)", "(-1, 1)"), ""):
        with pytest.raises(negastore.InputError, match="rests on the `bounds`"):
            negastore.open(copied, nim(tmp_path, text), same_rules=True)
    with negastore.open(copied, nim(tmp_path, BOUTON + "    # A comment.\n")) as store:
        assert store.query().trusts == ["bounds"]


@DECORATORS
def test_false_ones_are_found_before_they_are_used(decorator, tmp_path, new_sqlite):
    db = new_sqlite()
    with negastore.open(db, nim(tmp_path)) as store:
        store.solve("(1, 2, 2)")
    lie = BOUTON.replace("if total", "if total or heaps[0] == 2")
    with (
        negastore.open(db, nim(tmp_path, lie, decorator)) as store,
        pytest.raises(negastore.GameError, match=r"bounds of position '\(\d, \d, \d\)' are"),
    ):
        store.solve()
    with negastore.open(db, nim(tmp_path, BOUTON)) as store:
        assert store.solve().value == 1


def test_a_lie_that_the_sample_misses_is_blamed_where_it_comes_to_light(tmp_path, trusting):
    lie = BOUTON.replace("if total", "if total or heaps == (0, 2, 2)")
    with (
        negastore.open(":memory:", nim(tmp_path, lie, start=(0, 2, 3))) as store,
        pytest.raises(negastore.GameError, match=r"At position '\(0, \d, \d\)'.*`bounds`"),
    ):
        store.solve(proof_nodes=0)


@pytest.mark.parametrize("result", ["None", "1", "(1, -1)", "(0.5, 1)", "(2, 3)", "(True, True)"])
def test_nonsense_is_explained(result, tmp_path):
    game = nim(tmp_path, f"\n    def bounds(self, heaps):\n        return {result}\n")
    with (
        negastore.open(":memory:", game) as store,
        pytest.raises(negastore.GameError, match="bounds must return two ints"),
    ):
        store.solve()


class Knowing(Plain):
    """Of some positions it knows the truth, and of others a part of it."""

    def __init__(self, seed: int, loops: bool):
        super().__init__(seed, loops)
        self.truth = self.model.bounds()

    def bounds(self, node):
        (low, high), kind = self.truth[node], (int(node[1:]) + self.seed) % 4
        return [(low, high), (low, math.inf), (-math.inf, high), (-math.inf, math.inf)][kind]


@pytest.mark.parametrize("loops", [False, True])
def test_true_ones_change_no_answer(loops, every):
    trusting = 0
    for seed in every(7, range(48)):
        game = Knowing(seed, loops)
        with negastore.open(":memory:", game) as store:
            for name in list(game.model.moves)[:3]:
                found = store.solve(name, probe_nodes=[0, 2, None][seed % 3], proof_nodes=0)
                assert (found.low, found.high, found.final) == (*game.truth[name], True), seed
                assert found.best_move is not None
                assert found.low <= 0 or store.line(name).end == "terminal"
                trusting += found.trusts is not None
            assert store.verify(deep=True).problems == [], seed
    assert trusting > 3
