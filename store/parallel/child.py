"""A process that runs tasks for another, from both ends of the pipe between them.

loky starts it: `multiprocessing` would either fork a process that has threads, or run the user's
script a second time. It imports little at first, so as to be deaf to Ctrl-C early.
"""

import contextlib
import gc
import os
import pickle
import queue
import signal
import threading
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from loky.backend import get_context

from ..errors import FalseRulesError
from ..steps import finished

COLLECTION_THRESHOLD = 200_000
"""A table is many objects and no garbage."""
CANCEL = None
SAFE_PATH = "PYTHONSAFEPATH"


class Reply(NamedTuple):
    """To each task; and first of all, to being started."""

    result: Any = None
    news: Any = None
    gossip: bytes | None = None
    failure: FalseRulesError | str | None = None


class Child:
    def __init__(self, recipe: bytes, memory: int, others: int) -> None:
        """See `Worker.recipe`."""
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        arguments = theirs, recipe, memory, others
        self.process = context.Process(target=serve, args=arguments, daemon=True)
        # loky's processes would import from the working folder, where a user may have a `queue.py`.
        before, os.environ[SAFE_PATH] = os.environ.get(SAFE_PATH, ""), "1"
        try:
            self.process.start()
        finally:
            os.environ[SAFE_PATH] = before
            theirs.close()

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # `receive` notices that it has died
            self.pipe.send(message)

    def receive(self) -> Reply | None:
        """None if it has died."""
        try:
            reply: Reply = self.pipe.recv()
        except (EOFError, OSError):
            return None
        return reply

    def close(self) -> None:
        self.pipe.close()
        self.process.terminate()
        self.process.join()


def serve(pipe: Connection, recipe: bytes, memory: int, others: int) -> None:
    """It ends when the pipe does, and so with its parent, however that dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what a game prints is no part of a command's output
    gc.set_threshold(COLLECTION_THRESHOLD, 100)
    from .task import Task

    calls: queue.SimpleQueue[tuple[Task[Any], list[Any]]] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                if (message := pipe.recv()) is not CANCEL:
                    function, arguments, unread = message
                    calls.put((task := Task[Any](function, arguments), unread))
                else:
                    task.stop[0] = 1
        os._exit(0)

    def reply_to(task: Task[Any], unread: list[Any]) -> Reply:
        try:
            for news in unread:
                worker.hear(news)
            finished(task.steps(worker))
            return Reply(task.result(), worker.news(), worker.gossip(others))
        except Exception as error:
            return Reply(failure=error if isinstance(error, FalseRulesError) else str(error))

    try:
        worker, reply = pickle.loads(recipe)(memory), Reply()
    except Exception as error:
        reply = Reply(failure=str(error))
    threading.Thread(target=listen, daemon=True).start()
    with contextlib.suppress(OSError):
        while True:
            pipe.send(reply)
            reply = reply_to(*calls.get())
