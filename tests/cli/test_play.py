"""`negastore play`, and the moves that it makes."""

import functools
import json
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import negastore
from negastore.api import thinking
from negastore.cli import opponent, playing
from tests import commands
from tests.api.test_thinking import AMPLE
from tests.reference import Model, long_model


def play(db, typed, *options, **more):
    return commands.run("play", db, "--think", AMPLE, *options, input=typed, **more)


def test_it_hurries_and_resists_as_the_reference_does(every, new_sqlite, tmp_path, trusting):
    for seed in every(8, range(24)):
        model = long_model(seed, loops=seed % 3 > 0, max_value=[1, 3][seed % 2])
        values, distances = model.results(), model.distances()
        with negastore.open(new_sqlite(), model.write(tmp_path / "graph.json")) as store:
            store.solve("n3", proof_nodes=0)
            for name in list(model.moves)[:10]:
                move = opponent.best_move(store.choose(name, think=AMPLE))
                assert values[move.position] * (1 if move.same_player else -1) == values[name]
                if name in distances:
                    assert distances[move.position] == distances[name] - 1


def test_a_win_ends_the_game_even_if_its_length_is_never_found(
    every, new_sqlite, tmp_path, trusting, monkeypatch
):
    monkeypatch.setattr(thinking, "EVERYTHING", thinking.VALUE)
    won = [m for seed in range(40) if (m := long_model(seed, max_value=3)).results()["n0"] > 0]
    for model in every(6, won):
        with negastore.open(new_sqlite(), model.write(tmp_path / "graph.json")) as store:
            store.solve_many(["n0", "n4"], proof_nodes=0)
            choose = functools.cache(lambda name, s=store: s.choose(name, think=AMPLE).best_move)
            least, endless = model.worst_outcomes("n0", choose)
        assert least >= model.results()["n0"]
        assert not endless


def test_a_loss_of_unknown_length_is_not_made_quick(new_sqlite, monkeypatch):
    """Any move but a block in column 4 loses at once."""
    monkeypatch.setattr(thinking, "HURRY_SHARE", 0)
    with negastore.open(new_sqlite(), "connect4") as store:
        store.solve("41414")
        assert store.choose("41414", think=AMPLE).best_move == "4"


def test_a_loss_at_once_is_seen_when_there_is_no_time_to_measure_it(new_sqlite, monkeypatch):
    """Only the block is measured in time."""
    work, answered = thinking._TimedScratchStore.work, []

    def hasty(self, text, *arguments):
        found = work(self, text, *arguments)
        answered.append(text)
        moves = [replace(move, distance=None) for move in found.moves]
        return replace(found, moves=moves, distance=5 if text == "414144" else None)

    with negastore.open(new_sqlite(), "connect4") as store:
        store.solve("41414")
        monkeypatch.setattr(thinking, "HURRY_SHARE", 0)
        monkeypatch.setattr(thinking._TimedScratchStore, "work", hasty)
        assert store.choose("41414", think=AMPLE).best_move == "4"
    assert "414144" in answered


def test_a_distance_is_given_only_once_its_line_counts_down(new_sqlite, monkeypatch):
    with negastore.open(new_sqlite(), "connect4") as store:
        with monkeypatch.context() as out_of_time:
            out_of_time.setattr("negastore.search.shortest.search.record_line", lambda *_: None)
            found = store.query("414144511", think=AMPLE)
        assert (found.value, found.distance) == (-1, None)
        found = store.query("414144511", think=AMPLE)
        for plies in range(12, 0, -1):
            assert found.distance == plies
            found = store.query(opponent.best_move(found).position, think=0)


def test_a_game_with_mistakes_a_hint_and_a_move_taken_back(solved):
    stored = Path(db := solved("tictactoe")).read_bytes()
    done = play(db, "undo\nz9\n\nb2\nundo\nA2\nhint\nquit\nb2\n", "--json")
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [turn["by"] for turn in turns] == ["you", "store"] * 2
    assert turns[2] == {"by": "you", "move": "a2", "position": "a2"}
    assert turns[3]["position"] == f"a2 {turns[3]['move']}"
    for words in ("no move to take back", "'z9' is not a legal move", "Your side draws", "a b c"):
        assert words in done.stderr
    assert done.stderr.count("The legal moves are a1, b1, c1, a2") == 2
    assert "guess" not in done.stderr
    assert Path(db).read_bytes() == stored


def test_extra_turns_sides_and_results(solved, tmp_path):
    moves = {"n0": [("a", True)], "a": [("undo", False)], "undo": [("b", True)]}
    model = Model(moves | {"b": [("end", False)]}, {"end": -2})
    db = solved(model.write(tmp_path / "turns.json"))
    assert play(db, "a\nundo\n").stdout.endswith("plays end.\n\nend\n\nThe store wins by 2.\n")
    assert play(db, "b\nend\n", "--side", "second").stdout.endswith("You win by 2.\n")
    assert play(db, "", "--moves", "a undo b end").stdout.endswith("The store wins by 2.\n")
    assert "Cannot read the time" in commands.run("play", db, "--think", "soon", status=2).stderr


def test_where_nothing_is_proven_it_guesses_and_says_so(solved):
    db = solved("mnk:m=7,n=7,k=5", max_batches=1, batch_size=1)
    done = commands.run("play", db, "--side", "second", "--think", 0.2, input="hint\n")
    assert done.stdout.count("which is a guess") == 2


def test_chess_is_played_in_san(solved):
    db = solved("chess", ladder := "7k/8/8/8/8/8/R7/1R4K1 w", max_batches=1, batch_size=1)
    done = play(db, "Kh7\nKg8\n", "--position", f"{ladder} - - 0 1 moves Ra7")
    assert "The legal moves are Kg8." in done.stdout
    assert "The store plays Rb8#." in done.stdout


def test_it_thinks_while_the_user_does(solved, monkeypatch):
    pondered, choose, replies = threading.Event(), negastore.Store.choose, []

    def watched(store, text, *, think, progress):
        if threading.current_thread() is threading.main_thread():
            return choose(store, text, think=think, progress=replies.append)
        if think > opponent.PONDERING[0]:
            pondered.set()
        return choose(store, text, think=AMPLE, progress=progress)

    class Slow:
        lines = iter(["b1\n", ""])
        isatty = staticmethod(lambda: False)

        def readline(self):
            pondered.wait()
            return next(self.lines)

    monkeypatch.setattr(negastore.Store, "choose", watched)
    monkeypatch.setattr(sys, "stdin", Slow())
    db = solved("tictactoe", "a1 b2 c3")
    playing.play(db, position="b2 a2")
    assert replies == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_at_the_prompt_ends_it_quietly(solved):
    with commands.start("play", solved("number"), "--json", stdin=-1) as process:
        assert "undo" in process.stderr.readline()
        while process.stderr.read(1) != ":":
            pass
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert "Traceback" not in process.stderr.read()
