"""A graph file's game as a plain class, for checking its certificates.

The options are the file's fields, so a certificate holds the whole graph, which the checker prints.
"""


class Graph:
    def __init__(self, root, moves, values, max_value=None, same_player=()):
        self.root, self.children, self.values, self.max_value = root, moves, values, max_value
        self.extra_turns = set(map(tuple, same_player))
        if max_value and any(abs(value) > max_value for value in values.values()):
            raise ValueError("a value lies beyond max_value, which the checker would trust")

    def start(self):
        return self.root

    def moves(self, node):
        return self.children[node]

    def play(self, node, child):
        return child

    def same_player(self, node, move, child):
        return (node, child) in self.extra_turns

    def value(self, node):
        return self.values.get(node)
