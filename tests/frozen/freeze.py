"""Write half-finished stores in the current format: `python -m tests.frozen.freeze`.

Every later release must upgrade, verify and resume them, so once their format is released they are
never written again. Until then, delete its folder first.
"""

import gzip
import tempfile
from pathlib import Path

import negastore
from negastore.db.schema import REVISION

FOLDER = Path(__file__).parent
NIM = f"{FOLDER.parent}/released/games/nim.py:Nim"


def connect4(store):
    store.uct(playouts=300)
    store.solve(probe_nodes=20, batch_size=20, max_batches=1, workers=1)


def go(store):
    store.solve("B1 A2 A1")
    store.solve(strategy="full", batch_size=100, max_batches=1)


def external(store):
    with store.batch() as batch:
        batch.expand(1, {"on": 2**64 - 1, "off": 3}, same_player={"off"})
        batch.expand(2**64 - 1, {"back": 1})
        batch.tighten(3, -2, -1)
        batch.playout([1, 3], -0.5)
    store.frontier(1)


def tablebases(store):
    """One that is whole, and one that is being built above it."""
    store.solve("22", strategy="tablebase", workers=1)
    store.solve(strategy="tablebase", batch_size=300, max_batches=2, workers=1)


def distances(store):
    """From a full solve, from probes, and from a search for one that has only begun."""
    store.solve("a1 b1 c3 b2", strategy="full")
    store.solve("b2 a2", shortest=True, proof_nodes=0, workers=1)
    store.solve("a1 c1", shortest=True, probe_nodes=2, batch_size=3, max_batches=1, workers=1)


def leftmost(leaves):
    """An evaluator that gives the first move half of the prior."""
    priors = [[len(moves) - 1 or 1] + [1] * (len(moves) - 1) for moves in leaves.moves]
    return [0.0] * len(priors), [[share / sum(row) for share in row] for row in priors]


def priors(store):
    store.uct(playouts=50, evaluator=f"{__file__}:leftmost")


def own_class(store):
    """Its code's digests, a tablebase in tiers, and kept results."""
    store.solve("(0, 0, 1, 2, 3)", strategy="tablebase", workers=1)
    store.solve(proof_nodes=0, workers=1)


STORES = {
    connect4: "connect4:width=4,height=4,score=exact",
    go: "go:width=3,height=2",
    external: "external:max_value=2",
    tablebases: "connect4:width=4,height=3,score=exact",
    distances: "tictactoe",
    priors: "connect4:width=5,height=4,symmetry=off",
    own_class: NIM,
}

if __name__ == "__main__":
    (FOLDER / REVISION).mkdir()
    for work, game in STORES.items():
        with tempfile.TemporaryDirectory() as folder:
            with negastore.open(path := Path(folder, "store.db"), game) as store:
                work(store)
            frozen = gzip.compress(path.read_bytes(), mtime=0)
        (FOLDER / REVISION / f"{work.__name__}.db.gz").write_bytes(frozen)
