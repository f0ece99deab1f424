"""Solves problems in one process, in any release, and prints what each came to as JSON.

    python -m benchmarks.tsumego_runs SECONDS FILE.sgf...

Times are the processor's, with one thread. They cover framing and making the store.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import negastore

WARMING = "(;SZ[9]PL[B]AW[da][ab][bb][cb][db]AB[ea][eb][ac][bc][cc][dc][ec])"


def solved(file: str | Path, seconds: float) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()

        def goes_on(_: negastore.Progress) -> bool:
            return time.process_time() - began < seconds

        try:
            solution = negastore.tsumego(Path(folder, "a.db"), file, workers=1, progress=goes_on)
        except negastore.InputError:
            return {"stopped": "refused", "seconds": 0, "moves": []}
        took = time.process_time() - began
    return {
        "stopped": solution.run.stopped if took < seconds else "limit",
        "seconds": took,
        "status": solution.status,
        "moves": getattr(solution, "correct_moves", solution.best_moves),
    }


def main(seconds: str, *files: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (first := Path(folder, "first.sgf")).write_text(WARMING)
        solved(first, float("inf"))
    print(json.dumps([solved(file, float(seconds)) for file in files]))


if __name__ == "__main__":
    main(*sys.argv[1:])
