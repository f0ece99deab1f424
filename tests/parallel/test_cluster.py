"""Probes and playouts on a real Dask cluster on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

import negastore
from negastore.parallel.cluster import Cluster
from negastore.parallel.task import Worker
from negastore.rules import registry
from negastore.search.probes import Shortest
from negastore.tablebase.build import expanding, runner
from tests.installs import install
from tests.parallel import tasks
from tests.parallel.conftest import SETTINGS
from tests.postgres import free_port
from tests.rules import own_games
from tests.rules.own_games import PILE
from tests.search.shortest.test_shortest import Kernels, Plain, assert_shortest
from tests.search.test_kept import CONNECT4, only_results, probed, stored
from tests.search.uct.test_uct import Tree, statistics


@pytest.fixture
def sent(monkeypatch):
    given, start = [], Cluster._start
    monkeypatch.setattr(Cluster, "_start", lambda *call: given.append(call[1]) or start(*call))
    return given


def test_a_run_waits_for_workers_and_outlives_one_that_is_killed(cluster, new_sqlite, monkeypatch):
    monkeypatch.setattr("negastore.search.budget.PROGRESS_SECONDS", 0)
    cluster.scale(0)
    notes, killed = set(), []

    def watch(progress):
        if progress.phase == "waiting for workers" and not notes:
            notes.add(progress.note)
            cluster.scale(2)
        if progress.probed > 100_000 and not killed:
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
def test_playouts_give_the_same_statistics_as_threads(cluster, new_sqlite, game):
    cluster.scale(2)
    found = []
    for scheduler in (None, cluster.scheduler_address):
        with negastore.open(new_sqlite(), game) as store:
            store.uct(playouts=60, scheduler=scheduler)
            found.append(statistics(store))
    assert found[0] == found[1]


@pytest.mark.parametrize("decorator", ["", "import negastore\n@negastore.compiled\n"])
def test_a_users_class_is_probed_there(cluster, tmp_path, sent, decorator):
    (tmp_path / "pile.py").write_text(decorator + PILE)
    cluster.scale(2)
    with negastore.open(tmp_path / "a.db", f"{tmp_path}/pile.py:Pile") as store:
        root = store.solve(
            "161", scheduler=cluster.scheduler_address, probe_nodes=40, proof_nodes=0
        )
        assert (root.value, root.best_move) == (1, "1")
        assert store.verify(deep=True).problems == []
    assert any(task.result().nodes.sum() for task in sent if not task.stop[0])


@pytest.mark.parametrize(("kind", "loops"), [(Plain, True), (Kernels, False)])
def test_shortest_wins_are_found_there(cluster, new_sqlite, sent, kind, loops):
    cluster.scale(2)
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
    assert any(isinstance(task.arguments[1], Shortest) for task in sent)


def test_a_workers_tables_keep_to_its_limit_and_to_each_runs(cluster):
    def table(memory, tables):
        worker = Worker(registry.load("tictactoe"), memory)
        with closing(Cluster(worker, cluster.scheduler_address, tables, print)) as pool:
            return pool.result(pool.submit(tasks.memory), lambda: None)

    cluster.scale(2)
    assert [table(2**33, 1), table(2**33, 2), table(2**26, 1)] == [2**30, 2**29, 2**26]


def test_a_task_that_keeps_killing_its_worker_ends_the_run(tmp_path):
    fatal = "    def moves(self, pile):\n        import os\n"
    fatal += f"        if os.getpid() != {os.getpid()}:\n            os._exit(1)\n"
    assert "    def moves(self, pile):\n" in PILE
    (tmp_path / "pile.py").write_text(PILE.replace("    def moves(self, pile):\n", fatal))
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(n_workers=2, **SETTINGS) as cluster,
        negastore.open(tmp_path / "a.db", f"{tmp_path}/pile.py:Pile") as store,
        pytest.raises(negastore.Error, match=r"One task has killed 2 workers .* may crash"),
    ):
        store.uct("40", playouts=10, scheduler=cluster.scheduler_address)


def test_an_unreachable_scheduler_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr("negastore.parallel.cluster.CONNECT_SECONDS", 0.2)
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
        (package / "parallel" / "release.py").unlink()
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
    with LocalCluster(n_workers=0, **SETTINGS) as cluster:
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


def test_so_is_one_that_joins_during_the_run(empty_cluster, tmp_path):
    joined = []

    def join(progress):
        if progress.phase == "waiting for workers" and not joined:
            joined.append(workers.enter_context(worker_of("edited", empty_cluster, tmp_path)))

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


@pytest.mark.parametrize("shared", [True, False])
def test_a_tablebase_is_built_on_the_cluster_though_a_worker_dies(
    cluster, new_sqlite, monkeypatch, shared
):
    """Workers that cannot see the scratch folder only expand."""
    cluster.scale(2)
    monkeypatch.setattr(expanding, "SMALL_SECONDS", 0)
    monkeypatch.setattr(runner, "SMALL_ROWS", 100)
    if not shared:
        monkeypatch.setattr(Path, "touch", lambda _: None)
    names, submit = [], Cluster.submit

    def noting(pool, function, *arguments):
        names.append(arguments[-1].function.__name__)
        task = submit(pool, function, *arguments)
        if len(names) == 12:
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        return task

    monkeypatch.setattr(Cluster, "submit", noting)
    with (
        Client(cluster, set_as_default=False) as client,
        negastore.open(new_sqlite(), "connect4:width=4,height=3") as store,
    ):
        client.wait_for_workers(2)
        store.solve(strategy="tablebase", scheduler=cluster.scheduler_address)
        assert [*store.sql("SELECT sum(unfolded) AS n FROM census")] == [{"n": 11_035}]
        assert store.verify().problems == []
    wanted = {"expand", "merge", "answer", "derive", "enter", "pack"} if shared else {"children"}
    assert {*names[10:]} == wanted


def test_a_worker_that_has_older_rules_of_an_installed_game_is_refused(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(expanding, "SMALL_SECONDS", 0)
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


def test_workers_results_are_kept_and_told_to_the_next(cluster, new_sqlite):
    cluster.scale(2)
    remotely = {"scheduler": cluster.scheduler_address, "probe_nodes": 100_000}
    first = probed(source := new_sqlite(), CONNECT4, **remotely)
    assert 2 ** stored(source).facts["effort"].astype(int).max() > 10_000
    other = only_results(source, new_sqlite(), CONNECT4)
    # With other memory, each worker makes a new table.
    assert probed(other, CONNECT4, memory="300MB", **remotely) < first / 5
