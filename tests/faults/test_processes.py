"""Real processes that are killed, told to stop, or run out of disk."""

import json
import os
import random
import signal
import time
from contextlib import suppress

import pytest

import negastore
from tests.faults import stores, victim
from tests.faults.jobs import root_bounds
from tests.faults.victim import Victim
from tests.reference import random_model
from tests.slow import diagonal, slow

KILLS = 4
LOOPY = random_model(8, 900)
SMALL = "connect4:width=4,height=3"
ENDLESS = ("--game", "connect4", "--strategy", "full", "--batch-size", 500, "--json")

COMMANDS = {
    "full": (
        ["solve", "--game", SMALL, "--strategy", "full", "--batch-size", 50, "--memory", "1MB"],
        stores.contents,
    ),
    "loops": (["solve", "--strategy", "full", "--batch-size", 10], stores.contents),
    "proof": (
        ["solve", "--game", "connect4:width=5,height=4", "--probe-nodes", 20, "--batch-size", 2],
        root_bounds,
    ),
    "uct": (["uct", "--game", "connect4", "--playouts", 4000, "--batch-size", 40], stores.contents),
}


def batches(db):
    try:
        with negastore.open(db, readonly=True) as store:
            return store.status().batches
    except negastore.InputError as error:
        if "There is no store" not in str(error):
            raise
        return 0


def await_batches(db, count, running):
    deadline = time.monotonic() + victim.PATIENCE
    while batches(db) < count and running.process.is_alive():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize(
    ("name", "new_db"),
    diagonal(COMMANDS, ["sqlite", "postgres"]),
    indirect=["new_db"],
)
def test_sigkill_at_random_moments(new_db, new_sqlite, tmp_path, name):
    (command, *settings), result = COMMANDS[name]
    if name == "loops":
        settings = [*settings, "--game", LOOPY.write(tmp_path / "loops.json")]
    assert victim.run(tmp_path, command, whole := new_sqlite(), *settings)[0] == 0
    db, chance, kept = new_db(), random.Random(name), [0]
    for kill in range(KILLS):
        with Victim(tmp_path, command, db, *settings, "--workers", 1 + kill % 2) as running:
            if kill:  # the first falls about when the store is being created
                await_batches(db, kept[-1] + 1, running)
            time.sleep(chance.uniform(0, 0.01 if kill else 0.15))
            seen = batches(db) if kill else 0
        assert running.wait() in (0, -signal.SIGKILL), running.errors.read_text()
        kept.append(batches(db))
        assert kept[-1] >= seen
        assert kept[-1] == 0 or stores.problems(db) == []
    status, _, errors = victim.run(tmp_path, command, db, *settings)
    assert status == 0, errors
    assert len(set(kept) - {0, batches(db)}) >= 2, "too few kills fell inside the run"
    assert stores.problems(db, deep=True) == []
    assert result(db) == result(whole)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_commits_and_stops(db, tmp_path, number):
    with Victim(tmp_path, "solve", db, *ENDLESS, "--workers", 2) as running:
        await_batches(db, 1, running)
        running.send(number)
        time.sleep(0.005)
        with suppress(ProcessLookupError):
            running.send(number)  # as `timeout` does
        assert running.wait() == 128 + number
    run = json.loads(running.output.read_text())["run"]
    assert run["stopped"] == "signal"
    assert "Traceback" not in running.errors.read_text()
    assert stores.execute(db, "SELECT count(*) FROM positions WHERE expanded") == [
        [(run["expanded"],)]
    ]
    with negastore.open(db, readonly=True) as store:
        assert (store.status().writer, store.status().runs[-1].stopped) == (None, "signal")
    assert not list(tmp_path.glob("*.db-*"))


def test_ctrl_c_ends_an_endless_query(db, tmp_path):
    negastore.open(db, SMALL).close()
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with Victim(tmp_path, "sql", db, endless) as running:
        while not running.errors.exists():
            time.sleep(0.01)
        time.sleep(0.5)
        running.send(signal.SIGINT)
        assert running.wait() == 130
    assert "Traceback" not in running.errors.read_text()


def test_a_second_writer_is_told_who_writes_until_that_is_killed(db, tmp_path):
    with Victim(tmp_path, "solve", db, *ENDLESS) as running:
        await_batches(db, 1, running)
        holder = f"process {running.process.pid} on {os.uname().nodename}"[:63]
        with pytest.raises(negastore.BusyError, match=f"{holder}.* stop it"):
            negastore.open(db)
    with negastore.open(db) as store:
        assert f"process {os.getpid()} " in store.status().writer


@pytest.mark.parametrize(
    ("file_size", "workers"), [slow(1000, 1), (40_000, 1), slow(600_000, 1), (600_000, 2)]
)
def test_a_full_disk(new_sqlite, tmp_path, file_size, workers):
    settings = ("--game", SMALL, "--strategy", "full", "--batch-size", 300, "--workers", workers)
    status, _, errors = victim.run(
        tmp_path, "solve", db := new_sqlite(), *settings, file_size=file_size
    )
    assert status == 1
    assert "the disk is full" in errors
    assert "Traceback" not in errors
    assert (batches(db) > 0) == (file_size > 100_000)
    for place in (db, whole := new_sqlite()):
        assert victim.run(tmp_path, "solve", place, *settings)[0] == 0
    assert stores.problems(db) == []
    assert stores.contents(db) == stores.contents(whole)


@pytest.mark.parametrize("file_size", [1000, 10_000, 40_000])
@pytest.mark.parametrize("command", ["solve", "copy"])
def test_a_store_that_a_full_disk_has_no_room_for_leaves_no_file(tmp_path, command, file_size):
    """The least size does not even hold the lock."""
    negastore.open(source := tmp_path / "source.db", SMALL).close()
    (folder := tmp_path / "full").mkdir()
    arguments = [source] * (command == "copy") + [folder / "a.db", "--game", SMALL]
    status, _, errors = victim.run(tmp_path, command, *arguments, file_size=file_size)
    assert (status, list(folder.iterdir())) == (1, []), errors
    assert "the disk is full" in errors


@pytest.mark.parametrize(
    ("number", "new_db"),
    diagonal([signal.SIGKILL, signal.SIGTERM], ["sqlite", "postgres"]),
    indirect=["new_db"],
)
def test_a_copy_that_is_cut_short_is_no_store(new_db, new_sqlite, tmp_path, number):
    with negastore.open(source := new_sqlite(), "connect4:width=4,height=4") as store:
        store.solve(strategy="full", max_batches=1, batch_size=20_000)
        nodes = store.status().nodes
    target = new_db()
    with Victim(tmp_path, "copy", source, target) as running:
        while running.process.is_alive() and not is_being_filled(target):
            time.sleep(0.002)
        running.send(number)
        assert running.wait() in (-signal.SIGKILL, 128 + signal.SIGTERM)
    with pytest.raises(negastore.InputError, match="There is no store"):
        negastore.open(target)
    negastore.copy(source, target)
    assert stores.execute(target, "SELECT count(*) FROM positions") == [[(nodes,)]]


def is_being_filled(db):
    if "://" not in db:
        return os.path.exists(f"{db}-journal")
    copying = (
        "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'COPY ns_%' AND xact_start IS NOT NULL"
    )
    return stores.execute(db, copying) != [[]]
