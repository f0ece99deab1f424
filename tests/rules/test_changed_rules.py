"""Every command refuses rules whose code has changed, or that play otherwise."""

import sqlite3
from contextlib import closing
from functools import partial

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
    for attempt in attempts(db, copied, game, tmp_path):
        with pytest.raises(negastore.InputError, match=r"rules of pile\.py:Pile have changed"):
            attempt(same_rules=True)


def attempts(db, copied, game, folder):
    return [
        partial(negastore.open, db, game),
        partial(negastore.open, db, game, readonly=True),
        partial(negastore.open, copied, game, readonly=True),
        partial(negastore.copy, db, folder / "other.db", game=game),
        partial(negastore.merge, [db, copied], folder / "other.db", game=game),
        partial(negastore.upgrade, db, game),
    ]


def test_a_change_that_no_playout_meets_is_refused(db, tmp_path):
    source = PILE.replace("-1 if pile == 0", "1 if pile == 999 else -1 if pile == 0")
    with negastore.open(db, game := write(tmp_path, source)) as store:
        store.solve()
    negastore.copy(db, copied := str(tmp_path / "copied.db"))
    write(tmp_path, source.replace("999", "998"))
    for attempt in attempts(db, copied, game, tmp_path):
        with pytest.raises(negastore.InputError, match=r"has changed.*: value\. .*--same-rules"):
            attempt()
    assert not (tmp_path / "other.db").exists()


@pytest.mark.parametrize("command", ["solve", "uct --playouts 5", "upgrade", "copy", "merge"])
def test_a_command_that_writes_records_code_that_has_the_same_rules(tmp_path, command):
    db, new = tmp_path / "pile.db", tmp_path / "new.db"
    run("solve", db, "--game", game := write(tmp_path, PILE))
    write(tmp_path, PILE.replace("(1, 2, 3)", "(3, 1, 2)"))
    for reading in ("query", "line", "status", "verify"):
        assert "--same-rules" in run(reading, db, "--game", game, status=2).stderr
        run(reading, db, "--game", game, "--same-rules")
    places = [db, new] if command in ("copy", "merge") else [db]
    run(*command.split(), *places, "--game", game, status=2)
    run(*command.split(), *places, "--game", game, "--same-rules")
    run("verify", places[-1], "--game", game)
    write(tmp_path, PILE)
    run("verify", places[-1], "--game", game, status=2)


def test_stores_of_different_code_are_not_merged_without_the_game(tmp_path):
    sources = [tmp_path / "a.db", tmp_path / "b.db"]
    for db, source in zip(sources, (PILE, PILE.replace("take", "count")), strict=True):
        with negastore.open(db, game := write(tmp_path, source)) as store:
            store.solve()
    with pytest.raises(negastore.InputError, match=r"b\.db was written with other code.*moves"):
        negastore.merge(sources, tmp_path / "c.db")
    negastore.merge(sources, tmp_path / "c.db", game=game, same_rules=True)
    negastore.open(tmp_path / "c.db", game).close()


def test_an_older_store_gets_its_digests_at_its_next_run(tmp_path):
    run("solve", db := tmp_path / "pile.db", "--game", game := write(tmp_path, PILE))
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE ns_store SET rules = NULL")
    write(tmp_path, PILE.replace("take", "count"))
    run("solve", db, "--game", game)
    write(tmp_path, PILE)
    assert "moves, play" in run("query", db, "--game", game, status=2).stderr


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
    game, said = write(tmp_path, PILE.replace(*edit)), "size" not in edit[0]
    with negastore.open(db, game, same_rules=said) as store:
        assert store.solve("12").value == -1


def test_a_crash_can_be_mended_and_the_mended_rules_are_remembered(new_sqlite, tmp_path):
    broken = write(tmp_path, PILE.replace("-1 if pile == 0", "1 // 0 if pile == 0"))
    with negastore.open(db := new_sqlite(), broken) as store:
        store.solve(strategy="full", batch_size=1, max_batches=1)
    with negastore.open(db, write(tmp_path, PILE), same_rules=True) as store:
        store.solve(strategy="full", batch_size=1, max_batches=1)
    with pytest.raises(negastore.InputError, match="have changed"):
        negastore.open(db, write(tmp_path, PILE.replace(*CHANGES["a value"])), same_rules=True)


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
