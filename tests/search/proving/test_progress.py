"""What a long proof says of itself."""

import re

import pytest

import negastore
from negastore.search.proving import alpha_beta
from negastore.search.proving.forecast import Level, OtherTests, nodes_left
from negastore.search.proving.progress import rough
from tests import commands

GAME = "connect4:width=8,height=6"
SLOWLY = {"probe_nodes": 3000, "batch_size": 40, "workers": 1}


@pytest.fixture(autouse=True)
def surveyed_at_each_step(monkeypatch):
    for name in ("FIRST_SURVEY_SECONDS", "SURVEY_SECONDS"):
        monkeypatch.setattr(alpha_beta, name, 0)


def test_a_stopped_run_says_how_far_it_got_and_resumes_that_line(db):
    with negastore.open(db, GAME) as store:
        run = store.solve("87", max_batches=2, **SLOWLY).run
        logged = store.status().runs[-1]
        line, refuted, replies = re.match(r"after (.*), (\d+) of (\d+) replies", run.note).groups()
        assert int(refuted) < int(replies) == len(store.query("87" + line.replace(" ", "")).moves)
    assert (logged.note, logged.seconds_left, logged.phase) == (run.note, run.seconds_left, None)
    assert run.note in commands.run("status", db).stdout
    with negastore.open(db) as store:
        again = store.solve("87", max_batches=1, **SLOWLY).run
    assert again.note.startswith(f"after {line[0]}")


def test_the_time_left_comes_with_its_range_and_goes_at_the_end(monkeypatch):
    monkeypatch.setattr("negastore.search.budget.PROGRESS_SECONDS", 0)
    seen = []
    with negastore.open(":memory:", "connect4:width=6,height=5") as store:
        run = store.solve(probe_nodes=1500, workers=1, progress=seen.append).run
    assert (run.seconds_left, run.note, seen[0].seconds_left, seen[-1].note) == (None,) * 4
    timed = [one for one in seen if one.seconds_left is not None]
    assert len(timed) > 3
    assert all(re.search(r"about \d+ \w+ left \(\d+ \w+ to \d+ \w+\)$", one.note) for one in timed)
    assert any("too early to tell" in (one.note or "") for one in seen)


def test_the_forecast_follows_the_replies_that_are_left():
    def middle(refuted, left, tests=0):
        replies = Level([10**6] * refuted, [5 * 10**5] + [0] * left, False)
        line = [Level([], [10**6 * refuted, 0, 0], False), replies]
        return nodes_left(line, OtherTests([], tests, tests), 10**5)[1]

    assert middle(20, 0) < middle(10, 10) < middle(10, 30) < 10**8
    assert middle(10, 10, tests=3) > 1.5 * middle(10, 10)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.2, "1 s"), (94, "94 s"), (754, "13 min"), (40_000, "11 h"), (2e7, "230 days")],
)
def test_times_are_rounded(seconds, text):
    assert rough(seconds) == text
