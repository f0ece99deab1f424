import time

import pytest
from distributed import LocalCluster

from negastore.parallel import processes

SETTINGS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=0, memory_limit=2**31, **SETTINGS) as cluster:
        yield cluster


@pytest.fixture
def helped(monkeypatch):
    """Runs wait until their processes are ready. Gives each task sent, after its process's id."""
    sent, start, send = [], processes.Processes._start_children, processes.Child.send

    def start_and_wait(pool):
        start(pool)
        while not all(child.pipe.poll() for child in pool._children):
            time.sleep(0.01)

    def note_and_send(child, message):
        if message is not processes.CANCEL:
            sent.append((child.process.pid, message))
        send(child, message)

    monkeypatch.setattr(processes, "START_SECONDS", 0)
    monkeypatch.setattr(processes.Processes, "_start_children", start_and_wait)
    monkeypatch.setattr(processes.Child, "send", note_and_send)
    return sent
