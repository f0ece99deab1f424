"""The store that is served, which may be deleted and made again under its name."""

import threading
from collections.abc import Callable
from typing import TypeVar

import negastore

Answer = TypeVar("Answer")


class Served:
    def __init__(self, opener: Callable[[], negastore.Store]) -> None:
        self._opener, self._lock = opener, threading.Lock()
        self._store = opener()

    def ask(self, question: Callable[[negastore.Store], Answer]) -> Answer:
        """A store that has become another game's refuses to answer, and is opened again."""
        store = self._store
        try:
            return question(store)
        except negastore.StorageError:
            with self._lock:
                if self._store is store:
                    self._store = self._opener()
                    store.close()
            return question(self._store)

    def close(self) -> None:
        self._store.close()
