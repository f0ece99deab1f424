"""What threads, processes and Dask all do alike."""

import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from negastore.parallel.cluster import Cluster
from negastore.parallel.processes import Processes
from negastore.parallel.task import Worker
from negastore.parallel.threads import Threads
from negastore.rules import registry
from tests.faults.victim import PATIENCE
from tests.parallel import tasks


@pytest.fixture(params=["threads", "processes", "dask"])
def pool(request, helped):
    worker = Worker(registry.load("tictactoe"), 1 << 20)
    if request.param == "dask":
        (cluster := request.getfixturevalue("cluster")).scale(2)
        pool = Cluster(worker, cluster.scheduler_address, 1, print)
    else:
        pool = Threads(worker, 2) if request.param == "threads" else Processes(worker, 1)
    with closing(pool):
        yield pool


def until(condition, pool):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        if pool:
            pool.attend()
        time.sleep(0.01)


def test_tasks_give_their_results_or_their_errors(pool):
    sent = [pool.submit(tasks.add, np.arange(3), amount) for amount in range(5)]
    found = [pool.result(task, lambda: None) for task in sent]
    assert [array.tolist() for array, _ in found] == [[n, n + 1, n + 2] for n in range(5)]
    assert {name for _, name in found} == {"mnk"}
    with pytest.raises(Exception, match="division by zero"):
        pool.result(pool.submit(tasks.divide, 0), lambda: None)


def test_a_task_that_is_cancelled_really_stops(pool, tmp_path):
    task = pool.submit(tasks.endless, tmp_path)
    until((tmp_path / "began").exists, pool)
    assert not task.done()
    task.cancel()
    until(lambda: task.done() and (tmp_path / "stopped").exists(), pool)
    assert pool.result(pool.submit(tasks.divide, 4), lambda: None) == 0.25


def test_tasks_stop_when_their_pool_is_closed(pool, tmp_path):
    pool.submit(tasks.endless, tmp_path)
    until(lambda: (tmp_path / "began").exists() and (tmp_path / "began").read_text(), pool)
    pool.close()
    process = int((tmp_path / "began").read_text())
    until(lambda: (tmp_path / "stopped").exists() or not psutil.pid_exists(process), None)
