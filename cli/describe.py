"""Positions and runs in words."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import negastore

from .output import cell, counted, print_json, print_table, say, time_text

Answer: TypeAlias = negastore.Position | negastore.BadRow

UNNAMED = "the player to move", "the other player"
IN_ORDER = "the first player", "the second player"


def interval(low: float, high: float) -> str:
    return f"[{low}, {high}]"


def _outcome(value: float, margins: bool) -> str:
    if value == 0:
        return "draws"
    verb = "wins" if value > 0 else "loses"
    return f"{verb} by {abs(value)}" if margins else verb


def _at_least(low: float, margins: bool) -> str:
    if low == 0:
        return "at least draws"
    if low > 0:
        return f"wins by at least {low}"
    return f"loses by at most {-low}" if margins else "may lose"


def _at_most(high: float, margins: bool) -> str:
    if high == 0:
        return "at best draws"
    if high < 0:
        return f"loses by at least {-high}"
    return f"wins by at most {high}" if margins else "may win"


def _within(position: negastore.Position) -> str:
    if not position.distance:
        return ""
    return f" in {position.distance:,} {'ply' if position.distance == 1 else 'plies'}"


def verdict(
    position: negastore.Position, max_value: int | None, players: tuple[str, str] = UNNAMED
) -> str:
    """What the bounds mean. `players` name the one to move, and the other."""
    words = _verdict(position, max_value, *players)
    if position.caveat:
        return f"{position.caveat} Without that rule, {words}"
    return words[0].upper() + words[1:]


def _verdict(position: negastore.Position, max_value: int | None, mover: str, other: str) -> str:
    low, high, margins = position.low, position.high, max_value != 1
    extreme = math.inf if max_value is None else max_value
    if low == high:
        winner = f", so {other} wins" * (low < 0)
        words = f"{mover} {_outcome(low, margins)}{_within(position)}{winner}."
        return f"the game is over: {words}" if position.terminal else words
    if not position.final:
        if low * high > 0 and extreme not in (high, -low):
            least, most = sorted((abs(low), abs(high)))
            return f"so far, {mover} {_outcome(low, False)} by {least} to {most}."
        known = [_at_least(low, margins)] * (low > -extreme)
        known += [_at_most(high, margins)] * (high < extreme)
        if not known:
            return "nothing is proven yet." if position.stored else "it is not in the store."
        return f"so far, {mover} {' and '.join(known)}."
    again = "the mover" if (mover, other) == UNNAMED else mover
    if low > 0:
        hope = "more" if high == math.inf else high
        sure = f"wins by at least {low}{_within(position)}"
        return f"{mover} {sure}; {hope} if endless play favours {again}."
    if high < 0:
        fear = "more" if low == -math.inf else -low
        sure = f"loses by at least {-high}{_within(position)}"
        return f"{mover} {sure}; {fear} if {again} must end the game."
    return "neither player can force a win that ends the game: a draw, if endless play is one."


def advice(position: negastore.Position, max_value: int | None) -> str:
    """In an open position another move may yet prove better, so say what the best one gets."""
    name = cell(position.best_move)
    if position.best_by == "uct" or position.final:
        return f"Best move {name}, by {'UCT' if position.best_by == 'uct' else 'proof'}."
    move = next(move for move in position.moves if move.move == position.best_move)
    if move.low < position.low or move.low == -(max_value or math.inf):
        return f"Best move so far {name}: it holds on to endless play, where it can."
    return f"Best move so far {name}: it {_at_least(move.low, max_value != 1)}, by proof."


def _mean(mean: float | None) -> float | None:
    return None if mean is None else round(mean, 3) + 0.0


def show_position(store: negastore.Store, position: negastore.Position) -> None:
    if position.position is not None:
        say(store.draw(position.position) + "\n")
    words = verdict(position, store.max_value, IN_ORDER if position.position == "" else UNNAMED)
    for sentence in (*store.describe(position), words):
        say(sentence)
    if position.trusts:
        say("This may rest on the game's own `bounds`, which were tested but not proved.")
    facts = [
        f"Bounds {interval(position.low, position.high)}, {'final' if position.final else 'open'}."
    ]
    if position.best_move is not None:
        facts.append(advice(position, store.max_value))
    if position.visits:
        facts.append(f"{counted(position.visits, 'visit')}, mean {_mean(position.mean)}.")
    say(" ".join([*facts, f"Key {position.key:016x}."]))
    if position.moves:
        say()
        show_moves(position.moves)


def show_moves(moves: list[negastore.Move]) -> None:
    columns: dict[str, list[object]] = {
        name: [getattr(move, name) for move in moves] for name in ("move", "low", "high", "final")
    }
    if any(move.distance for move in moves):
        columns["distance"] = [move.distance for move in moves]
    if any(move.visits for move in moves):
        columns["visits"] = [move.visits for move in moves]
        columns["mean"] = [_mean(move.mean) for move in moves]
    if any(move.prior for move in moves):
        columns["prior"] = [_mean(move.prior) for move in moves]
    print_table(list(columns), zip(*columns.values(), strict=True))


def show_list(store: negastore.Store, answers: Sequence[Answer]) -> None:
    positions = [answer for answer in answers if isinstance(answer, negastore.Position)]
    header = ["position", "low", "high", "final", "value", "best move"]
    if measured := next((p for p in positions if p.distance), None):
        header += ["distance", "solution"] if store.describe(measured) else ["distance"]
    header += ["caveat"] * any(position.caveat for position in positions)
    header += ["error"] * (len(positions) < len(answers))

    def row(answer: Answer) -> list[object]:
        cells = {name: getattr(answer, name.replace(" ", "_"), None) for name in header}
        if "solution" in cells and isinstance(answer, negastore.Position):
            cells["solution"] = "  ".join(store.describe(answer))
        return list(cells.values())

    print_table(header, map(row, answers))


def show_positions(
    store: negastore.Store, answers: Sequence[Answer], *, as_json: bool, listed: bool
) -> None:
    """If any is a bad row, the command then fails."""
    positions = [answer for answer in answers if isinstance(answer, negastore.Position)]
    if as_json:
        for answer in answers:
            print_json(answer.as_json())
    elif listed:
        show_list(store, answers)
    else:
        show_position(store, positions[0])
    if not as_json and positions and positions[0].run is not None:
        say("\n" + run_summary(positions[0].run))
    if bad := len(answers) - len(positions):
        raise negastore.Error(f"{bad:,} of {counted(len(answers), 'row')} could not be read.")


def run_summary(run: negastore.Run) -> str:
    work = f"{counted(run.expanded, 'node')} expanded in {counted(run.batches, 'batch', 'es')}"
    if run.stopped == "done":
        return f"Done in {time_text(run.seconds)}: {work}." if run.batches else "Done already."
    why = "at the limit" if run.stopped == "limit" else "by a signal"
    got = f" {run.note[0].upper()}{run.note[1:]}." if run.note else ""
    return (
        f"Stopped {why} after {time_text(run.seconds)}: {work}.{got} Run the same command to go on."
    )
