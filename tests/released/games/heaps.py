"""A compiled class, whose keys and packed positions are recorded."""

import negastore


@negastore.compiled
class Heaps:
    max_value = 1
    loops = False

    def start(self):
        return (9, 7)

    def moves(self, heaps):
        return [(heap, take) for heap in range(2) for take in range(1, min(heaps[heap], 3) + 1)]

    def play(self, heaps, move):
        heap, take = move
        return (heaps[0] - take, heaps[1]) if heap == 0 else (heaps[0], heaps[1] - take)

    def value(self, heaps):
        return -1 if heaps[0] + heaps[1] == 0 else None
