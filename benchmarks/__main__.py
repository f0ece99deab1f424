import argparse
import os
import platform
import tempfile
from pathlib import Path

from .rows import ROWS, Bench


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}")
    parser.add_argument("--folder", help="where the stores go; by default a temporary folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | negastore | Beside | Peer | Ratio |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        bench = Bench(Path(folder))
        for name in arguments.rows or ROWS:
            for figure in ROWS[name](bench):
                print(f"| {' | '.join(figure)} |", flush=True)


main()
