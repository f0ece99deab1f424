"""The rules for finality, holding and means are the same in Python and in the views."""

import itertools

import pytest

import negastore
from negastore.graph.bounds import clamped, holds, is_final
from negastore.values import INFINITY
from tests.faults import stores

BEST, HOLD = 1, 2


@pytest.mark.parametrize("extreme", [2, INFINITY])
def test_python_and_the_views_agree(db, extreme):
    values = [-extreme, -1, 0, 1, extreme]
    nodes = [
        {"low": low, "high": high, "low_reach": ceiling, "high_reach": floor, "mean": mean}
        for low, high in itertools.combinations_with_replacement(values, 2)
        for ceiling, floor in [(INFINITY, -INFINITY), *itertools.product(values, repeat=2)]
        for mean in (-0.75, 0.75)
        if low <= ceiling and floor <= high and low < INFINITY and high > -INFINITY
    ]
    negastore.open(db, f"external:max_value={'none' if extreme == INFINITY else extreme}").close()
    statements = ["BEGIN"]
    for number, node in enumerate(nodes, 1):
        low, high, ceiling, floor, mean = node.values()
        statements += [
            f"INSERT INTO ns_node VALUES ({number}, {number}, {BEST}, {low}, {high}, 0, 1, 0, '')",
            f"INSERT INTO ns_tally VALUES ({number}, 1, 1, {mean}, {mean})",
        ]
        if (ceiling, floor) != (INFINITY, -INFINITY):
            statements.append(f"INSERT INTO ns_reach VALUES ({number}, {HOLD}, {ceiling}, {floor})")
    query = "SELECT final, best_key, mean FROM positions ORDER BY key"
    *_, rows = stores.execute(db, *statements, "COMMIT", query)
    assert rows == [
        (is_final(n), HOLD if holds(n) else BEST, clamped(n["mean"], n["low"], n["high"], extreme))
        for n in nodes
    ]
    assert len({row[:2] for row in rows}) == 4
