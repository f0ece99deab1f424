"""Ctrl-C and SIGTERM. A run commits and stops; anything else stops at once."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

ECHO_SECONDS = 0.5
"""A signal this soon after the first is the same one: `timeout` and launchers send it twice."""

_received: list[tuple[int, float]] = []
_patient = False


def _handle(number: int, _frame: object) -> None:
    if not _received:
        _received.append((number, time.monotonic()))
        if not _patient:
            raise KeyboardInterrupt
    elif time.monotonic() - _received[0][1] > ECHO_SECONDS:
        os._exit(128 + number)  # as safe as any crash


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
    return 128 + _received[0][0] if _received else 0
