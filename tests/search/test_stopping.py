"""Every strategy stops at every limit and signal, commits, and resumes."""

import signal
import typing
from contextlib import ExitStack, nullcontext

import pytest

import negastore
from negastore.cli import progress, signals
from tests.clock import Clock
from tests.faults import stores
from tests.reference import random_model
from tests.rules.own_games import PILE
from tests.slow import slow

STRATEGIES = typing.get_args(typing.get_type_hints(negastore.Store.solve)["strategy"])
SEARCHES = {
    **{name: ("solve", {"strategy": name, "probe_nodes": 3}) for name in STRATEGIES},
    "no probes": ("solve", {"probe_nodes": 0}),
    "uct": ("uct", {"playouts": 150}),
}
STOPS = ["max_time", "max_batches", "callback", "ctrl_c", "SIGINT", "SIGTERM"]
SECONDS = 2.5


@pytest.fixture(params=["compiled", "plain", "loops"])
def game(request, tmp_path):
    if request.param == "plain":
        (tmp_path / "pile.py").write_text(PILE)
        return f"{tmp_path}/pile.py:Pile:size=61"
    return "tictactoe" if request.param == "compiled" else "go:width=3,height=1,symmetry=off"


def stopping(how, clock, stack, monkeypatch):
    """The run's keywords, the reason that it must give, and what it must raise."""
    if how in ("max_time", "max_batches"):
        return {how: SECONDS if how == "max_time" else 1}, "limit", nullcontext()
    if how == "callback":
        return {"progress": lambda report: report.seconds < SECONDS}, "signal", nullcontext()
    for number in (signal.SIGINT, signal.SIGTERM):
        stack.callback(signal.signal, number, signal.getsignal(number))
    number = signal.SIGTERM if how == "SIGTERM" else signal.SIGINT
    clock.alarm = clock.now + SECONDS, lambda: signal.raise_signal(number)
    if how == "ctrl_c":
        signal.signal(number, signal.default_int_handler)
        return {}, "signal", pytest.raises(KeyboardInterrupt)
    monkeypatch.setattr(signals, "_received", [])  # as the command line takes them
    signals.install()
    stack.callback(signal.set_wakeup_fd, -1)  # or the next test's signal counts as a second one
    return {"progress": stack.enter_context(progress.watching())}, "signal", nullcontext()


@pytest.mark.parametrize("name", SEARCHES)
def test_a_run_stops_commits_and_resumes(new_sqlite, game, name, monkeypatch, every):
    method, settings = SEARCHES[name]
    settings = settings | {"batch_size": 2, "workers": 1}
    with negastore.open(db := new_sqlite(), game) as store:
        unbroken = getattr(store, method)(**settings | {"batch_size": 200})
    clock = Clock(monkeypatch, 0.1)
    for how in every(3, STOPS):
        stores.empty(db)
        with negastore.open(db, game) as store:
            clock.step = 0.1
            with ExitStack() as stack:
                limit, reason, outcome = stopping(how, clock, stack, monkeypatch)
                with outcome:
                    getattr(store, method)(**settings, **limit)
            [logged] = store.status().runs
            assert (logged.stopped, logged.batches > 0) == (reason, True), how
            assert how == "max_batches" or logged.seconds < SECONDS + 2, how
            assert store.verify().problems == []
        clock.step = 0.001
        with negastore.open(db, game) as store:
            resumed = getattr(store, method)(**settings | {"batch_size": 200})
        assert resumed.run.stopped == "done"
        if method == "uct":
            assert resumed.visits == 150 or resumed.final
        else:
            assert (resumed.low, resumed.high, resumed.final) == (unbroken.low, unbroken.high, True)


def test_ctrl_c_during_a_report_stops_the_run(new_sqlite):
    def pressing(_):
        if signal.getsignal(signal.SIGINT) is not signal.default_int_handler and not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))

    pressed, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    with ExitStack() as stack, negastore.open(new_sqlite(), "connect4:width=4,height=4") as store:
        stack.callback(signal.signal, signal.SIGINT, before)
        with pytest.raises(KeyboardInterrupt):
            store.solve(strategy="full", batch_size=500, progress=pressing)
        assert store.status().runs[0].stopped == "signal"


@pytest.mark.parametrize(
    ("fresh", "cramped"), [(False, False), slow(True, False), slow(False, True), (True, True)]
)
def test_a_long_pass_stops_at_limits_and_resumes(db, tmp_path, monkeypatch, fresh, cramped):
    from negastore.graph.cache import Cache
    from tests.graph.test_properties import assert_sound, stored_nodes

    model = random_model(9, 120)
    file, truth = model.write(tmp_path / "graph.json"), model.bounds()
    monkeypatch.setattr(Cache, "wave", 3)
    if cramped:
        monkeypatch.setattr(Cache, "crowded", property(lambda cache: cache.ws.count > 40))
    Clock(monkeypatch, 0.06)
    store, phases = negastore.open(db, file), []
    for _ in range(200):
        run = store.solve(strategy="full", max_time=3).run
        assert run.seconds < 5
        assert_sound(model, truth, nodes := stored_nodes(store))
        phases += [row["phase"] for row in store.sql("SELECT phase FROM ns_pass")]
        if run.stopped == "done":
            break
        if fresh:
            store.close()
            store = negastore.open(db)
    with store:
        assert set(phases) == {0, 1, 2}
        assert all(nodes[name]["final"] for name in model.reachable())
        assert any(low < high for low, high in map(truth.get, nodes))
        assert store.verify().problems == []
    left = [f"SELECT * FROM ns_{table}" for table in ("pass", "scratch", "stack")]
    assert stores.execute(db, *left) == [[], [], []]


def test_a_long_pass_commits_as_it_goes_and_another_root_finishes_it(db, tmp_path, monkeypatch):
    from negastore.graph.cache import Cache

    model = random_model(9, 120)
    monkeypatch.setattr(Cache, "wave", 3)
    Clock(monkeypatch, 0.06)

    def crash(report):
        if report.phase == "working out what is final" and stores.execute(
            db, "SELECT * FROM ns_pass"
        ) != [[]]:
            raise RuntimeError("as good as a kill")

    with negastore.open(db, model.write(tmp_path / "graph.json")) as store:
        with pytest.raises(RuntimeError):
            store.solve(strategy="full", progress=crash, workers=1)
        store.uct("n50", playouts=5)
        root = store.query()
        assert (root.low, root.high, root.final) == (*model.bounds()["n0"], True)
        assert store.verify().problems == []


def test_a_limit_cuts_a_probe_short(new_sqlite, monkeypatch):
    """A probe of this position would search for hours."""
    Clock(monkeypatch, 0.2)
    with negastore.open(new_sqlite(), "mnk:m=15,n=15,k=5") as store:
        reports = []
        run = store.solve(
            "h8 i9 i7 g9 j7", probe_nodes=10**11, max_time=3, progress=reports.append
        ).run
    assert (run.stopped, run.expanded <= 1, reports[-1].probed < 10**6) == ("limit", True, True)
