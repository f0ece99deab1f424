"""The command line and the explorer, built on the public API alone."""

import gc

from . import signals

COLLECTION_THRESHOLD = 200_000
"""Imports and bulk reads make many objects and no garbage. Collecting less saves half a second."""


def main() -> None:
    signals.install()
    gc.set_threshold(0)
    status: object = 0
    with signals.quietly():
        from .app import run

        gc.freeze()  # no collection need look at the modules
        gc.set_threshold(COLLECTION_THRESHOLD, 100)
        status = run()
    gc.freeze()  # spares the collections at exit
    raise SystemExit(signals.exit_status() or status)
