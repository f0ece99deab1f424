"""What a caller's engine tells an `external` store in one transaction."""

import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from ..db.names import check_text
from ..errors import InputError
from ..limits import listed
from ..values import INFINITY, MAX_VALUE
from .keys import Key, checked_key, key_array

if TYPE_CHECKING:
    from .statements import Statements


class Batch:
    """Collects statements, which take effect together when the `with` block ends.

    Any call creates the nodes that it names. Values are seen by the player to move.
    """

    def __init__(self, said: "Statements", extreme: int) -> None:
        self._statements: Statements | None = said
        self._extreme = extreme

    @property
    def _said(self) -> "Statements":
        if self._statements is None:
            raise InputError("This batch has ended. Start another with `with store.batch()`.")
        return self._statements

    def expand(self, key: Key, moves: Mapping[str, Key], same_player: Collection[str] = ()) -> None:
        """Give all of a node's moves, by name. After those in `same_player` it moves again."""
        node = checked_key(key)
        if not isinstance(moves, Mapping) or not moves:
            raise InputError(
                f"Node {node:016x} needs a dictionary from moves to keys, with at least one move. "
                "For a node without moves, call terminal()."
            )
        again = [same_player] if isinstance(same_player, str) else same_player
        extra = set() if again is None else set(map(str, listed(again, "a list for same_player")))
        edges = {
            check_text(str(move), "move"): (checked_key(child), str(move) in extra)
            for move, child in moves.items()
        }
        if len(edges) < len(moves):
            raise InputError(f"Two moves of node {node:016x} have the same name.")
        if unknown := extra.difference(edges):
            raise InputError(
                f"same_player names {min(unknown)!r}, which is no move of {node:016x}."
            )
        if self._said.expansions.setdefault(node, edges) != edges:
            raise self._said.refuse(f"Node {node:016x} was given two different sets of moves.")

    def terminal(self, key: Key, value: int) -> None:
        """Say that the game is over at a node."""
        node, worth = checked_key(key), self._value(value)
        if (first := self._said.terminals.setdefault(node, worth)) != worth:
            raise self._said.refuse(f"Node {node:016x} was given the values {first} and {worth}.")

    def tighten(self, key: Key, low: float | None = None, high: float | None = None) -> None:
        """Add evidence: bounds that the caller has proved without the node's children."""
        node = checked_key(key)
        least = -self._extreme if low is None or low == -math.inf else self._value(low)
        most = self._extreme if high is None or high == math.inf else self._value(high)
        if least > most:
            raise self._said.refuse(f"Node {node:016x} was given a low above its high.")
        old = self._said.evidence.get(node, (least, most))
        self._said.evidence[node] = (max(least, old[0]), min(most, old[1]))

    def retract(self, key: Key) -> None:
        """Take back all evidence given for a node so far, and all that followed from it."""
        node = checked_key(key)
        self._said.evidence.pop(node, None)
        self._said.retractions.add(node)

    def playout(self, path: Iterable[Key], result: float) -> None:
        """Count a visit along stored edges. `result`, in [-1, 1], is the last node's mover's."""
        nodes = key_array(path).tolist()
        if not nodes:
            raise InputError("A playout's path needs at least one node.")
        if not (isinstance(result, numbers.Real) and abs(result) <= 1):
            raise InputError(f"A playout's result lies between -1 and 1, and {result!r} does not.")
        self._said.playouts.append((nodes, float(result)))

    def _value(self, value: float) -> int:
        limit = MAX_VALUE if self._extreme == INFINITY else self._extreme
        if not (
            isinstance(value, numbers.Real) and -limit <= value <= limit and value == int(value)
        ):
            raise InputError(
                f"Values are whole numbers from {-limit} to {limit}; {value!r} is not."
            )
        return int(value)
