"""Probes and playouts on a real Dask cluster on loopback."""

import os
import signal

import pytest
from distributed import Client, LocalCluster

import negastore
from tests.postgres import free_port
from tests.search.uct.test_uct import Tree, statistics


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=0, **settings) as cluster:
        yield cluster


def test_a_run_waits_for_workers_and_outlives_one_that_is_killed(cluster, new_sqlite):
    cluster.scale(0)
    notes, killed = set(), []

    def watch(progress):
        if progress.note and not notes:
            notes.add(progress.note)
            cluster.scale(2)
        if progress.probed > 300_000 and not killed:
            with Client(cluster, set_as_default=False) as client:
                killed.extend(list(client.run(os.getpid).values())[:1])
            os.kill(killed[0], signal.SIGKILL)

    with negastore.open(new_sqlite(), "connect4:width=6,height=5") as store:
        root = store.solve(scheduler=cluster.scheduler_address, probe_nodes=50_000, progress=watch)
        assert (root.value, root.run.stopped) == (0, "done")
        assert store.verify(deep=True).problems == []
    assert "waiting for workers" in notes.pop()
    assert killed


@pytest.mark.parametrize("game", ["connect4", Tree()])
def test_playouts_give_the_same_statistics_as_threads(cluster, new_db, game):
    cluster.scale(2)
    found = []
    for scheduler in (None, cluster.scheduler_address):
        with negastore.open(new_db(), game) as store:
            store.uct(playouts=60, scheduler=scheduler)
            found.append(statistics(store))
    assert found[0] == found[1]


def test_an_unreachable_scheduler_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr("negastore.search.workers.cluster.CONNECT_SECONDS", 0.2)
    with (
        negastore.open(tmp_path / "store.db", "tictactoe", lazy=True) as store,
        pytest.raises(negastore.InputError, match="Cannot reach the Dask scheduler"),
    ):
        store.solve(scheduler=f"tcp://127.0.0.1:{free_port()}")
    assert list(tmp_path.iterdir()) == []
