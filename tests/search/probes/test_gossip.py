"""What the processes that probe a plain class tell each other."""

import os
import pickle
import subprocess
import sys

import pytest

from negastore.rules.registry import load
from negastore.rules.results import VALUES
from negastore.search.probes import Question, prober_for
from negastore.search.probes.interpreted import pickling
from negastore.values import INFINITY
from tests.search.models import Plain, plies_to_win
from tests.search.probes.test_null_window import MEGABYTE, probe

KAYLES = """
class Kayles:
    max_value, loops = 1, False

    def start(self):
        return "x" * 12

    def moves(self, row):
        return [(at, n) for at in range(12) for n in (1, 2) if row[at : at + n] == "x" * n]

    def play(self, row, move):
        return row[: move[0]] + "." * move[1] + row[sum(move) :]

    def value(self, row):
        return None if "x" in row else -1

    def symmetries(self, row):
        return [row[::-1]]
"""
HEAPS = """
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

class Side(Enum):
    LEFT, RIGHT = 1, 2

{head}
    sizes: tuple
    side: Side

class Game:
    max_value, loops = 1, False

    def start(self):
        return Heaps((3, 4, 5), Side.LEFT)

    def moves(self, at):
        return [(n, left) for n, size in enumerate(at.sizes) for left in range(size)]

    def play(self, at, move):
        sizes = (*at.sizes[: move[0]], move[1], *at.sizes[move[0] + 1 :])
        return Heaps(sizes, Side.RIGHT if at.side is Side.LEFT else Side.LEFT)

    def value(self, at):
        return None if any(at.sizes) else -1
"""
TELLER = """
import sys, numpy as np
from negastore.rules.registry import load
from negastore.search.probes import Question, prober_for

rules = load(sys.argv[1])
prober = prober_for(rules, 2**24)
prober.gossip(1)
prober.probe(rules.parse(rules.start())[None], Question(-1, 1), None, np.zeros(1, np.uint8))
sys.stdout.buffer.write(prober.gossip(1))
"""


@pytest.mark.parametrize("loops", [False, True])
def test_two_that_take_turns_stay_right_and_spare_each_other(loops, every, trusting):
    alone = together = 0
    for seed in every(5, range(30)):
        rules = load(game := Plain(seed, loops, seed % 3 == 0 and not loops))
        question = Question.at_least(1, 70) if loops else Question(-INFINITY, INFINITY)
        truth = plies_to_win(game.model, 1) if loops else game.model.bounds()
        telling, apart = ([prober_for(rules, MEGABYTE) for _ in range(2)] for _ in range(2))
        for prober in telling:
            prober.gossip(1)
        for turn, name in enumerate(game.model.moves):
            found, nodes, _ = probe(telling[turn % 2], rules, [name], question)
            if loops:
                assert found.plies[0] == (truth[name, True] if truth[name, True] <= 70 else 0)
            else:
                assert (found.low[0], found.high[0]) == truth[name]
            if (gossip := telling[turn % 2].gossip(1)) is not None:
                telling[1 - turn % 2].overhear(gossip)
            together += nodes[0]
            alone += probe(apart[turn % 2], rules, [name], question).nodes[0]
    assert together < 0.9 * alone


def test_it_serves_a_process_whose_strs_have_other_hashes(tmp_path, trusting):
    (file := tmp_path / "kayles.py").write_text(KAYLES)
    command, rules = [sys.executable, "-c", TELLER, f"{file}:Kayles"], load(f"{file}:Kayles")
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    gossip = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    (hearer := prober_for(rules, 2**24)).overhear(gossip)
    found, nodes, _ = probe(hearer, rules, [rules.start()], Question(-1, 1))
    assert (found.low[0], nodes[0] < 50, len(pickle.loads(gossip)[2]) > 200) == (1, True, True)
    assert probe(prober_for(rules, 2**24), rules, [rules.start()], Question(-1, 1)).nodes[0] > 500


@pytest.mark.parametrize(
    "head", ["class Heaps(NamedTuple):", "@dataclass(frozen=True, slots=True)\nclass Heaps:"]
)
def test_positions_arrive_in_the_hearers_own_classes(head, tmp_path, trusting):
    """Loading a file again makes new classes, as a worker process does."""
    (file := tmp_path / "heaps.py").write_text(HEAPS.format(head=head))
    first, second = (load(f"{file}:Game") for _ in range(2))
    teller, hearer = (prober_for(rules, 2**24) for rules in (first, second))
    teller.gossip(1)
    told, searched, _ = probe(teller, first, [first.start()], Question(-1, 1))
    hearer.overhear(teller.gossip(1))
    heard, nodes, _ = probe(hearer, second, [second.start()], Question(-1, 1))
    assert (heard.low[0], heard.best_key[0]) == (1, told.best_key[0])
    assert nodes[0] == 0 < searched[0]
    own = second.game.start()
    children = [entry[2] for entry in hearer.entries.tables[VALUES].values() if entry[2]]
    assert {(type(one), type(one.side)) for one in children} == {(type(own), type(own.side))}


def test_a_class_that_the_hearer_could_not_match_is_not_told():
    class Stranger:
        pass

    with pytest.raises(pickle.PicklingError):
        pickling.dumps([Stranger()], {})
    with pytest.raises(KeyError):
        pickling.loads(pickling.dumps([Stranger()], {"Stranger": Stranger}), {})
