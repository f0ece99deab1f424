"""The benchmarks' own instruments."""

import sys

import pytest

from benchmarks import tables
from benchmarks.bench import Bench, Figure
from benchmarks.processes import measure


def test_a_peak_of_memory_is_that_of_the_measured_process_alone():
    held = b"x" * (200 << 20)
    idle, busy = (
        measure([sys.executable, "-c", f"print(len(b'x' * {size}))"]) for size in (0, 100 << 20)
    )
    assert (idle.json, busy.json) == (0, 100 << 20)
    assert idle.megabytes < len(held) >> 20
    assert busy.megabytes - idle.megabytes == pytest.approx(100, abs=20)


def test_a_failed_process_is_not_a_measurement():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        measure([sys.executable, "-c", "1 / 0"])


def test_releases_take_turns_and_a_peer_runs_once(tmp_path, capsys):
    seconds, order = {"new": iter([3, 9, 2]), "old": iter([6, 1, 8])}, []

    def row(bench):
        order.append(bench.python)
        yield Figure("work", next(seconds[bench.python]), "C", lambda: order.append("peer") or 1.5)

    benches = [Bench(tmp_path, "new", Bench(tmp_path, "old")) for _ in range(3)]
    tables.show([row], benches, beside_release=True)
    assert order == ["new", "old", "old", "new", "new", "old", "peer"]
    assert "| row | work | 3.00 s | C | 1.50 s | 2.00 | 6.00 s | 0.50 |" in capsys.readouterr().out
