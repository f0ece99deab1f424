"""Searches do no more work than they must. Work is counted, not timed."""

import negastore
from negastore.graph import finality
from negastore.search.proving import numbers
from tests.reference import Model, random_model


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_a_full_solve_below_a_finished_one_looks_at_nothing(new_sqlite, tmp_path, monkeypatch):
    model = random_model(9, 120)
    inner = sorted(model.reachable() & model.moves.keys())
    model.moves["above"] = [("n0", False)]
    with negastore.open(new_sqlite(), model.write(tmp_path / "graph.json")) as store:
        store.solve(strategy="full")
        passes = counting(monkeypatch, finality.Pass, "finish")
        answers = store.solve_many([*inner, "above"], strategy="full")
        assert store.verify().problems == []
    assert [(a.low, a.high, a.final) for a in answers] == [
        (*model.bounds()[a.position], True) for a in answers
    ]
    assert [done._size for (done,) in passes] == [0] * (len(inner) - 1) + [1]


def test_a_wide_root_is_not_counted_again_for_every_few_leaves(new_sqlite, tmp_path, monkeypatch):
    rounds, counts = counting(monkeypatch, numbers, "count_numbers"), []
    for width in (4000, 16_000):
        moves = {f"c{n}": [("end", False)] for n in range(width)}
        file = Model({"n0": [(child, False) for child in moves]} | moves, {"end": -1}, 1)
        with negastore.open(new_sqlite(), file.write(tmp_path / f"{width}.json")) as store:
            assert store.solve(probe_nodes=0).value == -1
        counts.append(len(rounds) - sum(counts))
    assert counts[1] < 1.5 * counts[0]


def test_progress_counts_expansions_whose_children_are_stored():
    from negastore.cli.progress import ProgressLine

    report = negastore.Progress("", -1, 1, 0, 1, 500, 300, 0, 0, 1, 2.0, 4096, None)
    assert "150 expanded/s" in ProgressLine()._text(report)
