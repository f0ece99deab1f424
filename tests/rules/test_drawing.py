"""What a user's `draw` may return."""

import pytest

import negastore


class Heap:
    max_value = 1

    def start(self):
        return 2

    def moves(self, n):
        return [1]

    def play(self, n, take):
        return n - take

    def value(self, n):
        return None if n else -1


def drawn(drawing):
    game = type("Heap", (Heap,), {"draw": lambda self, n: drawing()})()
    with negastore.open(":memory:", game, lazy=True) as store:
        return store.draw()


@pytest.mark.parametrize(
    "drawing",
    [
        lambda: "x .\n. o",
        lambda: ["x .", ". o"],
        lambda: ("x .\n", ". o\n"),
        lambda: (line for line in ("x .", ". o")),
        lambda: [["x", "."], (".", "o")],
    ],
)
def test_lines_are_printed_as_lines(drawing):
    assert drawn(drawing) == "x .\n. o"


@pytest.mark.parametrize(
    ("drawing", "cause"),
    [(print, "draw returned None"), (lambda: (1 / n for n in [0]), "ZeroDivisionError")],
)
def test_a_fault_is_the_games(drawing, cause):
    with pytest.raises(negastore.GameError, match=cause):
        drawn(drawing)
