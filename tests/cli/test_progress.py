"""The progress line in a log."""

import negastore
from negastore.cli.progress import ProgressLine


def test_a_long_list_shows_its_count_and_does_not_flood_the_log(capsys):
    line = ProgressLine()
    phases = [None, "shortest", "shortest", "storing the proof"]
    for step in range(4000):
        phase = "reconnecting" if step == 3001 else phases[step % 4]
        figures = step // 4, 1000, 0, 0, 0, 0, 0, step / 100, 0
        line(negastore.Progress("", -1, 1, *figures, phase and f"{phase}, step {step}", phase))
    log = capsys.readouterr().err.splitlines()
    assert 5 < len(log) < 15
    assert all("/1,000 solved" in entry for entry in log)
    assert any("750/1,000 solved" in entry and "reconnecting" in entry for entry in log)
