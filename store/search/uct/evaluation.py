"""Waves whose leaves are scored by a user's evaluator, and expanded at once."""

import numpy as np

from ...graph.statistics import Descents
from ...rules.interface import Expansion
from ...values import Array, Id, as_mean
from ..job import Job
from .descent import Policy, descend, staying, without_repeats
from .leaves import Evaluator, Leaves
from .provenance import Provenance, name_of
from .scoring import EvaluatorError, Scores, score

WAVE_SHARE = 8
"""A wave is at most this fraction of the root's visits. Networks are faster on larger ones."""
SMALL_WAVE = 8
"""Up to this size, it may be half of them: a wave's own cost is that of dozens of leaves."""
PYTHON_WAVE_LIMIT = 256


class Evaluation:
    def __init__(
        self, job: Job, ucb: float, puct: float, evaluator: Evaluator, provenance: Provenance | None
    ) -> None:
        """`provenance` is None for a store without statistics."""
        self._job, self._evaluator, self._provenance = job, evaluator, provenance
        loops = job.rules.identity.loops
        self._ucb, self._puct = Policy(ucb, False, loops), Policy(puct, True, loops)

    def size(self, visits: int) -> int:
        size = max(visits // WAVE_SHARE, min(visits // 2, SMALL_WAVE), 1)
        return size if self._job.rules.compiled else min(size, PYTHON_WAVE_LIMIT)

    def run(self, root: Id, visits: int, count: int) -> int:
        job, graph = self._job, self._job.graph
        if visits == 0:
            descents = staying(graph, root)
        else:
            policy = self._puct if self._provenance and self._provenance.has_priors else self._ucb
            descents = without_repeats(graph, descend(graph, root, count, policy))
        try:
            self._count(descents, sample=visits & (visits - 1) == 0)
        except EvaluatorError:
            graph.statistics.abandon_descents()
            if job.budget.playouts:
                job.finish(None)  # the waves before this one may have been costly
            raise
        return len(descents.heads)

    def _count(self, descents: Descents, *, sample: bool) -> None:
        job, graph, slots = self._job, self._job.graph, descents.heads["slot"]
        nodes = graph.nodes(slots)
        results = as_mean(nodes.low, graph.extreme)
        new = (nodes.low < nodes.high) & ~descents.heads["looped"]
        if not new.any():
            graph.statistics.back_up(descents, results)
            return
        slots, bare = slots[new], nodes.leaf[new]
        found = job.rules.expand(states := graph.states(slots))
        results[new], priors = self._score(Leaves(job.rules, states, found), sample=sample)
        graph.statistics.back_up(descents, results)
        job.expand(slots[bare], is_work=False, found=_moves_of(found, bare))
        if priors is not None:
            graph.load_edges(slots)
            parents, children = np.repeat(slots, found.counts), graph.find(found.keys)
            graph.statistics.add_priors(parents, children, found.same_player, priors)

    def _score(self, leaves: Leaves, *, sample: bool) -> Scores:
        scores = score(self._evaluator, leaves)
        has_priors = scores.priors is not None
        provenance = self._provenance or Provenance(
            name_of(self._evaluator), has_priors, {}
        ).with_common(self._evaluator, self._job.rules, leaves._states)
        if has_priors != provenance.has_priors:
            raise EvaluatorError("The evaluator must return priors at every call, or at none.")
        if (sample or self._provenance is None) and (
            new := provenance.sampling(leaves, scores)
        ) != provenance:
            self._provenance, self._job.graph.metadata.provenance = new, new.encode()
        return scores


def _moves_of(found: Expansion, chosen: Array) -> Expansion:
    if chosen.all():
        return found
    rows = np.repeat(chosen, found.counts)
    arrays = found.moves[rows], found.same_player[rows], found.keys[rows], found.states[rows]
    return Expansion(found.counts[chosen], *arrays, found.names)
