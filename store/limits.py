"""Limits and other plain arguments, read from what users write and from the machine."""

import itertools
import math
import operator
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import TypeVar

from .errors import InputError

Item = TypeVar("Item")

MEMORY_SHARE = 1 / 3
MIN_MEMORY, MAX_MEMORY = 10**6, 1 << 60
ENDLESS = 1 << 60
"""No run gets to a count so large, and sums of a few still fit in 64 bits."""
MAX_WORKERS = 4096
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
MEMORY_LIMITS = ("{}/memory.max", "{}/memory.high", "memory/{}/memory.limit_in_bytes")
"""In versions 2 and 1 of control groups."""

NUMBER = r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "": 1}


class Limits:
    def __init__(
        self,
        max_time: float | str | None = None,
        max_batches: int | None = None,
        batch_size: int | None = None,
        memory: int | str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if not isinstance(scheduler, str | None):
            raise InputError(f"scheduler must be a Dask scheduler's address, not {scheduler!r}.")
        self.max_time = math.inf if max_time is None else seconds(max_time)
        self.max_batches = None if max_batches is None else whole(max_batches, "max_batches", 1)
        self.batch_size = None if batch_size is None else whole(batch_size, "batch_size", 1)
        self.memory = memory_bytes(memory)
        self.workers = (
            cores() if workers is None else min(whole(workers, "workers", 1), MAX_WORKERS)
        )
        self.scheduler = scheduler


def whole(value: object, name: str, least: int) -> int:
    if isinstance(value, float) and value.is_integer():  # such as 1e6
        value = int(value)
    try:
        number = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        number = least - 1
    if number < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return min(number, ENDLESS)


def listed(items: Iterable[Item], wanted: str) -> list[Item]:
    if not isinstance(items, str | bytes):
        try:
            iterator = iter(items)
        except TypeError:
            pass
        else:
            return list(iterator)
    raise InputError(f"Give {wanted}, not {items!r:.60}.")


def path_text(path: str | os.PathLike[str], name: str) -> str:
    with suppress(TypeError, UnicodeError):
        if b"\0" not in os.fsencode(path):
            return os.fsdecode(path)
    raise InputError(f"{name} must be a path, as text or a pathlib.Path, without NUL characters.")


def seconds(duration: float | str) -> float:
    if not isinstance(duration, str):
        if isinstance(duration, Real) and duration >= 0:
            with suppress(OverflowError):
                return float(duration)
    elif re.fullmatch(
        rf"(\s*{NUMBER}\s*(ms|s|min|m|h|d))+|{NUMBER}", text := duration.strip().lower()
    ):
        return sum(
            float(n) * SECONDS[unit] for n, unit in re.findall(rf"{NUMBER}\s*([a-z]*)", text)
        )
    raise InputError(f"Cannot read the time {duration!r:.60}. Write it like 90s, 10m, 1h30m or 2d.")


def memory_bytes(size: int | str | None) -> int:
    """`GB` is 10^9 bytes, as in all output, and `GiB` is 2^30."""
    if size is None:
        return int(_machine_memory() * MEMORY_SHARE)
    match = re.fullmatch(rf"{NUMBER}\s*(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match:
        raise InputError(f"Cannot read the memory size {size!r}. Write it like 512MB or 2GB.")
    total = float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    if total < MIN_MEMORY:
        raise InputError(f"The memory size {size!r} is too small: give at least 1MB.")
    if total > MAX_MEMORY:
        raise InputError(f"The memory size {size!r:.60} is more than any machine has.")
    return int(total)


def _machine_memory() -> int:
    """systemd and Slurm limit a control group above the process's own; Docker limits the top."""
    import psutil

    sizes, groups = [int(psutil.virtual_memory().total)], []
    with suppress(OSError):
        groups = re.findall(r"(?m)^\d+:(?:memory)?:/(.*)", OWN_CGROUPS.read_text(errors="replace"))
    for group in map(Path, groups):
        for folder, limit in itertools.product((group, *group.parents), MEMORY_LIMITS):
            with suppress(ValueError, OSError):
                sizes.append(int((CGROUPS / limit.format(folder)).read_text()))
    return min(sizes)


def cores() -> int:
    import loky

    return int(loky.cpu_count())
