"""The progress line in a log."""

import negastore
from negastore.cli.progress import ProgressLine


def test_a_long_list_shows_its_count_and_does_not_flood_the_log(capsys):
    line = ProgressLine()
    notes = [None, "looking for a win in 3 plies", "looking for a win in 5 plies", "storing"]
    for step in range(4000):
        note = "reconnecting" if step == 3001 else notes[step % 4]
        line(negastore.Progress("", -1, 1, step // 4, 1000, 0, 0, 0, 0, 0, step / 100, 0, note))
    log = capsys.readouterr().err.splitlines()
    assert 5 < len(log) < 15
    assert all("/1,000 solved" in entry for entry in log)
    assert any("750/1,000 solved" in entry and "reconnecting" in entry for entry in log)
