"""Making sure that another process has this very release, whose rules and probes are ours."""

import hashlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]


def _digest() -> str:
    """Installs from different commits can have one version. The front ends do not count."""
    names = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
    core = (name for name in names if not name.startswith(("cli/", "migrations/")))
    text = "".join((PACKAGE / name).read_text("utf-8") for name in core)
    return hashlib.sha256(text.encode()).hexdigest()[:8]


RELEASE = f"negastore {version('negastore')} (sources {_digest()})"


def guarded(task: Callable[..., Any]) -> Callable[..., Any]:
    """A module's function, for a worker to call. Any other release raises `ImportError` there.

    The result is sent as code, and names nothing of negastore until it runs. So it also reaches a
    worker that has no negastore, or one with other modules.
    """
    ours, here, home, name = RELEASE, __name__, task.__module__, task.__name__

    def call(*arguments: Any) -> Any:
        from importlib import import_module

        try:
            theirs = import_module(here).RELEASE
        except ImportError:
            theirs = "an earlier negastore or none"
        if theirs != ours:
            raise ImportError(f"a worker has {theirs}, and this process has {ours}")
        return getattr(import_module(home), name)(*arguments)

    return call
