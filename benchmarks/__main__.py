import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from . import tables
from .bench import Bench
from .rows import INNER_ROWS, ROWS


def main() -> None:
    known = ROWS | INNER_ROWS
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(known)}")
    parser.add_argument("--folder", help="where the stores go; by default a temporary folder")
    parser.add_argument(
        "--release", metavar="PYTHON", help="measure beside the release that this Python has"
    )
    parser.add_argument(
        "--rounds", type=int, default=1, metavar="N", help="with --release, the median of N"
    )
    arguments = parser.parse_args()
    release = arguments.release and shutil.which(arguments.release)
    if unknown := set(arguments.rows) - set(known):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if arguments.release and not release:
        parser.error(f"{arguments.release} is not a program: name the release's Python")
    if not release and arguments.rounds != 1:
        parser.error("--rounds needs --release")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = arguments.rows or list(known)

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:

        def bench() -> Bench:
            earlier = Bench(Path(folder), release) if release else None
            return Bench(Path(folder), sys.executable, earlier)

        benches = [bench() for _ in range(arguments.rounds)]
        if release and (both := [ROWS[name] for name in names if name in ROWS]):
            tables.show(both, benches, beside_release=True)
            names = [name for name in names if name not in ROWS]
        if names:
            tables.show([known[name] for name in names], benches[:1], beside_release=False)


main()
