"""The benchmarks' own instruments."""

import sys

import pytest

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
