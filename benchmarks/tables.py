"""Running rows, and printing their figures as Markdown."""

from collections.abc import Iterator
from statistics import median

from .bench import Bench, Figure, Row

PLACES = {"": 0, "s": 2, "MiB": 0, "B": 2, "µs": 2}


def beside_peers(rows: list[Row], bench: Bench) -> None:
    _head("Work", "negastore", "Beside", "Peer", "Ratio")
    for row in rows:
        for work, ours, beside, peer, unit in row(bench):
            theirs = peer() if callable(peer) else peer
            ratio = f"{ours - theirs:.0f} MiB above" if unit == "MiB" else f"{ours / theirs:.2f}"
            _line(work, _amount(ours, unit), beside, _amount(theirs, unit), ratio)


def beside_release(rows: list[Row], benches: list[Bench]) -> None:
    """Each bench gives one round."""
    _head("Row", "Work", "negastore", "The release", "Ratio")
    for row in rows:
        rounds = [list(_in_turn(row, bench, number)) for number, bench in enumerate(benches)]
        for pairs in zip(*rounds, strict=True):
            work, _, beside, peer, unit = pairs[0][0]
            measured = {"ours": work} | ({} if callable(peer) else {"theirs": f"- beside {beside}"})
            for field, label in measured.items():
                now, then = (
                    median(getattr(figure, field) for figure in side)
                    for side in zip(*pairs, strict=True)
                )
                cells = _amount(now, unit), _amount(then, unit), f"{now / then:.2f}"
                _line(row.__name__, label, *cells)


def _in_turn(row: Row, bench: Bench, number: int) -> Iterator[list[Figure]]:
    """Our figures and the release's. They take turns to go first, since speed drifts."""
    assert bench.release is not None
    sides = [row(bench), row(bench.release)]
    step = -1 if number % 2 else 1
    while len(pair := [figure for side in sides[::step] if (figure := next(side, None))]) == 2:
        yield pair[::step]
        step = -step


def _amount(amount: float, unit: str) -> str:
    return f"{amount:.{PLACES.get(unit, 1)}f} {unit}"


def _head(*names: str) -> None:
    print()
    _line(*names)
    print("|---" * len(names) + "|")


def _line(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
