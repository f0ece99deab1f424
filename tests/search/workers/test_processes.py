"""Probes of plain classes in real processes."""

import logging
import os
import random
import signal
import time

import psutil
import pytest

import negastore
from negastore.search.probes import Shortest
from negastore.search.workers import processes
from tests.faults import stores, victim
from tests.faults.test_processes import await_batches, batches

NIM = """\
import os


class Nim:
    max_value = 1

    def __init__(self, loops: bool = False, faulty: bool = False):
        self.loops, self.faulty, self.writer = loops, faulty, os.getpid()

    def start(self):
        return (3, 5, 7, 9, 11, 13, 14)

    def moves(self, heaps):
        if os.getpid() != self.writer:
            print("what a game prints must not reach the pipe")
            assert not self.faulty
        return [(n, left) for n, heap in enumerate(heaps) for left in range(heap)]

    def play(self, heaps, move):
        return (*heaps[: move[0]], move[1], *heaps[move[0] + 1 :])

    def value(self, heaps):
        return None if any(heaps) else -1

    def symmetries(self, heaps):
        return [tuple(sorted(heaps))]
"""
WON, LOST = "(2, 3, 5, 6, 7, 8, 9)", "(2, 3, 5, 6, 7, 8, 13)"


@pytest.fixture
def nim(tmp_path):
    (tmp_path / "nim.py").write_text(NIM)
    return f"{tmp_path}/nim.py:Nim"


@pytest.fixture
def helped(monkeypatch):
    """Runs wait until their processes are ready. Gives those that have been sent a probe."""
    used, start_children, start = [], processes.Processes._start_children, processes.Child.start

    def start_and_wait(workers):
        start_children(workers)
        while any(child.alive and not child.ready for child in workers._children):
            time.sleep(0.01)

    monkeypatch.setattr(processes, "START_SECONDS", 0)
    monkeypatch.setattr(processes.Processes, "_start_children", start_and_wait)
    monkeypatch.setattr(
        processes.Child, "start", lambda child, *task: used.append(child) or start(child, *task)
    )
    return used


def running(pids):
    return [p for p in pids if psutil.pid_exists(p) and psutil.Process(p).status() != "zombie"]


@pytest.mark.parametrize("loops", ["off", "on"])
def test_other_processes_probe_and_end_with_the_run(db, nim, helped, loops):
    positions = (
        [WON, LOST] if loops == "off" else ["(1, 2, 3, 4, 5, 0, 0)", "(0, 0, 1, 2, 3, 4, 4)"]
    )
    with negastore.open(db, f"{nim}:loops={loops}") as store:
        answers = store.solve_many(positions, workers=3, probe_nodes=500, proof_nodes=0)
        assert [answer.value for answer in answers] == [1, -1]
        assert len(set(helped)) == 2
        assert running(child._process.pid for child in helped) == []
        assert store.verify(deep=True).problems == []
        assert store.line(positions[0]).end == "terminal"


@pytest.mark.parametrize("loops", ["off", "on"])
def test_other_processes_find_shortest_wins(new_sqlite, nim, helped, loops):
    game, positions = f"{nim}:loops={loops}", ["(1, 2, 3, 4, 5, 0, 0)", "(0, 0, 0, 2, 3, 4, 5)"]
    with negastore.open(new_sqlite(), game) as store:
        truth = [(a.value, a.distance) for a in store.solve_many(positions, strategy="full")]
    with negastore.open(new_sqlite(), game) as store:
        answers = store.solve_many(
            positions, shortest=True, workers=3, probe_nodes=100, proof_nodes=0
        )
        assert [(answer.value, answer.distance) for answer in answers] == truth
        assert [len(store.line(text).moves) for text in positions] == [d for _, d in truth]
        assert store.verify(deep=True).problems == []
    assert [value for value, _ in truth] == [1, -1]
    assert any(isinstance(child._task.question, Shortest) for child in helped)


def test_a_run_outlives_a_process_that_is_killed(new_sqlite, nim, helped, caplog):
    killed = []

    def kill(_):
        if helped and not killed:
            killed.append(helped[0]._process.pid)
            os.kill(killed[0], signal.SIGKILL)

    with negastore.open(new_sqlite(), nim) as store, caplog.at_level(logging.WARNING):
        assert store.solve(LOST, workers=2, probe_nodes=200, progress=kill).value == -1
        assert store.verify().problems == []
    assert "A worker process has died" in caplog.text


def test_a_fault_in_another_process_is_met_again_here(new_sqlite, nim, helped, monkeypatch):
    """There, a traceback would not show the game's lines."""
    here, finished = [], processes.finished
    monkeypatch.setattr(processes, "finished", lambda steps: here.append(1) or finished(steps))
    with negastore.open(new_sqlite(), f"{nim}:faulty=on") as store:
        assert store.solve(LOST, workers=2, probe_nodes=500, proof_nodes=0).value == -1
    assert 0 < len(here) <= len(helped)


def test_a_game_that_cannot_be_sent_stays_in_one_process(new_sqlite, nim, tmp_path, helped, caplog):
    source = NIM.replace("import os", "import os, threading")
    (tmp_path / "nim.py").write_text(
        source.replace("1\n\n", "1\n    lock = threading.Lock()\n\n", 1)
    )
    with negastore.open(new_sqlite(), nim) as store, caplog.at_level(logging.WARNING):
        assert store.solve(WON, workers=2, proof_nodes=0).value == 1
    assert (helped, "one process only" in caplog.text) == ([], True)


def test_they_die_with_a_writer_that_is_killed(new_sqlite, nim, tmp_path):
    heaps = "(23, 25, 27, 29, 31, 33, 35)"
    arguments = ("solve", new_sqlite(), "--game", nim, "--position", heaps, "--workers", 3)
    deadline = time.monotonic() + victim.PATIENCE
    with victim.Victim(tmp_path, *arguments) as writer:
        while len(pids := [p.pid for p in psutil.Process(writer.process.pid).children()]) < 2:
            assert time.monotonic() < deadline, writer.errors.read_text()
            time.sleep(0.01)
        while "must not reach" not in writer.errors.read_text():
            assert time.monotonic() < deadline, writer.errors.read_text()
            time.sleep(0.01)
    while running(pids):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("loops", "position", "value"),
    [("off", "(0, 2, 3, 4, 5, 6, 6)", -1), ("on", "(0, 1, 2, 3, 4, 5, 6)", 1)],
)
def test_kills_while_probing_and_storing_the_proof(db, nim, tmp_path, loops, position, value):
    game, chance = f"{nim}:loops={loops}", random.Random(loops)
    arguments = ("solve", db, "--game", game, "--position", position, "--batch-size", 5)
    arguments += ("--probe-nodes", 100)
    statuses = []
    for _ in range(5):
        with victim.Victim(tmp_path, *arguments) as writer:
            await_batches(db, batches(db) + chance.randint(1, 12), writer)
        statuses.append(writer.wait())
        assert stores.problems(db, game, deep=True) == []
    assert statuses.count(-signal.SIGKILL) >= 2
    with negastore.open(db, game) as store:
        assert store.solve(position).value == value
        assert store.line(position).end == "terminal"
        assert store.verify(deep=True).problems == []
