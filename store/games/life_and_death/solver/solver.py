"""The game's questions about values, put to the search as contests."""

import itertools
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from ....values import Array, widen
from ...go.points import join
from ...go.stones import NO_KO
from ..game import LifeAndDeath
from ..kernels import (
    ALIVE,
    ATTACKER,
    DEAD,
    DEFENDER,
    EVEN,
    KO,
    MAX_THREATS,
    PASS,
    SEKI,
    STATE_WORDS,
    TURN,
    Turn,
    read_turn,
)
from .nodes import ALL, DIES, LIVES, NO_MOVE, OPEN, STRICT, Outcome
from .parallel import ParallelSearch, Round
from .search import rate_moves, recall, record

ODDS = {KO: ALL, SEKI: -ALL, ALIVE: STRICT}
"""The defender gets at least a value by winning at these odds."""
MASTER_BITS = 255 << 24
WHOLE_BOARD = 2**128 - 1
PATTERNS = 64
LEARNT_WORK = 1_000_000
ORDERING_NODES = 20_000


class Decided(NamedTuple):
    low: int
    high: int
    child: Array | None
    """The state after a legal move that achieves `low`, if one is known."""
    nodes: int


class _Pattern(NamedTuple):
    """A win for the mover, which holds wherever the other side has more stones outside a zone."""

    turn: tuple[int, int]
    mine: int
    theirs: int
    outcome: Outcome


class _Rounds:
    """How far a contest has come, so that it can go on from there."""

    def __init__(self, number: int) -> None:
        self.provers, self.count, self.number, self.spoilt = [0, 1], 0, number, False


class FightSolver:
    """Its table lasts from call to call, and it takes one call at a time."""

    def __init__(self, game: LifeAndDeath, memory: int) -> None:
        self.game, self.threads = game, 1
        self._new_round = itertools.count(1).__next__
        self._parallel = ParallelSearch(game, memory, self._new_round)
        self.search = self._parallel.search
        self._unfinished: dict[tuple[bytes, int], _Rounds] = {}
        self._patterns: deque[_Pattern] = deque(maxlen=PATTERNS)

    def decide(self, state: Array, threshold: int, max_nodes: int, stop: Array) -> Decided:
        state = _whole(state)
        turn, child = read_turn(state), None
        least, most = _limits(turn)
        low, high, outcome = least, most, Outcome()
        if (odds := _odds(turn, threshold)) is not None and self._is_usual(state, turn):
            outcome = self._settle(state, odds, max_nodes, stop)
            if (state == self.game.first).all():
                outcome = self._with_best_ko(outcome, max_nodes, stop)
        counted = turn.master > ATTACKER
        if outcome.verdict == LIVES:
            won = [value for value, odds in ODDS.items() if counted or odds >= outcome.odds]
            low = min(max(won), most)
        elif outcome.verdict == DIES:
            lost = [value for value, odds in ODDS.items() if counted or odds <= outcome.odds]
            high = max({KO: DEAD, SEKI: KO, ALIVE: SEKI}[min(lost)], least)
        if outcome.verdict == LIVES + turn.attacker_moves and outcome.move != NO_MOVE:
            child = self.game.played(state, outcome.move)
        low, high = (-high, -low) if turn.attacker_moves else (low, high)
        return Decided(low, high, child, outcome.nodes)

    def effort(self, state: Array, threshold: int) -> int:
        state = _whole(state)
        odds = _odds(read_turn(state), threshold)
        tried = [] if odds is None else {odds, max(odds, -ALL)}
        return sum(int(self._recall(state, odds)["work"]) for odds in tried)

    def learn(self, state: Array, low: int, high: int) -> None:
        turn = read_turn(state := _whole(state))
        for threshold in range(DEAD + 1, ALIVE + 1):
            if (odds := _odds(turn, threshold)) is not None and not low < threshold <= high:
                node = self._recall(state, odds)
                if node["verdict"] == OPEN:
                    node["verdict"] = LIVES + ((low >= threshold) == turn.attacker_moves)
                    node["zone"], node["move"], node["work"] = 2**64 - 1, NO_MOVE, LEARNT_WORK
                    record(self.search)

    def order(self, state: Array) -> Array:
        game, state, never = self.game, _whole(state), np.zeros(1, np.uint8)
        children = {move: game.played(state, move) for move in game.legal(state)}
        best, threshold = None, ALIVE
        while threshold > DEAD:
            found = self.decide(state, threshold, ORDERING_NODES, never)
            if found.low >= threshold:
                best = found.child
                break
            threshold = min(threshold - 1, found.high)
        self._recall(state, 0)
        rate_moves(self.search)
        policy = self.search.network.policy

        def rank(move: int) -> tuple[bool, bool, int, float]:
            child = children[move]
            resistance = self.effort(child, -max(threshold, DEAD))
            stone = move < PASS
            chosen = best is not None and (child == best).all()
            return not chosen, not stone, -resistance * (best is None), -policy[move * stone]

        return np.array([children[move] for move in sorted(children, key=rank)])

    def contest(
        self, state: Array, odds: int, max_nodes: int, stop: Array | None = None
    ) -> Outcome:
        """It stays open if the budget runs out, or if neither side can force an end."""
        stop = np.zeros(1, np.uint8) if stop is None else stop
        node, spent = self._recall(state, odds), 0
        if node["verdict"] == OPEN and (known := self._by_pattern(state, odds)):
            return known
        name = state.tobytes(), odds
        rounds = self._unfinished.pop(name, None) or _Rounds(self._new_round())
        while node["verdict"] == OPEN and rounds.provers and spent < max_nodes and not stop[0]:
            prover, strict = rounds.provers[0], rounds.count > 1
            this = Round(prover, rounds.number, strict)
            count, spoilt = self._parallel.run(this, max_nodes - spent, stop, self.threads)
            spent, rounds.spoilt = spent + count, rounds.spoilt or spoilt
            if node["round"]:
                rounds.provers = rounds.provers[1:] + [prover] * rounds.spoilt
                rounds.count, rounds.number, rounds.spoilt = (
                    rounds.count + 1,
                    self._new_round(),
                    False,
                )
                node = self._recall(state, odds)
        if node["verdict"] == OPEN:
            if spent or rounds.count:
                self._unfinished[name] = rounds
            return Outcome(nodes=spent)
        outcome = Outcome(
            int(node["verdict"]), int(node["odds"]), int(node["move"]), join(*node["zone"])
        )
        self._keep_pattern(state, outcome)
        return outcome._replace(nodes=spent)

    def odds_against(self, state: Array, odds: int, verdict: int) -> float:
        """For an open contest: how many times as hard one verdict looks to prove as the other."""
        node = self._recall(state, odds)
        ratio = (float(node["proof"]) + 1) / (float(node["disproof"]) + 1)
        return ratio if verdict == LIVES + read_turn(state).attacker_moves else 1 / ratio

    def _settle(self, state: Array, odds: int, max_nodes: int, stop: Array) -> Outcome:
        """To rule out two eyes takes passes, and so has no zones. A kill may be quicker to find."""
        spent = 0
        if odds == STRICT:
            outcome = self.contest(state, -ALL, max_nodes, stop)
            if outcome.verdict == DIES or outcome.odds == STRICT:
                return outcome
            spent = outcome.nodes
        outcome = self.contest(state, odds, max_nodes - spent, stop)
        return outcome._replace(nodes=outcome.nodes + spent)

    def _with_best_ko(self, outcome: Outcome, max_nodes: int, stop: Array) -> Outcome:
        """If the first player wins only by a ko, give it the move that needs the fewest threats."""
        start = self.game.first
        attacking = read_turn(start).attacker_moves
        won, sign, spent = LIVES + attacking, -1 if attacking else 1, outcome.nodes
        if outcome.verdict != won or outcome.odds == STRICT or sign * outcome.odds <= -ALL:
            return outcome
        lead, tried = 0, set()
        while abs(lead) <= MAX_THREATS and lead not in tried:
            tried.add(lead)
            found = self.contest(start, sign * lead, max_nodes - spent, stop)
            spent += found.nodes
            if found.verdict == OPEN and (spent >= max_nodes or stop[0]):
                return Outcome(nodes=spent)
            if found.verdict == won:
                outcome = outcome._replace(move=found.move)
            lead += -1 if found.verdict == won else 1
        return outcome._replace(nodes=spent)

    def _recall(self, state: Array, odds: int) -> Any:
        """Make a position the first node, with all that the table says of it."""
        recall(self.search, state[:TURN], int(state[TURN]) & ~MASTER_BITS, odds)
        return self.search.nodes[0]

    def _is_usual(self, state: Array, turn: Turn) -> bool:
        """Text can ban a point that is no ko, where a stone would use no threat."""
        if turn.ko == NO_KO:
            return True
        return read_turn(self.game.played(state, turn.ko)).ko != NO_KO

    def _keep_pattern(self, state: Array, outcome: Outcome) -> None:
        turn = read_turn(state)
        if (
            outcome.verdict == LIVES + turn.attacker_moves
            and turn.ko == NO_KO
            and outcome.zone < WHOLE_BOARD
        ):
            pattern = _Pattern((turn.attacker_moves, turn.quiet), *_sides(state, turn), outcome)
            if pattern not in self._patterns:
                self._patterns.append(pattern)

    def _by_pattern(self, state: Array, odds: int) -> Outcome | None:
        """Zones spare the search most wrong moves, so the table lacks them. This finds them."""
        turn = read_turn(state)
        mine, theirs = _sides(state, turn)
        if turn.ko != NO_KO or turn.mover_delays:
            return None
        for known in self._patterns:
            changed = mine ^ known.mine | theirs ^ known.theirs
            spare = odds - known.outcome.odds
            if (
                known.turn == (turn.attacker_moves, turn.quiet)
                and not changed & known.outcome.zone | mine & ~known.mine
                and (spare <= 0 if turn.attacker_moves else spare >= 0)
            ):
                return known.outcome
        return None


def _whole(state: Array) -> Array:
    row: Array = widen(state[None], STATE_WORDS)[0, :STATE_WORDS].copy()
    return row


def _sides(state: Array, turn: Turn) -> tuple[int, int]:
    defending, attacking = join(*state[:2]), join(*state[2:TURN])
    return (attacking, defending) if turn.attacker_moves else (defending, attacking)


def _limits(turn: Turn) -> tuple[int, int]:
    """The defender's. Once a side has used a threat, the other can settle for a ko."""
    return KO if turn.master == ATTACKER else DEAD, KO if turn.master == DEFENDER else ALIVE


def _odds(turn: Turn, threshold: int) -> int | None:
    """Of the contest that tells whether the mover gets so much. None if the limits tell."""
    needed, (least, most) = 1 - threshold if turn.attacker_moves else threshold, _limits(turn)
    if not least < needed <= most:
        return None
    return turn.master - EVEN if turn.master > ATTACKER else ODDS.get(needed, STRICT)
