"""What the processes that probe a plain class tell each other."""

import os
import pickle
import subprocess
import sys

import pytest

from negastore.rules.registry import load
from negastore.search.probes import Question, prober_for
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
