"""Ctrl-C and SIGTERM. A run commits and stops; anything else stops at once."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

ECHO_SECONDS = 0.5
"""A signal this soon after the first is the same one: `timeout` and launchers send it twice."""

SIGNALS = (signal.SIGINT, signal.SIGTERM)

_received: list[int] = []
_patient = False
_raised = False


def _handle(number: int, _frame: object) -> None:
    global _raised
    if not _received:
        _received.append(number)
        if not _patient:
            _raised = True
            raise KeyboardInterrupt


def _watch(heard: socket.socket, _told: socket.socket) -> None:
    """End the process at a second signal.

    Python runs a handler only between the main thread's calls into a database or a kernel, which
    may take minutes. But it writes the signal's number to a socket at once.
    """
    first = None
    while received := heard.recv(1):
        if received[0] in SIGNALS:
            first = first or time.monotonic()
            if time.monotonic() - first > ECHO_SECONDS:
                os._exit(128 + received[0])  # as safe as any crash


def _unraisable(lost: "sys.UnraisableHookArgs") -> None:
    """Python prints an exception in a finalizer or callback, such as an import's, and goes on."""
    if _raised and lost.exc_type is KeyboardInterrupt:
        os._exit(exit_status())
    sys.__unraisablehook__(lost)


def install() -> None:
    sys.unraisablehook = _unraisable
    for number in SIGNALS:
        signal.signal(number, _handle)
    heard, told = socket.socketpair()
    told.setblocking(False)
    threading.Thread(target=_watch, args=(heard, told), daemon=True).start()
    signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
    if hasattr(os, "register_at_fork"):  # the signals of an evaluator's own processes are not ours
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))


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
    return 128 + _received[0] if _received else 0
