"""A plain class whose code a frozen store knows, so it is never edited."""


class Nim:
    max_value = 1
    loops = False

    def start(self):
        return (3, 4, 5, 6, 7)

    def moves(self, heaps):
        return [(n, left) for n, heap in enumerate(heaps) for left in range(heap)]

    def play(self, heaps, move):
        return (*heaps[: move[0]], move[1], *heaps[move[0] + 1 :])

    def value(self, heaps):
        return None if any(heaps) else -1

    def symmetries(self, heaps):
        return [tuple(sorted(heaps))]

    def bounds(self, heaps):
        return (1, 1) if sum(heap > 0 for heap in heaps) == 1 else (-1, 1)

    def tier(self, heaps):
        return -sum(heap > 0 for heap in heaps)
