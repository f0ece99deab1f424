"""A signal during any import ends a command without a traceback."""

import signal
import subprocess
import sys

import pytest

from negastore.cli.signals import ECHO_SECONDS

# Starts the command line as its script does, and signals itself at the first import of a module.
LAUNCHER = """
import signal, sys
module, number, how = sys.argv[1:4]
del sys.argv[1:4]

def send(*_):
    signal.raise_signal(int(number))

class Finalizer:
    __del__ = send

class Finder:
    def find_spec(self, name, *_):
        if name == module:
            sys.meta_path.remove(self)
            try:
                Finalizer() if how == "lost" else send()
            except KeyboardInterrupt:
                if how == "disguised":
                    raise ImportError("initialization failed") from None
                raise

sys.meta_path.insert(0, Finder())
from negastore.cli import main
main()
"""


@pytest.mark.parametrize(
    ("module", "number", "how"),
    [
        *((module, signal.SIGINT, "plain") for module in ("typer", "numpy", "sqlalchemy", "numba")),
        ("alembic", signal.SIGINT, "plain"),
        ("numpy", signal.SIGTERM, "plain"),
        ("numpy", signal.SIGINT, "disguised"),
        ("numpy", signal.SIGINT, "lost"),
        ("chess", signal.SIGINT, "disguised"),
    ],
)
def test_a_signal_during_an_import(tmp_path, module, number, how):
    game = "chess" if module == "chess" else "number"
    solve = ["solve", tmp_path / "a.db", "--game", game, "--max-batches", "1"]
    command = [sys.executable, "-c", LAUNCHER, module, str(int(number)), how, *solve]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 128 + number, done.stderr
    assert "Traceback" not in done.stderr
    assert "Error" not in done.stderr


# The main thread is in a call that never comes back to Python, as it is in a large `VACUUM`.
DEAF = """
import os, sqlite3, sys
from negastore.cli import signals

signals.install()
signals.defer(True)
if child := os.fork():
    os.waitpid(child, 0)
else:  # this signal is the child's own, so it is no first one
    os.kill(os.getpid(), 15)
    os._exit(0)
database = sqlite3.connect(":memory:")
database.create_function("say", 0, lambda: print(flush=True))
database.execute("WITH RECURSIVE n(i) AS (SELECT say() UNION ALL SELECT 1 FROM n) "
                 "SELECT count(*) FROM n")
"""


def test_a_second_signal_ends_a_call_that_python_cannot():
    with subprocess.Popen([sys.executable, "-c", DEAF], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            for _ in range(2):
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(ECHO_SECONDS + 0.1)
                process.send_signal(signal.SIGINT)
            assert process.wait(60) == 128 + signal.SIGINT
        finally:
            process.kill()
