"""The command line in a process that can be killed, and that starts in a few milliseconds.

The processes are forks of a server that has imported this module and `warm`.
"""

import multiprocessing
import os
import resource
import sys
from pathlib import Path

from negastore.cli import main

PATIENCE = 120

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pytest", __name__, "negastore.cli.app", "tests.faults.warm"])


def _run(arguments, output, errors, file_size):
    for descriptor, path in ((1, output), (2, errors)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    if file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    sys.argv = ["negastore", *arguments]
    main()


class Victim:
    def __init__(self, folder, *arguments, file_size=None):
        self.output, self.errors = Path(folder, "output.txt"), Path(folder, "errors.txt")
        settings = (list(map(str, arguments)), self.output, self.errors, file_size)
        self.process = _context.Process(target=_run, args=settings)

    def __enter__(self):
        self.process.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.join()

    def send(self, number):
        os.kill(self.process.pid, number)

    def wait(self):
        """Its exit status."""
        self.process.join(PATIENCE)
        return self.process.exitcode


def run(folder, *arguments, **options):
    """The exit status, standard output and standard error."""
    with Victim(folder, *arguments, **options) as victim:
        return victim.wait(), victim.output.read_text(), victim.errors.read_text()
