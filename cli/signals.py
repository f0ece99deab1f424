"""Ctrl-C and SIGTERM. A run commits and stops; anything else stops at once."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[int] = []
_patient = False


def _handle(number: int, _frame: object) -> None:
    if _received:
        os._exit(128 + number)  # as safe as any crash
    _received.append(number)
    if not _patient:
        raise KeyboardInterrupt


def install() -> None:
    signal.signal(signal.SIGINT, _handle)
    signal.signal(signal.SIGTERM, _handle)


@contextmanager
def deferred() -> Iterator[None]:
    """Only note a signal, for the block to ask about."""
    global _patient
    _patient = True
    try:
        yield
    finally:
        _patient = False


def exit_status() -> int:
    """128 plus the number of the signal received, or 0."""
    return 128 + _received[0] if _received else 0
