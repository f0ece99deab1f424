import pytest

from negastore.limits import memory_bytes, seconds


@pytest.mark.parametrize(
    ("text", "expected"),
    [("90", 90), ("1.5s", 1.5), ("10m", 600), ("1h30m", 5400), ("2D", 172_800), ("250 ms", 0.25)],
)
def test_times(text, expected):
    assert seconds(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("64MB", 64 << 20), ("2g", 2 << 30), ("1.5 GiB", 3 << 29), (1 << 22, 1 << 22)],
)
def test_memory_sizes(text, expected):
    assert memory_bytes(text) == expected
