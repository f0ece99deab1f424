"""Tasks for the tests of pools, which other processes import."""

import os
import time


def memory(worker, stop):
    yield
    return worker.memory


def add(worker, stop, array, amount):
    yield
    array += amount  # which a kernel must be able to do
    return array, worker.rules.identity.name


def divide(worker, stop, number):
    yield
    return 1 / number


def endless(worker, stop, folder):
    """Leaves a file when it begins, and another when it has been stopped."""
    (folder / "began").write_text(str(os.getpid()))
    while not stop[0]:
        time.sleep(0.005)
        yield
    (folder / "stopped").touch()
