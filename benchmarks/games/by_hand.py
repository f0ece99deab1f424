"""What a user would write instead of negastore: the baseline for games in plain Python.

python by_hand.py search breakthrough.py:Breakthrough 3 6     memoised alpha-beta; no loops
python by_hand.py retrograde lgame.py:LGame                   every position; win, draw or loss
"""

import collections
import runpy
import sys


def search(game):
    limit, table = game.max_value, {}
    symmetries, same_player = getattr(game, "symmetries", None), getattr(game, "same_player", None)

    def negamax(position, alpha, beta):
        key = min(symmetries(position)) if symmetries else position
        low, high = table.get(key, (-limit, limit))
        if low >= beta or low == high:
            return low
        if high <= alpha:
            return high
        if (value := game.value(position)) is not None:
            return value
        alpha, beta, best = max(alpha, low), min(beta, high), -limit
        for move in game.moves(position):
            child = game.play(position, move)
            if same_player and same_player(position, move, child):
                best = max(best, negamax(child, max(alpha, best), beta))
            else:
                best = max(best, -negamax(child, -beta, -max(alpha, best)))
            if best >= beta:
                break
        table[key] = (best if best > alpha else low, best if best < beta else high)
        return best

    return negamax(game.start(), -limit, limit)


def retrograde(game):
    normal = {}

    def key(position):
        if position not in normal:
            normal.update(dict.fromkeys(game.symmetries(position), position))
        return normal[position]

    found = [key(game.start())]
    parents, unknown, values = collections.defaultdict(list, {found[0]: []}), {}, {}
    for position in found:
        if (value := game.value(position)) is not None:
            values[position] = value
            continue
        children = {key(game.play(position, move)) for move in game.moves(position)}
        unknown[position] = len(children)
        for child in children:
            if child not in parents:
                found.append(child)
            parents[child].append(position)
    settled = [position for position, value in values.items() if value]
    for child in settled:
        for parent in parents[child]:
            unknown[parent] -= 1
            if parent not in values and (values[child] < 0 or not unknown[parent]):
                values[parent] = -values[child]
                settled.append(parent)
    return values.get(found[0], 0)


if __name__ == "__main__":
    method, name, *options = sys.argv[1:]
    file, _, kind = name.partition(":")
    game = runpy.run_path(file)[kind](*map(int, options))
    print({"search": search, "retrograde": retrograde}[method](game))
