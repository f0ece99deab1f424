"""What a search's own kernels may ask of the nodes in memory, by slot, and of their edges."""

from typing import Any, TypeAlias

from ..db.schema import EXPANDED, UNEXPANDED
from ..native.jit import inline
from ..values import as_mean
from .bounds import clamped, reach
from .layout import LINKED, NONE, Arrays, seen

__all__ = ["NONE", "View"]

View: TypeAlias = Arrays
"""From `Graph.view`. It lasts until the graph next grows or loads."""

inline(as_mean)
inline(clamped)
inline(reach)


@inline
def id_of(g: View, slot: int) -> Any:
    return g.nodes[slot]["id"]


@inline
def is_leaf(g: View, slot: int) -> Any:
    return g.nodes[slot]["kind"] == UNEXPANDED


@inline
def is_expanded(g: View, slot: int) -> Any:
    return g.nodes[slot]["kind"] == EXPANDED


@inline
def is_linked(g: View, slot: int) -> Any:
    """Whether its edges are in memory. `Graph.load_edges` brings them there."""
    return g.nodes[slot]["flags"] & LINKED != 0


@inline
def bounds_of(g: View, slot: int) -> tuple[int, int]:
    return g.nodes[slot]["low"], g.nodes[slot]["high"]


@inline
def reach_of(g: View, slot: int) -> tuple[int, int]:
    return reach(g.nodes[slot])


@inline
def edges_of(g: View, slot: int) -> tuple[int, int]:
    """Its first edge, and the one after its last."""
    node = g.nodes[slot]
    return node["first"], node["first"] + node["count"]


@inline
def ends_of(g: View, edge: int) -> tuple[int, int]:
    """The parent's slot, and the child's."""
    return g.edges[edge]["parent"], g.edges[edge]["child"]


@inline
def keeps_turn(g: View, edge: int) -> Any:
    return g.edges[edge]["same_player"]


@inline
def worth_of(g: View, edge: int) -> tuple[int, int]:
    """The child's bounds, as the player who moves to it sees them."""
    low, high = bounds_of(g, g.edges[edge]["child"])
    return seen(low, high, keeps_turn(g, edge))


@inline
def mean_of(g: View, slot: int, extreme: int) -> float:
    low, high = bounds_of(g, slot)
    return clamped(g.statistics[slot]["mean"], low, high, extreme)


@inline
def visits_of(g: View, slot: int) -> tuple[int, int]:
    """Its visits, and its descents *in flight*, which are yet to be backed up."""
    return g.statistics[slot]["visits"], g.statistics[slot]["in_flight"]


@inline
def edge_visits_of(g: View, edge: int) -> tuple[int, int, int]:
    """Its visits, its descents in flight, and the visits that went back into their own path."""
    counts = g.edge_statistics[edge]
    return counts["visits"], counts["in_flight"], counts["loops"]


@inline
def prior_of(g: View, edge: int) -> Any:
    return g.edge_statistics[edge]["prior"]


@inline
def cancel_visit(g: View, edge: int) -> None:
    """Undo `start_visit`."""
    g.statistics[g.edges[edge]["parent"]]["in_flight"] -= 1
    g.edge_statistics[edge]["in_flight"] -= 1


@inline
def start_visit(g: View, edge: int) -> None:
    """Note a descent that `Graph.back_up` is to count."""
    g.statistics[g.edges[edge]["parent"]]["in_flight"] += 1
    g.edge_statistics[edge]["in_flight"] += 1
