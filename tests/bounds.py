"""A watch on the disk and memory that a test takes. pyproject.toml bounds its time."""

import os
import signal
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

DISK_BYTES = 4 << 30
MEMORY_BYTES = psutil.virtual_memory().total // 2
"""A run may take a third of the machine's."""
PAUSE = 1.0


def _disk(folders):
    total = 0
    for folder, _, names in (found for top in folders for found in os.walk(top)):
        for name in names:
            with suppress(OSError):
                total += os.path.getsize(os.path.join(folder, name))
    return total


def _memory():
    total, this = 0, psutil.Process()
    with suppress(psutil.Error):  # a child has just ended
        for process in (this, *this.children(recursive=True)):
            total += process.memory_info().rss
    return total


@contextmanager
def watched(folders, *, disk=DISK_BYTES, memory=MEMORY_BYTES, pause=PAUSE):
    """Fail the block if the folders grow by `disk`, or if its processes hold more than `memory`."""
    ended = threading.Event()

    def watch():
        least = float("inf")
        while not ended.wait(pause):
            least = min(least, size := _disk(folders))
            if size - least > disk or _memory() > memory:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    def fail(*_):
        if not ended.is_set():
            pytest.fail(f"It outgrew {disk >> 20} MB of disk or {memory >> 20} MB of memory.")

    before = signal.signal(signal.SIGUSR1, fail)
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        signal.signal(signal.SIGUSR1, before)
