"""Run a command, and write what it used to a file: `launcher.py FILE COMMAND...`.

On Linux a process's peak memory starts at its parent's. So the parent has to be this small one,
and not the benchmarks' own, which grows larger than some of what it measures.
"""

import json
import os
import sys
import time
from pathlib import Path


def main(report: str, *command: str) -> int:
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    used = {
        "seconds": time.perf_counter() - began,
        "megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
    }
    Path(report).write_text(json.dumps(used))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
