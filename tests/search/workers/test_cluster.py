"""Probes and playouts on a real Dask cluster on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from distributed import Client, LocalCluster

import negastore
from negastore.search.probes import Shortest
from negastore.search.workers import feed
from negastore.search.workers.cluster import Cluster
from tests.installs import install
from tests.postgres import free_port
from tests.rules import own_games
from tests.rules.own_games import PILE
from tests.search.shortest.test_shortest import Kernels, Plain, assert_shortest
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
        if progress.phase == "waiting for workers" and not notes:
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


@pytest.mark.parametrize("loops", ["off", "on"])
@pytest.mark.parametrize("decorator", ["", "import negastore\n@negastore.compiled\n"])
def test_a_users_class_is_probed_there(cluster, tmp_path, monkeypatch, decorator, loops):
    source = PILE.replace("    loops = False\n", "").replace("size=10", "size=10, loops=False")
    source = source.replace("self.size = size", "self.size, self.loops = size, loops")
    (tmp_path / "pile.py").write_text(decorator + source)
    cluster.scale(2)
    sent, probe = [], Cluster.probe
    monkeypatch.setattr(Cluster, "probe", lambda *given: sent.append(probe(*given)) or sent[-1])
    with negastore.open(tmp_path / "a.db", f"{tmp_path}/pile.py:Pile:loops={loops}") as store:
        root = store.solve(
            "401", scheduler=cluster.scheduler_address, probe_nodes=40, proof_nodes=0
        )
        assert (root.value, root.best_move) == (1, "1")
        assert store.verify(deep=True).problems == []
    assert sent
    assert not [p for p in sent if p.future.done() and p.future.exception()]


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("kind", [Plain, Kernels])
def test_shortest_wins_are_found_there(cluster, new_sqlite, monkeypatch, kind, loops):
    cluster.scale(2)
    asked, probe = [], Cluster.probe
    monkeypatch.setattr(Cluster, "probe", lambda *given: asked.append(given[2]) or probe(*given))
    game = kind(3, loops)
    distances = game.model.distances()
    longest = max(distances, key=distances.get)
    with negastore.open(new_sqlite(), game) as store:
        store.solve(
            longest, shortest=True, scheduler=cluster.scheduler_address, probe_nodes=2,
            proof_nodes=0,
        )  # fmt: skip
        assert_shortest(store, game.model, longest)
        assert store.verify(deep=True).problems == []
    assert any(isinstance(question, Shortest) for question in asked)


def test_a_workers_tables_keep_to_its_limit_and_to_each_runs(new_sqlite):
    def table_bytes():
        from negastore.search.workers.cluster import Kit

        return Kit._latest._prober._memory

    def after(**how):
        with negastore.open(new_sqlite(), "connect4:width=4,height=4,symmetry=off") as store:
            store.solve("2232", scheduler=cluster.scheduler_address, probe_nodes=2, **how)
        return max(client.run(table_bytes).values())

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=1, memory_limit=2**31, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        assert after(memory="8GB") == 2**30
        assert after(memory="8GB", shortest=True) == 2**29  # since plies are counted in a second
        assert after(memory="64MB") < 2**26


def test_an_unreachable_scheduler_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr("negastore.search.workers.cluster.CONNECT_SECONDS", 0.2)
    with (
        negastore.open(tmp_path / "store.db", "tictactoe", lazy=True) as store,
        pytest.raises(negastore.InputError, match="Cannot reach the Dask scheduler"),
    ):
        store.solve(scheduler=f"tcp://127.0.0.1:{free_port()}")
    assert list(tmp_path.iterdir()) == []


@contextmanager
def worker_of(release, cluster, folder):
    """A worker whose negastore is a copy of this one, an `edited` copy, or an `earlier` one."""
    package, environment = install(folder)
    if release == "edited":
        (package / "values.py").write_text((package / "values.py").read_text() + "\nNEW = 1\n")
    elif release == "earlier":
        shutil.rmtree(package / "search" / "workers")
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    settings = ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--nthreads", "1"]
    with subprocess.Popen([*command, *settings], env=environment, cwd=folder) as worker:
        try:
            cluster.wait_for_workers(1)
            yield
        finally:
            worker.kill()


@pytest.fixture
def empty_cluster():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


@pytest.mark.parametrize(("release", "named"), [("edited", "sources"), ("earlier", "an earlier")])
def test_a_worker_of_another_release_is_refused(empty_cluster, tmp_path, release, named):
    with (
        worker_of(release, empty_cluster, tmp_path / "theirs"),
        negastore.open(db := tmp_path / "a.db", "tictactoe", lazy=True) as store,
        pytest.raises(negastore.InputError, match=f"a worker has .*{named}.*, and this process"),
    ):
        store.solve(scheduler=empty_cluster.scheduler_address)
    assert not db.exists()


@pytest.mark.parametrize("release", ["edited", "earlier"])
def test_so_is_one_that_joins_during_the_run(empty_cluster, tmp_path, release):
    joined = []

    def join(progress):
        if progress.phase == "waiting for workers" and not joined:
            joined.append(workers.enter_context(worker_of(release, empty_cluster, tmp_path)))

    with ExitStack() as workers, negastore.open(tmp_path / "a.db", "connect4") as store:
        with pytest.raises(negastore.Error, match="a worker has"):
            store.solve(scheduler=empty_cluster.scheduler_address, progress=join)
        assert list(store.sql("SELECT * FROM evidence")) == []


def test_a_worker_with_the_same_sources_elsewhere_is_used(empty_cluster, tmp_path):
    with (
        worker_of("same", empty_cluster, tmp_path),
        negastore.open(tmp_path / "a.db", "tictactoe") as store,
    ):
        assert store.uct(playouts=3, scheduler=empty_cluster.scheduler_address).visits == 3


def test_a_tablebase_is_expanded_on_the_cluster(cluster, new_sqlite, monkeypatch):
    cluster.scale(2)
    monkeypatch.setattr(feed, "WORTH_SENDING_SECONDS", 0)
    sent, child_rows = [], Cluster.child_rows
    monkeypatch.setattr(Cluster, "child_rows", lambda *call: sent.append(1) or child_rows(*call))
    with negastore.open(new_sqlite(), "tictactoe") as store:
        store.solve(strategy="tablebase", scheduler=cluster.scheduler_address)
        assert store.status().tablebases[0].positions == 627
        assert store.verify().problems == []
    assert len(sent) > 5


def test_a_worker_that_has_older_rules_of_an_installed_game_is_refused(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(feed, "WORTH_SENDING_SECONDS", 0)
    (file := tmp_path / "installed_pile.py").write_text(PILE)
    own_games.install(tmp_path, "pile = installed_pile:Pile", monkeypatch)
    cluster.scale(2)
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        client.run(exec, f"import sys; sys.path.append({str(tmp_path)!r}); import installed_pile")
    options = {"strategy": "tablebase", "scheduler": cluster.scheduler_address}
    with negastore.open(":memory:", "pile") as store:
        assert store.solve("40", **options).value == -1

    file.write_text(PILE.replace("-1 if pile == 0", "1 if pile == 0"))
    del sys.modules["installed_pile"]
    with negastore.open(":memory:", "pile") as store:
        with pytest.raises(negastore.InputError, match=r"other code or data for pile.*: value\."):
            store.solve("40", **options)
        assert store.solve("40", strategy="tablebase").value == 1
