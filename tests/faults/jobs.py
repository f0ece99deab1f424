"""Small pieces of work of several batches each. Doing one again resumes it."""

from collections.abc import Callable
from typing import NamedTuple

from tests.faults import stores


class Job(NamedTuple):
    game: str
    work: Callable
    """Of an open store and the number of workers. With two, batches commit in the background."""
    result: Callable = stores.contents
    """What must be the same as after an unbroken run."""


def root_bounds(db):
    return stores.execute(db, "SELECT low, high, final FROM roots")


def root_distance(db):
    return stores.execute(db, "SELECT low, high, distance FROM roots JOIN distances USING (key)")


def tabled(db):
    return stores.contents(db), stores.execute(
        db, "SELECT * FROM census ORDER BY state", "SELECT * FROM ns_work"
    )


def evaluated(db):
    priors = "SELECT * FROM priors ORDER BY parent_key, move"
    return stores.contents(db), stores.execute(db, priors, "SELECT evaluator FROM ns_store")


def evaluate(leaves):
    values = [position.find("x") / 20 for position in leaves.positions]
    return values, [range(1, len(moves) + 1) for moves in leaves.moves]


def tell(store, _workers):
    """A playout counts each time it is told, so a batch that lands twice shows."""
    done = store.status().batches
    if done < 1:
        with store.batch() as batch:
            batch.expand(1, {"a": 2, "b": 3})
            batch.expand(2, {"back": 1, "end": 2**64 - 1})
            batch.terminal(2**64 - 1, 1)
            batch.tighten(3, high=-1)
            batch.playout([1, 2], 0.5)
    if done < 2:
        with store.batch() as batch:
            batch.retract(3)
            batch.playout([1, 3], -1)


def job(name, folder):
    graph = str(stores.LOOPS.write(folder / "loops.json"))
    wins = str(stores.WINS.write(folder / "wins.json"))
    return {
        "full": Job(graph, lambda s, w: s.solve(strategy="full", batch_size=3, workers=w)),
        "proof": Job(
            "tictactoe",
            lambda s, w: s.solve("b2", probe_nodes=1, batch_size=4, workers=w),
            root_bounds,
        ),
        "numbers": Job(
            graph, lambda s, w: s.solve(probe_nodes=0, batch_size=2, workers=w), root_bounds
        ),
        "written": Job(
            wins,
            lambda s, w: s.solve(probe_nodes=1000, batch_size=2, workers=w),
            root_bounds,
        ),
        "shortest": Job(
            wins,
            lambda s, w: s.solve(shortest=True, probe_nodes=2, batch_size=2, workers=w),
            root_distance,
        ),
        "tablebase": Job(
            graph, lambda s, w: s.solve(strategy="tablebase", batch_size=3, workers=w), tabled
        ),
        "uct": Job("tictactoe", lambda s, w: s.uct(playouts=32, batch_size=16, workers=w)),
        "evaluator": Job(
            "tictactoe",
            lambda s, w: s.uct(playouts=6, evaluator=evaluate, batch_size=3, workers=w),
            evaluated,
        ),
        "external": Job("external:max_value=1", tell),
    }[name]
