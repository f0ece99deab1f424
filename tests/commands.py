"""Running the command line: in this process, which is quick, or in one of its own."""

import io
import json
import logging
import subprocess
import sys

import pytest

from negastore.cli import app

COMMAND = [sys.executable, "-m", "negastore.cli"]


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def run_apart(*arguments, status=0, **options):
    """For what depends on a new interpreter, its environment or its exit."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stderr
    return done


def run(*arguments, status=0, cwd=".", input=""):
    words, logger = ["negastore", *map(str, arguments)], logging.getLogger("negastore")
    files = {"stdin": io.BytesIO(input.encode()), "stdout": io.BytesIO(), "stderr": io.BytesIO()}
    streams = {name: io.TextIOWrapper(file, "utf-8") for name, file in files.items()}
    level = logger.level
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cwd)
        for name, value in (streams | {"argv": words, "path": sys.path.copy()}).items():
            patch.setattr(sys, name, value)
        patch.setattr(logger, "handlers", [])
        patch.setattr(logger, "propagate", logger.propagate)
        try:
            found = app.run() or 0
        finally:
            logger.setLevel(level)
        sys.stdout.flush()
        sys.stderr.flush()
        output, errors = (files[name].getvalue().decode() for name in ("stdout", "stderr"))
    assert found == status, errors
    return subprocess.CompletedProcess(words, found, output, errors)


def run_json(*arguments, **options):
    """The objects that a command prints."""
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]
