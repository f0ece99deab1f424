"""Timing whole processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple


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
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{output.read()}{errors.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Measured(
            seconds, usage.ru_maxrss * unit / 2**20, output.read(), usage.ru_utime + usage.ru_stime
        )


def peer(name: str, *arguments: Any) -> Measured:
    return measure([sys.executable, "-m", "benchmarks.peers", name, *arguments])


def median(runs: list[Measured]) -> Measured:
    return sorted(runs)[len(runs) // 2]
