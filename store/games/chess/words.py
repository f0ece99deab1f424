"""Results as chess players say them."""

from ...rules.interface import Outcome
from .notation import read_position


def describe(outcome: Outcome) -> list[str]:
    board = read_position(outcome.position)
    after = board.copy(stack=False)
    line = board.variation_san([after.push_uci(name) for name in outcome.line])
    line = line.replace("... ", "...")  # python-chess's versions differ
    if outcome.distance is None:
        return [line] if line else []
    if outcome.distance == 0:
        return ["Checkmate."] if board.is_checkmate() else []
    moves = (outcome.distance + 1) // 2
    verdict = f"{'Mate' if outcome.distance % 2 else 'Mated'} in {moves}"
    unfinished = " ..." * (len(outcome.line) < outcome.distance)
    sentences = [f"{verdict}: {line}{unfinished}" if line else f"{verdict}."]
    keys = sorted(board.san(board.parse_uci(name)) for name in outcome.quickest)
    if len(keys) > 1:
        count = len(keys) if outcome.complete else f"At least {len(keys)}"
        sentences.append(f"{count} first moves mate in {moves}: {', '.join(keys)}.")
    elif keys and outcome.complete:
        sentences.append(f"Only {keys[0]} mates in {moves}.")
    return sentences
