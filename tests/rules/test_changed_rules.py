"""Every command refuses rules that no longer play as the store remembers."""

import pytest

import negastore
from tests.commands import run
from tests.rules.own_games import COMPILED_PILE, PILE

CHANGES = {
    "a value": ("-1 if pile == 0", "1 if pile == 0"),
    "a move": ("(1, 2, 3)", "(1, 2, 3, 4)"),
    "a child": ("pile - take\n", "pile - take - (pile == 9)\n"),
    "a turn": (
        "    def value",
        "    def same_player(self, a, m, b):\n        return b == 2\n\n    def value",
    ),
}


def write(folder, source, name="pile.py"):
    (folder / name).write_text(source)
    return f"{folder / name}:Pile"


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_far_below_the_stored_nodes_is_refused(db, new_sqlite, tmp_path, change):
    with negastore.open(db, game := write(tmp_path, PILE)) as store:
        store.solve("30", batch_size=1, max_batches=1)
    negastore.copy(db, copied := str(tmp_path / "copied.db"))
    write(tmp_path, PILE.replace(*CHANGES[change]))
    for attempt in (
        lambda: negastore.open(db, game),
        lambda: negastore.open(db, game, readonly=True),
        lambda: negastore.open(copied, game, readonly=True),
        lambda: negastore.copy(db, tmp_path / "other.db", game=game),
        lambda: negastore.upgrade(db, game),
    ):
        with pytest.raises(negastore.InputError, match=r"rules of pile\.py:Pile have changed"):
            attempt()


def test_changed_kernels_are_refused_though_no_terminal_node_is_stored(tmp_path):
    source = COMPILED_PILE.replace(
        "features = 100", "features = max_plies = 100\n    loops = False"
    )
    db, game = tmp_path / "pile.db", write(tmp_path, source)
    with negastore.open(db, game) as store:
        assert store.solve("13").value == 1
        assert list(store.sql("SELECT * FROM positions WHERE terminal")) == []
    write(tmp_path, source.replace("else -1", "else 1"))
    assert "have changed" in run("query", db, "--game", game, "--position", 13, status=2).stderr


@pytest.mark.parametrize(
    "edit",
    [("(1, 2, 3)", "(3, 1, 2)"), ("return self.size", "return self.size + 1"), ("take", "count")],
    ids=["the order of moves", "the start", "names in the code"],
)
def test_an_edit_that_changes_no_result_is_taken(new_sqlite, tmp_path, edit):
    with negastore.open(db := new_sqlite(), write(tmp_path, PILE)) as store:
        store.solve()
    with negastore.open(db, write(tmp_path, PILE.replace(*edit))) as store:
        assert store.solve("12").value == -1


def test_a_crash_can_be_mended_and_the_mended_rules_are_remembered(new_sqlite, tmp_path):
    broken = write(tmp_path, PILE.replace("-1 if pile == 0", "1 // 0 if pile == 0"))
    with negastore.open(db := new_sqlite(), broken) as store:
        store.solve(strategy="full", batch_size=1, max_batches=1)
    with negastore.open(db, write(tmp_path, PILE)) as store:
        store.solve(strategy="full", batch_size=1, max_batches=1)
    with pytest.raises(negastore.InputError, match="have changed"):
        negastore.open(db, write(tmp_path, PILE.replace(*CHANGES["a value"])))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("else -1", "else -5"), "value -5 of position '0'"),
        (("else -1", "else -(2**32)"), "value -4294967296 of position '0'"),
        (("return 2 if state[0] > 1 else 1", "return 2 if state[0] > 2 else 0"), "neither moves"),
    ],
)
def test_a_playout_that_breaks_the_contract_commits_nothing(new_sqlite, tmp_path, edit, message):
    source = COMPILED_PILE.replace("features = 100", "features = 100\n    max_value = 1")
    with negastore.open(new_sqlite(), write(tmp_path, source.replace(*edit))) as store:
        with pytest.raises(negastore.GameError, match=message):
            store.uct("60", playouts=20)
        assert store.query("60").visits == 0
