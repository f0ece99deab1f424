"""Running rows, and printing their figures as Markdown."""

from collections.abc import Iterator
from statistics import median

from .bench import Bench, Figure, Row

PLACES = {"": 0, "s": 2, "MiB": 0, "B": 2, "µs": 2}


def show(rows: list[Row], benches: list[Bench], *, beside_release: bool) -> None:
    """Each bench gives one round. Other programs are run once."""
    names = ["Row", "Work", "negastore", "Beside", "Peer", "Ratio"]
    names += ["The release", "Ratio", "Its peer"] * beside_release
    print()
    _line(*names)
    print("|---" * len(names) + "|")
    for row in rows:
        rounds = [
            _in_turn([bench, bench.release] if beside_release else [bench], row, number)
            for number, bench in enumerate(benches)
        ]
        for figures in zip(*rounds, strict=True):
            now, *then = map(_median, zip(*figures, strict=True))
            work, ours, beside, peer, unit = now
            theirs = peer() if callable(peer) else peer
            ratio = f"{ours - theirs:.0f} MiB above" if unit == "MiB" else f"{ours / theirs:.2f}"
            cells = [work, _amount(ours, unit), beside, _amount(theirs, unit), ratio]
            for old in then:
                own_peer = "" if callable(old.theirs) else _amount(old.theirs, unit)
                cells += [_amount(old.ours, unit), f"{ours / old.ours:.2f}", own_peer]
            _line(row.__name__, *cells)


def _in_turn(benches: list[Bench], row: Row, number: int) -> Iterator[list[Figure]]:
    """Each one's figures. They take turns to go first, since speed drifts."""
    sides, step = [row(bench) for bench in benches], -1 if number % 2 else 1
    while found := [figure for side in sides[::step] if (figure := next(side, None))]:
        yield found[::step]
        step = -step


def _median(rounds: tuple[Figure, ...]) -> Figure:
    first = rounds[0]._replace(ours=median(figure.ours for figure in rounds))
    if callable(first.theirs):
        return first
    return first._replace(theirs=median(figure.theirs for figure in rounds))


def _amount(amount: float, unit: str) -> str:
    return f"{amount:.{PLACES.get(unit, 1)}f} {unit}"


def _line(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
