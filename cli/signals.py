"""Ctrl-C and SIGTERM. A run commits and stops; anything else stops at once."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

ECHO_SECONDS = 0.5
"""A signal this soon after the first is the same one: `timeout` and launchers send it twice."""

_received: list[tuple[int, float]] = []
_patient = False
_raised = False


def _handle(number: int, _frame: object) -> None:
    global _raised
    if not _received:
        _received.append((number, time.monotonic()))
        if not _patient:
            _raised = True
            raise KeyboardInterrupt
    elif time.monotonic() - _received[0][1] > ECHO_SECONDS:
        os._exit(128 + number)  # as safe as any crash


def _unraisable(lost: "sys.UnraisableHookArgs") -> None:
    """Python prints an exception in a finalizer or callback, such as an import's, and goes on."""
    if _raised and lost.exc_type is KeyboardInterrupt:
        os._exit(exit_status())
    sys.__unraisablehook__(lost)


def install() -> None:
    sys.unraisablehook = _unraisable
    signal.signal(signal.SIGINT, _handle)
    signal.signal(signal.SIGTERM, _handle)


def defer(patient: bool) -> None:
    """While so, a signal is only noted, for a run to ask about."""
    global _patient
    _patient = patient


@contextmanager
def quietly() -> Iterator[None]:
    """Surrounds a command. A signal ends it without a traceback, and after it is only noted."""
    global _patient
    try:
        yield
    except BaseException:
        if not cut_short():
            raise
    finally:
        _patient = True


def cut_short() -> bool:
    """Whether a signal raised `KeyboardInterrupt`, which a library may turn into any error."""
    return _raised


def exit_status() -> int:
    """128 plus the number of the signal received, or 0."""
    return 128 + _received[0][0] if _received else 0
