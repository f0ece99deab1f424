"""Fits the network that orders the life-and-death search, on random problems that it solves itself.

    python -m benchmarks.intuition PROBLEMS EPOCHS

Each call starts from the weights that the package has, and replaces them.
"""

import itertools
import random
import sys
from contextlib import suppress

import numba
import numpy as np

from negastore.errors import InputError
from negastore.games.go.points import MAX_POINTS
from negastore.games.life_and_death.board import Board
from negastore.games.life_and_death.framing import frame
from negastore.games.life_and_death.game import LifeAndDeath
from negastore.games.life_and_death.kernels import PASS, unpack_turn
from negastore.games.life_and_death.solver import FightSolver
from negastore.games.life_and_death.solver import intuition as net
from negastore.games.life_and_death.solver.frames import fight_at, win_for
from negastore.games.life_and_death.solver.nodes import ALL, LIVES, OPEN
from negastore.native.vectors import WIDTH

ALLOWANCE, SAMPLES_A_PROBLEM = 6000, 1200
PUZZLE_ALLOWANCE, PUZZLES = 600, 150
BATCH, RATE = 256, 0.004
SAMPLE = np.dtype(
    [("kinds", "u1", MAX_POINTS + 2), ("counts", "i8", net.COUNTED), ("problem", "i4"),
     ("mover", "u1"), ("wins", "u1"), ("move", "u1")]
)  # fmt: skip
IMAGES = np.array(
    [
        [net.SIGHT.index((a * x, b * y)[::turn]) for x, y in net.SIGHT]
        for a, b, turn in itertools.product((1, -1), repeat=3)
    ]
)


def random_board(chance: random.Random) -> Board:
    """A ragged white group in a corner or on a side, inside a black wall that may have holes."""
    board, left = Board(19, 19, {}), chance.choice([0, 0, 5])
    area = set()
    for _ in range(chance.randint(1, 3)):
        width, height = chance.choice([(7, 2), (8, 3), (6, 3), (6, 4), (5, 5), (3, 6)])
        columns = range(left, left + chance.randint(width // 2 + 1, width))
        area |= set(itertools.product(columns, range(chance.randint(2, height))))
    outer = board.beside(area) - area
    inner = area & board.beside(outer)
    corners = {
        point for point in board.beside(outer) - area if len(board.beside([point]) & outer) > 1
    }
    solid, firm, busy = chance.uniform(0.6, 1), chance.uniform(0.75, 1), chance.uniform(0, 0.45)
    for points, white, black in (
        (area - inner, busy * 0.6, busy * 0.4), (inner, solid, (1 - solid) / 3),
        (outer, 0, firm), (corners - outer, 0, 0.5),
    ):  # fmt: skip
        for point in sorted(points):
            roll = chance.random() * (2 if board.line(point) == 1 and white + black > 0.45 else 1)
            if roll < white + black:
                board.stones[point] = "W" if roll < white else "B"
    for colour in "WB":
        for chain in list(board.parts(board.of(colour))):
            if not board.liberties(chain):
                for point in chain:
                    del board.stones[point]
    return board


def random_games(chance: random.Random):
    while True:
        with suppress(InputError):
            yield LifeAndDeath(frame(random_board(chance), chance.choice("BW"), set(), None, None))


@numba.njit
def _observe(params, entries, samples):
    for row in range(len(entries)):
        entry, sample = entries[row], samples[row]
        turn = unpack_turn(entry.turn)
        net.observe(sample.kinds, sample.counts, fight_at(params, entry), turn)
        sample.mover, sample.move = turn.attacker_moves, entry.move
        sample.wins = entry.verdict == win_for(turn.attacker_moves)


def _draw(entries, most, picker):
    """At most a tenth of those that were searched, with a bias towards the harder."""
    entries = entries[entries["work"] > 0]
    luck = picker.exponential(size=len(entries)) / entries["work"] ** 0.8
    return entries[np.argsort(luck)[: min(most, len(entries) // 10)]]


def solved_positions(game, chance, picker):
    """Some from the search of a problem, and of the same after moves that make it closer."""
    solver, state = FightSolver(game, 16 << 20), game.first
    blank = solver.search.mind.kinds.copy()
    for _ in range(4):
        verdict = solver.contest(state, chance.choice([ALL, -ALL]), ALLOWANCE).verdict
        if verdict == OPEN or solver.search.table.counts[0] > ALLOWANCE:
            break
        if (verdict == LIVES) != unpack_turn(int(state[-1])).attacker_moves:
            state = game.played(state, PASS)
        else:
            state = game.played(state, chance.choice(game.legal(state)))
            state = game.played(state, PASS) if chance.random() < 0.7 else state
        if unpack_turn(int(state[-1])).quiet:
            break
    table = solver.search.table
    # What the search left open is what it could not guess, and so has most to teach.
    entries, puzzles = table.entries[1 : table.counts[0] + 1], []
    for entry in _draw(entries[entries["verdict"] == OPEN], PUZZLES, picker):
        state = np.array([*entry["stones"], np.uint64(entry["turn"])])
        solver.contest(state, entry["odds"], PUZZLE_ALLOWANCE)
        puzzles.append(solver.search.nodes[:1].copy())
    entries = table.entries[1 : table.counts[0] + 1]
    entries = _draw(entries[entries["verdict"] != OPEN], SAMPLES_A_PROBLEM, picker)
    entries = np.concatenate([entries, *puzzles], dtype=entries.dtype)
    entries = entries[(entries["verdict"] != OPEN) & (entries["round"] == 0)]
    samples = np.zeros(len(entries), SAMPLE)
    samples["kinds"] = blank
    _observe(game.params, entries, samples)
    return samples, solver.search.mind.around


@numba.njit(fastmath=True, inline="always")
def _gain(total, row, part, other, factor):
    for unit in range(WIDTH):
        total[row, unit] += factor * part[other, unit]


@numba.njit(fastmath=True, inline="always")
def _dot(a, row, b, other):
    total = np.float32(0)
    for unit in range(WIDTH):
        total += a[row, unit] * b[other, unit]
    return total


@numba.njit(fastmath=True)
def _gradient(all_weights, samples, around, images):
    """Of the log losses of `intuition.guess`, for the winner and for the winning move."""
    slopes, losses, one = np.zeros_like(all_weights), np.zeros(3), np.float32(1)
    pooled, overview, wanted, d_pooled, d_overview, d_wanted, d_seen = range(7)
    seen, work = np.zeros((MAX_POINTS, WIDTH), np.float32), np.zeros((7, WIDTH), np.float32)
    rows, points = np.zeros((MAX_POINTS, net.SEEN), np.int64), np.zeros(PASS + 1, np.int64)
    liking = np.zeros(PASS + 1, np.float32)
    for sample in samples:
        weights, slope = all_weights[sample.mover], slopes[sample.mover]
        image, count, work[:] = images[np.random.randint(8)], 0, 0
        for point in range(MAX_POINTS):
            if net.RIM <= sample.kinds[point] < net.DEFENDING:
                points[count], seen[count] = point, 0
                for step in range(net.SEEN):
                    kind = sample.kinds[around[sample.problem, point, image[step]]]
                    rows[count, step] = step * net.KINDS + kind
                    _gain(seen, count, weights, rows[count, step], one)
                for unit in range(WIDTH):
                    seen[count, unit] = max(seen[count, unit], 0)
                _gain(work, pooled, seen, count, np.float32(net.POOLING))
                count += 1
        for at in range(net.COUNTED):
            _gain(work, overview, weights, net.COUNTS + 8 * at + sample.counts[at], one)
        for unit in range(WIDTH):
            _gain(work, overview, weights, net.TO_OVERVIEW + unit, work[pooled, unit])
        work[wanted] = weights[net.WANTED]
        for unit in range(WIDTH):
            work[overview, unit] = max(work[overview, unit], 0)
            _gain(work, wanted, weights, net.TO_WANTED + unit, work[overview, unit])
        hope = 1 / (1 + np.exp(-_dot(work, overview, weights, net.WIN)))
        losses[0] -= np.log(1e-9 + (hope if sample.wins else 1 - hope))
        _gain(slope, net.WIN, work, overview, np.float32(hope - sample.wins))
        _gain(work, d_overview, weights, net.WIN, np.float32(hope - sample.wins))

        errors, points[count] = liking[: count + 1], PASS
        errors[:] = 0
        if sample.wins:
            for at in range(count):
                errors[at] = _dot(work, wanted, seen, at)
            errors[count] = _dot(work, overview, weights, net.PASSING)
            errors[:] = np.exp(errors - errors.max())
            errors /= errors.sum()
            for at in range(count + 1):
                if points[at] == sample.move:
                    losses[1] -= np.log(1e-9 + errors[at])
                    losses[2] += 1
                    errors[at] -= 1
        for at in range(count):
            _gain(work, d_wanted, seen, at, errors[at])
        _gain(slope, net.PASSING, work, overview, errors[count])
        _gain(work, d_overview, weights, net.PASSING, errors[count])
        _gain(slope, net.WANTED, work, d_wanted, one)
        for unit in range(WIDTH):
            _gain(slope, net.TO_WANTED + unit, work, d_wanted, work[overview, unit])
            work[d_overview, unit] += _dot(work, d_wanted, weights, net.TO_WANTED + unit)
            work[d_overview, unit] *= work[overview, unit] > 0
        for at in range(net.COUNTED):
            _gain(slope, net.COUNTS + 8 * at + sample.counts[at], work, d_overview, one)
        for unit in range(WIDTH):
            _gain(slope, net.TO_OVERVIEW + unit, work, d_overview, work[pooled, unit])
            work[d_pooled, unit] = net.POOLING * _dot(
                work, d_overview, weights, net.TO_OVERVIEW + unit
            )
        for at in range(count):
            for unit in range(WIDTH):
                error = work[d_pooled, unit] + errors[at] * work[wanted, unit]
                work[d_seen, unit] = error if seen[at, unit] > 0 else 0
            for step in range(net.SEEN):
                _gain(slope, rows[at, step], work, d_seen, one)
    return slopes, losses


def fit(weights, samples, around, epochs, picker):
    """By Adam, at a rate that falls to nothing."""
    mean, square, step = np.zeros_like(weights), np.zeros_like(weights), 0
    steps = epochs * (batches := len(samples) // BATCH)
    for epoch in range(epochs):
        total = np.zeros(3)
        for rows in picker.permutation(len(samples))[: batches * BATCH].reshape(-1, BATCH):
            slopes, losses = _gradient(weights, samples[rows], around, IMAGES)
            total, step = total + losses, step + 1
            mean += 0.1 * (slopes - mean)
            square += 0.01 * (slopes * slopes - square)
            rate = RATE * min(step / 200, 1 - step / steps)
            weights -= np.float32(rate) * mean / (np.sqrt(square) + 1e-3)
        print(f"{epoch}: winner {total[0] / len(samples):.3f}, move {total[1] / total[2]:.3f}")


def main(problems: int, epochs: int) -> None:
    chance, picker = random.Random(problems), np.random.default_rng(problems)
    games = itertools.islice(random_games(chance), problems)
    parts, around = zip(*(solved_positions(game, chance, picker) for game in games), strict=True)
    for number, part in enumerate(parts):
        part["problem"] = number
    samples = np.concatenate(parts)
    print(f"{len(samples):,} positions")
    weights = net.weights().reshape(2, net.ROWS, WIDTH).copy()
    fit(weights, samples, np.array(around), epochs, picker)
    np.save(net.FILE, weights.astype(np.float16))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
