"""Games with tiers, and settings under which a graph of twenty nodes is beyond memory."""

import random

import numpy as np

from negastore.rules.interface import Tiers
from negastore.rules.kernels.guarded import GuardedRules
from negastore.tablebase import blocks
from negastore.tablebase.build import expanding, forwards, retrograde, runner, runs, scratch
from tests.search.models import Kernels, Plain


def spill(monkeypatch):
    """Many files, ranges, blocks and tasks. Of the moves, a few bytes stay in memory."""
    for module, name, value in [
        (blocks, "MOST_POSITIONS", 3), (scratch, "INLINE_BYTES", 0), (scratch, "MOST_ROWS", 8),
        (runs, "LEAST_STEP", 2), (runner, "SMALL_ROWS", 0), (expanding, "SMALL_SECONDS", 0),
        (forwards, "MOST_SMALL_RUNS", 4), (retrograde, "SHARED_PAGES", 0),
        (retrograde, "WAVE_SECONDS", 0), (retrograde, "SPENT_SHARE", 0),
        (retrograde, "check_memory", lambda *_: 700),
    ]:  # fmt: skip
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(GuardedRules, "tiers", property(tiers_of_kernels))


def true_tiers(model, seed):
    """A move never leads to a node from which more can be reached. Some of those sizes merge."""
    chance, sizes = random.Random(seed), {node: len(model.reachable(node)) for node in model.moves}
    tiers, tier, rise = {}, chance.randint(-9, 9), chance.choice([0.3, 1])
    for size in sorted({*sizes.values()}, reverse=True):
        tiers[size] = tier = tier + (chance.random() < rise) * chance.choice([1, 10**15])
    return {node: tiers[size] for node, size in sizes.items()}


class Tiered(Plain):
    def __init__(self, seed: int, loops: bool):
        super().__init__(seed, loops)
        self.tiers = true_tiers(self.model, seed)

    def tier(self, node):
        return self.tiers[node]


class TieredKernels(Kernels):
    """Compiled rules make their moves twice. `spill` lends them tiers, as built-in games have."""


def tiers_of_kernels(rules):
    if not isinstance(game := rules.game, TieredKernels):
        return None
    if "lent" not in vars(rules):
        tiers = true_tiers(game.model, game.seed)
        rules.lent = np.array([tiers.get(name, 0) for name in game.names])
    return Tiers('{"tier": ["a", "a"]}', lambda states: rules.lent[states[:, 0]])
