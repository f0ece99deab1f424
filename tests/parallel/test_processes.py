"""Probes of plain classes in real processes."""

import logging
import os
import random
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

import negastore
from negastore.parallel.task import Task
from negastore.search.probes import Shortest
from tests.faults import stores, victim
from tests.faults.test_processes import await_batches, batches
from tests.slow import slow

NIM = """\
import multiprocessing


class Nim:
    max_value = 1

    def __init__(self, loops: bool = False, faulty: bool = False):
        self.loops, self.faulty = loops, faulty

    def start(self):
        return (3, 5, 7, 9, 11, 13, 14)

    def moves(self, heaps):
        if multiprocessing.current_process().name != "MainProcess":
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


def running(pids):
    return [p for p in pids if psutil.pid_exists(p) and psutil.Process(p).status() != "zombie"]


@pytest.mark.parametrize("loops", ["off", "on"])
def test_other_processes_probe_and_end_with_the_run(new_sqlite, nim, helped, loops):
    positions = (
        [WON, LOST] if loops == "off" else ["(1, 2, 3, 4, 5, 0, 0)", "(0, 0, 1, 2, 3, 4, 4)"]
    )
    with negastore.open(new_sqlite(), f"{nim}:loops={loops}") as store:
        answers = store.solve_many(positions, workers=3, probe_nodes=500, proof_nodes=0)
        assert [answer.value for answer in answers] == [1, -1]
        assert len(dict(helped)) == 2
        assert running(dict(helped)) == []
        assert store.verify(deep=True).problems == []
        assert store.line(positions[0]).end == "terminal"


@pytest.mark.parametrize("loops", [slow("off"), "on"])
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
    assert any(isinstance(arguments[1], Shortest) for _, (_, arguments, _) in helped)


def test_a_run_outlives_a_process_that_is_killed(new_sqlite, nim, helped, caplog):
    killed = []

    def kill(_):
        if helped and not killed:
            killed.append(helped[0][0])
            os.kill(killed[0], signal.SIGKILL)

    with negastore.open(new_sqlite(), nim) as store, caplog.at_level(logging.WARNING):
        answer = store.solve(LOST, workers=2, probe_nodes=200, proof_nodes=0, progress=kill)
        assert answer.value == -1
        assert store.verify().problems == []
    assert "A worker process has died" in caplog.text


def test_a_fault_in_another_process_is_met_again_here(new_sqlite, nim, helped, monkeypatch):
    """There, a traceback would not show the game's lines."""
    again, steps = [], Task.steps
    monkeypatch.setattr(
        Task, "steps", lambda *call: again.append(call[0].running()) or steps(*call)
    )
    with negastore.open(new_sqlite(), f"{nim}:faulty=on") as store:
        assert store.solve(LOST, workers=2, probe_nodes=500, proof_nodes=0).value == -1
    assert 0 < sum(again) <= len(helped)


def test_a_game_that_cannot_be_sent_stays_in_one_process(new_sqlite, nim, tmp_path, helped, caplog):
    source = "import threading\n" + NIM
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
        while not (writer.errors.exists() and "must not reach" in writer.errors.read_text()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        pids = [child.pid for child in psutil.Process(writer.process.pid).children()]
    assert len(pids) >= 2
    while running(pids):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_for_the_whole_group_stops_the_run_and_no_worker_complains(
    new_sqlite, nim, tmp_path
):
    """The script has no guard on `__main__`, and a `queue.py` lies in the working folder."""
    (folder := tmp_path / "here").mkdir()
    (folder / "queue.py").write_text("raise SystemExit('hidden')")
    (tmp_path / "script.py").write_text(
        f"import negastore\nprint('once', flush=True)\n"
        f"store = negastore.open({new_sqlite()!r}, {nim!r})\n"
        "try:\n    store.solve('(23, 25, 27, 29, 31, 33, 35)', workers=2)\n"
        "except KeyboardInterrupt:\n    print('stopped')\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-u", tmp_path / "script.py"]
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes) as run:
        first = run.stderr.readline()
        os.killpg(run.pid, signal.SIGINT)
        printed, errors = run.communicate(timeout=victim.PATIENCE)
    assert printed.split() == ["once", "stopped"]
    assert "must not reach" in first
    assert not re.search("Traceback|died|Warning", errors)


@pytest.mark.parametrize(
    ("new_db", "loops", "position", "value"),
    [
        ("sqlite", "off", "(0, 2, 3, 4, 5, 6, 6)", -1),
        ("postgres", "on", "(0, 1, 2, 3, 4, 5, 6)", 1),
    ],
    indirect=["new_db"],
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
