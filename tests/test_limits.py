import io
import os

import pytest

from negastore import limits
from negastore.limits import memory_bytes, seconds


@pytest.mark.parametrize(
    ("text", "expected"),
    [("90", 90), ("1.5s", 1.5), ("10m", 600), ("1h30m", 5400), ("2D", 172_800), ("250 ms", 0.25)],
)
def test_times(text, expected):
    assert seconds(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("64MB", 64 * 10**6), ("2g", 2 * 10**9), ("1.5 GiB", 3 << 29), (1 << 22, 1 << 22)],
)
def test_memory_sizes(text, expected):
    assert memory_bytes(text) == expected


@pytest.mark.parametrize(
    ("own", "limit"),
    [
        ("0::/", "memory.max"),
        ("0::/system.slice/solve.service", "system.slice/solve.service/memory.max"),
        ("0::/user.slice/run.scope", "user.slice/memory.high"),
        ("0::/slurm/job_7/step_0/task_0", "slurm/job_7/memory.max"),
        ("5:cpu:/a\n4:memory:/slurm/job_7/step_0", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("4:memory:/docker/unseen", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_default_memory_is_a_third_of_the_tightest_limit(tmp_path, monkeypatch, own, limit):
    files = {"own": own, "memory.max": "max", "memory.high": 900 << 20, "a/memory.max": 1 << 20}
    for name, content in (files | {limit: 300 << 20}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    assert memory_bytes(None) == 100 << 20


def test_the_default_workers_keep_to_a_containers_quota(monkeypatch):
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("os.path.exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        "builtins.open",
        lambda path, *rest, **more: (
            io.StringIO("250000 100000") if path == quota else real_open(path, *rest, **more)
        ),
    )
    assert limits.Limits().workers == 3
