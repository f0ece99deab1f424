"""Timing whole processes."""

import json
import os
import subprocess
import sys
import tempfile
from typing import Any, NamedTuple

from . import launcher


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of resident memory, in units of 2^20 bytes."""
    output: str
    cpu_seconds: float

    @property
    def json(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def measure(command: list[Any], **environment: str) -> Measured:
    # pip compiles an installed release to bytecode, so a checkout must be able to keep its own.
    environment |= {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.NamedTemporaryFile("w+") as report:
        run = subprocess.run(
            [sys.executable, "-I", launcher.__file__, report.name, *map(str, command)],
            capture_output=True, text=True, env=os.environ | environment, check=False,
        )  # fmt: skip
        if run.returncode:
            raise RuntimeError(f"{command} failed:\n{run.stdout}{run.stderr}")
        return Measured(output=run.stdout, **json.load(report))


def peer(name: str, *arguments: Any) -> Measured:
    return measure([sys.executable, "-m", "benchmarks.peers", name, *arguments])


def median(runs: list[Measured]) -> Measured:
    return sorted(runs)[len(runs) // 2]
