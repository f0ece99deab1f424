"""Running the command line as users do, in a process of its own."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "negastore.cli"]


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def run(*arguments, status=0, **options):
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stderr
    return done


def run_json(*arguments, **options):
    """The objects that a command prints."""
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]
