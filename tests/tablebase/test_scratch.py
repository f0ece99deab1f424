"""A build stopped at every step, with its scratch lost, damaged, moved or out of room."""

import errno
import itertools
import random
import re
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

import negastore
from negastore.search import budget
from negastore.tablebase.build import forecast, scratch
from tests.faults import stores
from tests.tablebase.spilling import Tiered, TieredKernels
from tests.tablebase.test_against_reference import assert_tablebase

pytestmark = pytest.mark.usefixtures("spilling", "trusting")
BUILD = {"strategy": "tablebase", "workers": 2}
GAMES = [TieredKernels(5, True), Tiered(4, True)]


def files(folder):
    return sorted(Path(folder).rglob("*.scratch"))


def stop_after(chances):
    answers = iter([True] * chances)
    return lambda _: next(answers, False)


@pytest.fixture(autouse=True)
def _many_chances(monkeypatch):
    monkeypatch.setattr(budget, "PROGRESS_SECONDS", 0)


@pytest.mark.parametrize("game", GAMES)
def test_each_run_keeps_its_step_and_only_the_files_that_it_needs(db, game, tmp_path, caplog):
    (folder := tmp_path / "work").mkdir()
    phases, most = set(), 0
    with negastore.open(db, game) as store:
        for _ in range(400):
            root = store.solve(
                **BUILD, work_dir=folder, batch_size=1 + 4 * ("://" in db), max_batches=1,
                progress=lambda report: phases.add(report.phase),
            )  # fmt: skip
            most = max(most, len(files(folder)))
            if root.run.stopped == "done":
                break
        assert_tablebase(store, game.model)
        assert sum(run for (run,) in stores.execute(db, "SELECT expanded FROM ns_run")[0]) == (
            1 + store.status().tablebases[0].positions
        )
    assert phases >= {"expanding", "solving", "packing"}
    assert (most > 10, [*folder.iterdir()], caplog.messages) == (True, [], [])


@pytest.mark.parametrize("game", GAMES)
def test_lost_or_damaged_scratch_is_made_again(new_sqlite, game, every, caplog):
    for chances in every(11, itertools.count(3, 4)):
        chance = random.Random(chances)
        with negastore.open(db := new_sqlite(), game) as store:
            if store.solve(**BUILD, progress=stop_after(chances)).run.stopped == "done":
                break
            left = files(f"{db}-work")
            for path in chance.sample(left, min(len(left), chance.choice([1, 3, 1000]))):
                if chance.random() < 0.7:
                    path.write_bytes(path.read_bytes()[::-1])
                else:
                    path.unlink()
            store.solve(**BUILD)
            assert_tablebase(store, game.model)
        assert not Path(f"{db}-work").exists()
    assert "being made again" in caplog.text


def test_finished_tiers_outlast_their_scratch(new_sqlite):
    with negastore.open(db := new_sqlite(), game := GAMES[0]) as store:
        seen = []
        while len({one.note.split(":")[0] for one in seen if one.phase == "packing"}) < 3:
            step = store.solve(**BUILD, batch_size=4, max_batches=1, progress=seen.append)
            assert step.run.stopped == "limit"
        shutil.rmtree(f"{db}-work")
        expanded = store.solve(**BUILD).run.expanded
        assert 0 < expanded < store.status().tablebases[0].positions
        assert_tablebase(store, game.model)


def test_a_full_disk_at_every_write_loses_nothing(new_sqlite, monkeypatch, every):
    put, game = scratch.Writer.put, GAMES[0]

    def failing(writer, words):
        if next(writes) == step:
            with writer._scratch.explained():
                raise OSError(errno.ENOSPC, "No space left on device")
        put(writer, words)

    monkeypatch.setattr(scratch.Writer, "put", failing)
    for step in every(61, itertools.count()):
        writes = itertools.count()
        with negastore.open(new_sqlite(), game) as store:
            try:
                store.solve(**BUILD)
                break
            except negastore.StorageError as error:
                assert re.search(r"No space left.*is kept.*--work-dir", str(error))  # noqa: PT017
            step = -1
            store.solve(**BUILD)
            assert sum(run.expanded for run in store.status().runs) == (
                1 + store.status().tablebases[0].positions
            )
            assert_tablebase(store, game.model)
    assert step > 60


def test_the_folder_is_remembered_or_changed_and_never_shared_with_a_copy(
    new_sqlite, tmp_path, caplog
):
    first, second = folders = tmp_path / "first", tmp_path / "second"
    steps = {"batch_size": 8, "max_batches": 1, **BUILD}
    with negastore.open(db := new_sqlite(), game := GAMES[1]) as store:
        with pytest.raises(negastore.InputError, match="--work-dir must be a folder"):
            store.solve(**steps, work_dir=first)
        for folder in folders:
            folder.mkdir()
            (folder / "mine.txt").touch()
        store.solve(**steps, work_dir=first)
        store.solve(**steps)
        assert (bool(files(first)), files(f"{db}-work")) == (True, [])
        store.solve(**steps, work_dir=second)
        assert (files(first), bool(held := files(second)), caplog.messages) == ([], True, [])

        negastore.copy(db, copied := new_sqlite())
        with negastore.open(copied, game) as other:
            other.solve(**BUILD, work_dir=second)
            assert_tablebase(other, game.model)
        assert files(second) == held
        caplog.clear()
        store.solve(**BUILD)
        assert_tablebase(store, game.model)
    assert [path.name for folder in folders for path in folder.iterdir()] == ["mine.txt"] * 2
    assert caplog.messages == []


def test_a_damaged_record_starts_the_build_again(new_sqlite, caplog):
    with negastore.open(db := new_sqlite(), game := GAMES[1]) as store:
        store.solve(**BUILD, batch_size=8, max_batches=2)
        stores.execute(db, "UPDATE ns_work SET data = substr(data, 2) WHERE kind = 1")
        store.solve(**BUILD)
        assert_tablebase(store, game.model)
    assert "record of this build is damaged" in caplog.text


def test_a_build_foresees_its_size_and_stops_before_the_disk_is_full(
    new_sqlite, monkeypatch, caplog
):
    monkeypatch.setattr(scratch, "MOST_ROWS", 4096)
    monkeypatch.setattr("negastore.tablebase.blocks.MOST_POSITIONS", 4096)
    monkeypatch.setattr(forecast, "INTERVAL", 0)
    monkeypatch.setattr(forecast, "LEAST_FREE", 1000)
    db, notes, disk = new_sqlite(), [], 60_000

    def usage(_):
        used = 0
        for path in files(f"{db}-work"):
            with suppress(FileNotFoundError):  # another thread deletes them
                used += path.stat().st_size
        return SimpleNamespace(free=disk - used)

    monkeypatch.setattr(forecast, "shutil", SimpleNamespace(disk_usage=usage))
    options = {"strategy": "tablebase", "workers": 1, "progress": notes.append}
    with negastore.open(db, "connect4:width=4,height=4") as store:
        with pytest.raises(
            negastore.StorageError, match=r"has only .* left\. What is done is kept"
        ):
            store.solve(**options)
        assert "heading for about" in caplog.text
        disk = 10**9
        assert store.solve(**options).run.expanded < (
            whole := store.status().tablebases[0].positions
        )
    text = "\n".join(str(report.note) for report in notes)
    guesses = re.findall(r"expanding tier 1[0-3]: .* about ([\d,]+) in all", text)
    assert any(report.seconds_left for report in notes)
    assert guesses
    for guess in re.findall(r"about ([\d,]+) in all", text):
        assert int(guess.replace(",", "")) < 100 * whole
    assert all(whole / 2 < int(guess.replace(",", "")) < 2 * whole for guess in guesses)


def test_the_scratch_of_later_tiers_is_free_when_the_largest_is_solved():
    alone = forecast.most_disk([1000], 1000, 5)
    assert forecast.most_disk([1000, 100, 100], 1200, 5) == alone + 200
    assert forecast.most_disk([100, 100, 1000], 1200, 5) == alone + 5 * 200
    assert forecast.most_disk([1] * 1000, 1000, 5) == pytest.approx(5 * 1000, rel=0.01)
