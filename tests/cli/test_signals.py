"""A signal during any import ends a command without a traceback."""

import signal
import subprocess
import sys

import pytest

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
