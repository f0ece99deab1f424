"""Write half-finished stores in the current format: `python -m tests.frozen.freeze`.

Every later release must upgrade, verify and resume them, so they are never written again.
"""

import gzip
import tempfile
from pathlib import Path

import negastore
from negastore.db.schema import REVISION

FOLDER = Path(__file__).parent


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


STORES = {
    connect4: "connect4:width=4,height=4,score=exact",
    go: "go:width=3,height=2",
    external: "external:max_value=2",
}

if __name__ == "__main__":
    (FOLDER / REVISION).mkdir()
    for work, game in STORES.items():
        with tempfile.TemporaryDirectory() as folder:
            with negastore.open(path := Path(folder, "store.db"), game) as store:
                work(store)
            frozen = gzip.compress(path.read_bytes(), mtime=0)
        (FOLDER / REVISION / f"{work.__name__}.db.gz").write_bytes(frozen)
