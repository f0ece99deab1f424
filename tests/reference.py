"""Random graphs, and their bounds straight from the definition: slow, plain and independent."""

import json
import math
import random
from dataclasses import dataclass


@dataclass
class Model:
    moves: dict
    """For each node that is not terminal, a list of (child, same_player)."""
    values: dict
    max_value: int | None = None
    root: str = "n0"

    def write(self, path):
        document = {
            "root": self.root,
            "moves": {node: [child for child, _ in edges] for node, edges in self.moves.items()},
            "values": self.values,
            "same_player": [[n, c] for n, edges in self.moves.items() for c, same in edges if same],
        }
        if self.max_value is not None:
            document["max_value"] = self.max_value
        path.write_text(json.dumps(document))
        return path

    def reachable(self, root=None):
        seen, todo = set(), [root or self.root]
        while todo:
            if (node := todo.pop()) not in seen:
                seen.add(node)
                todo += [child for child, _ in self.moves.get(node, [])]
        return seen

    def bounds(self, expanded=None, evidence=None):
        """The fixed point, if only the `expanded` nodes' moves are known."""
        extreme = math.inf if self.max_value is None else self.max_value
        bounds = dict.fromkeys(self.moves, (-extreme, extreme))
        bounds |= {node: (value, value) for node, value in self.values.items()}
        for node, (low, high) in (evidence or {}).items():
            bounds[node] = (max(low, bounds[node][0]), min(high, bounds[node][1]))
        while True:
            before = dict(bounds)
            for node in self.moves if expanded is None else expanded:
                views = [view(bounds[child], same) for child, same in self.moves[node]]
                low, high = max(low for low, _ in views), max(high for _, high in views)
                bounds[node] = (max(low, bounds[node][0]), min(high, bounds[node][1]))
            if bounds == before:
                return bounds

    def results(self):
        """Each node's value if endless play is a draw."""
        return {node: max(low, min(0, high)) for node, (low, high) in self.bounds().items()}

    def distances(self):
        """For terminal nodes and those that are won or lost: the plies of best play."""
        values, found = self.results(), dict.fromkeys(self.values, 0)
        for plies in range(1, len(self.moves) + 1):
            before = set(found)
            for node in self.moves.keys() - before:
                keeping = [
                    child in before
                    for child, same in self.moves[node]
                    if values[child] == (values[node] if same else -values[node])
                ]
                if values[node] and (any if values[node] > 0 else all)(keeping):
                    found[node] = plies
        return found

    def worst_outcomes(self, start, choose):
        """Against any defence: the least that `choose` ends with, and whether play can go on."""
        least, endless = math.inf, False
        on_path, done = set(), set()

        def visit(node, ours):
            nonlocal least, endless
            if node in self.values:
                least = min(least, self.values[node] if ours else -self.values[node])
            elif (node, ours) in on_path:
                endless = True
            elif (node, ours) not in done:
                on_path.add((node, ours))
                for child, same in self.moves[node]:
                    if not ours or child == choose(node):
                        visit(child, ours == same)
                on_path.remove((node, ours))
                done.add((node, ours))

        visit(start, True)
        return least, endless


def view(bounds, same_player):
    return bounds if same_player else (-bounds[1], -bounds[0])


def random_model(seed, size=None, *, loops=True):
    chance = random.Random(seed)
    size = size or chance.randint(2, 40)
    max_value = chance.choice([None, 1, 3])
    spread = max_value or 4
    values = {f"t{n}": chance.randint(-spread, spread) for n in range(1 + size // 4)}
    ending, back, extra = (chance.choice(odds) for odds in ([0.1, 0.3], [0.1, 0.5], [0, 0.25]))
    moves = {}
    for number in range(size):
        children = set()
        for _ in range(chance.randint(1, 4)):
            later = range(number + 1, min(size, number + 2 + size // 4))
            if loops and chance.random() < back:
                children.add(f"n{chance.randrange(size)}")
            elif later and chance.random() > ending:
                children.add(f"n{chance.choice(later)}")
            else:
                children.add(chance.choice(list(values)))
        moves[f"n{number}"] = [(child, chance.random() < extra) for child in sorted(children)]
    return Model(moves, values, max_value)


def long_model(seed, *, loops=True, max_value=1):
    """One whose moves go only a little way on, or anywhere back, so that play is long."""
    chance = random.Random(seed)
    size, spread = chance.randint(15, 60), max_value or 4
    values = {f"t{n}": chance.randint(-spread, spread) for n in range(3)} | {"t3": -1}
    names = [*(f"n{n}" for n in range(size)), *values]
    back, extra = loops * chance.choice([0.05, 0.2]), chance.choice([0, 0.25])
    moves = {}
    for number in range(size):
        children = {
            chance.choice(names[: number + 1] if move and chance.random() < 2 * back else ahead)
            for move in range(chance.randint(1, 4))
            for ahead in [names[number + 1 : number + 7]]
        }
        moves[names[number]] = [(child, chance.random() < extra) for child in sorted(children)]
    return Model(moves, values, max_value)


def stored_nodes(store):
    """The `positions` view by position, with infinite bounds as infinities."""
    rows = {row["state"]: row for row in store.sql("SELECT * FROM positions")}
    for row in rows.values():
        low, high = row["low"], row["high"]
        row["bounds"] = (-math.inf if low is None else low, math.inf if high is None else high)
    return rows


def assert_distances(store, model):
    """All that are stored are right, and so are their best moves. Returns them, by position."""
    truth, values, nodes = model.distances(), model.results(), stored_nodes(store)
    names = {node["key"]: name for name, node in nodes.items()}
    found = {names[row["key"]]: row["distance"] for row in store.sql("SELECT * FROM distances")}
    assert found == {name: truth.get(name) for name in found}
    for name in found.keys() - model.values.keys():
        best = names[nodes[name]["best_key"]]
        assert truth[best] == truth[name] - 1, name
        assert (best, values[best] == values[name]) in model.moves[name], name
        assert abs(values[best]) == abs(values[name]), name
    return found
