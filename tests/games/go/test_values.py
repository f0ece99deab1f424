"""Empty boards, against values computed from the definition of the rules."""

import pytest

import negastore

BOUNDS = {
    (3, 1): (3, 3),
    (4, 1): (4, 4),
    (5, 1): (-5, 5),
    (2, 2): (-4, 4),
    (3, 2): (-6, 6),
    (4, 2): (8, 8),
    (3, 3): (9, 9),
    (5, 2): (10, 10),
    (4, 3): (4, 12),
}
SIZES = [pytest.param(*size, marks=[pytest.mark.slow] * (size[0] * size[1] > 9)) for size in BOUNDS]


@pytest.mark.parametrize("strategy", ["proof", "full"])
@pytest.mark.parametrize(("width", "height"), SIZES)
def test_small_boards_come_out_final(new_sqlite, width, height, strategy):
    with negastore.open(new_sqlite(), f"go:width={width},height={height}") as store:
        root = store.solve(strategy=strategy)
    assert (root.low, root.high, root.final) == (*BOUNDS[width, height], True)


@pytest.mark.parametrize(("komi", "value"), [(8.5, 1), (9, 0), (9.5, -1)])
def test_komi_on_three_by_three(new_sqlite, komi, value):
    with negastore.open(new_sqlite(), f"go:width=3,height=3,komi={komi}") as store:
        assert store.solve().value == value
