"""Results as chess players say them."""

from typing import TYPE_CHECKING

from ...rules.clock import Clock
from ...rules.interface import Outcome
from .notation import read_position

if TYPE_CHECKING:
    import chess

RULE, RULE_PLIES = "the fifty-move rule", 100


def clock(board: "chess.Board") -> Clock:
    """A mate on the hundredth ply stands."""
    return Clock(RULE, max(0, RULE_PLIES - board.halfmove_clock), board.halfmove_clock > 0)


def describe(outcome: Outcome) -> list[str]:
    board = read_position(outcome.position)
    after, late = board.copy(stack=False), False
    for name in outcome.line:
        late |= after.halfmove_clock >= RULE_PLIES
        after.push_uci(name)
    line = board.variation_san(after.move_stack)
    line = line.replace("... ", "...")  # python-chess's versions differ
    if outcome.distance is None:
        return [f"Without {RULE}: {line}" if late else line] if line else []
    if outcome.distance == 0:
        return ["Checkmate."] if board.is_checkmate() else []
    moves = (outcome.distance + 1) // 2
    verdict = f"{'Mate' if outcome.distance % 2 else 'Mated'} in {moves}"
    if outcome.distance > clock(board).plies:
        verdict = f"Without {RULE}, {verdict.lower()}"
    unfinished = " ..." * (len(outcome.line) < outcome.distance)
    sentences = [f"{verdict}: {line}{unfinished}" if line else f"{verdict}."]
    keys = sorted(board.san(board.parse_uci(name)) for name in outcome.quickest)
    if len(keys) > 1:
        count = len(keys) if outcome.complete else f"At least {len(keys)}"
        sentences.append(f"{count} first moves mate in {moves}: {', '.join(keys)}.")
    elif keys and outcome.complete:
        sentences.append(f"Only {keys[0]} mates in {moves}.")
    return sentences
