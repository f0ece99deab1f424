"""Importing this loads the kernels that victims need, so that their forks do not have to."""

import tempfile
from contextlib import suppress

import negastore

with suppress(ImportError):
    import negastore.db.postgres

with (
    tempfile.TemporaryDirectory() as folder,
    negastore.open(f"{folder}/warm.db", "connect4:width=4,height=3") as store,
):
    store.uct(playouts=50, workers=1)
    store.solve("1", probe_nodes=10, workers=1)
    store.solve("2", strategy="full", workers=1)
