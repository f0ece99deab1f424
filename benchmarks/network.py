"""Fits the network that orders the life-and-death search, on random problems that it solves itself.

    python -m benchmarks.network PROBLEMS EPOCHS

It needs PyTorch. Each call starts from the weights that the package has, and replaces them.
"""

import itertools
import random
import sys
from typing import NamedTuple

import numba
import numpy as np
import torch
from torch.nn import functional

from negastore.games.go.points import MAX_POINTS, first, only, size
from negastore.games.go.stones import read
from negastore.games.life_and_death.kernels import PASS, unpack_turn
from negastore.games.life_and_death.solver import FightSolver
from negastore.games.life_and_death.solver import network as net
from negastore.games.life_and_death.solver.nodes import ALL, LIVES, OPEN
from negastore.games.life_and_death.solver.stack import fight_at, win_for
from negastore.native.vectors import WIDTH

from .random_problems import random_games

MAX_NODES, SAMPLES_A_PROBLEM = 5000, 1000
PUZZLE_NODES, PUZZLES = 400, 60
BATCH, RATE, COST_WEIGHT = 512, 0.003, 0.15
IMAGES = np.array(
    [
        [net.SIGHT.index((a * x, b * y)[::turn]) for x, y in net.SIGHT]
        for a, b, turn in itertools.product((1, -1), repeat=3)
    ]
)


class Samples(NamedTuple):
    """Solved positions, each with the number of its problem; and then what is known of those."""

    entries: np.ndarray
    problems: np.ndarray
    params: np.ndarray
    around: np.ndarray
    odds: np.ndarray


def _draw(entries, most, picker):
    """Some of those that were searched, with a bias towards the harder."""
    entries = entries[entries["work"] > 0]
    luck = picker.exponential(size=len(entries)) / entries["work"]
    return entries[np.argsort(luck)[:most]]


def solved_positions(game, odds, chance, picker):
    """Some from the search of a problem, and of the same after moves that make it closer."""
    solver, state = FightSolver(game, 16 << 20), game.first
    table = solver.search.table
    for _ in range(4):
        verdict = solver.contest(state, odds, MAX_NODES).verdict
        if verdict == OPEN or table.counts[0] > 0.8 * MAX_NODES:
            break
        if (verdict == LIVES) != unpack_turn(int(state[-1])).attacker_moves:
            state = game.played(state, PASS)
        else:
            state = game.played(state, chance.choice(game.legal(state)))
            state = game.played(state, PASS) if chance.random() < 0.7 else state
        if unpack_turn(int(state[-1])).quiet:
            break
    # What the search left open is what it could not guess, and so has most to teach.
    entries, puzzles = table.entries[1 : table.counts[0] + 1], []
    for entry in _draw(entries[entries["verdict"] == OPEN], PUZZLES, picker):
        state = np.array([*entry["stones"], np.uint64(entry["turn"])])
        solver.contest(state, odds, PUZZLE_NODES)
        puzzles.append(solver.search.nodes[:1].copy())
    entries = table.entries[1 : table.counts[0] + 1]
    entries = entries[entries["verdict"] != OPEN]
    entries = _draw(entries, min(SAMPLES_A_PROBLEM, len(entries) // 6), picker)
    entries = np.concatenate([entries, *puzzles], dtype=entries.dtype)
    return entries[(entries["verdict"] != OPEN) & (entries["round"] == 0) & (entries["work"] > 0)]


def samples_of(games, odds, parts):
    problems = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    around = [net.new_network(game.frame.board, game.numbers).around for game in games]
    entries = np.concatenate(parts, dtype=parts[0].dtype)
    return Samples(entries, problems, *map(np.array, ([g.params for g in games], around, odds)))


@numba.njit
def _observe(samples, row, kinds, groups):
    entry, problem = samples.entries[row], samples.problems[row]
    kinds[:], kinds[MAX_POINTS] = net.SAFE, net.OFF_BOARD
    turn, fight = unpack_turn(entry.turn), fight_at(samples.params[problem], entry)
    has_threats = (samples.odds[problem] < 0) == turn.attacker_moves
    return net.observe(kinds, groups, fight, turn, has_threats)


@numba.njit
def _shapes(samples, groups):
    """Each position's mover, points and groups."""
    shapes, kinds = np.zeros((len(samples.entries), 3), np.int64), np.zeros(MAX_POINTS + 2, "u1")
    for row in range(len(shapes)):
        shapes[row, 2] = _observe(samples, row, kinds, groups)
        shapes[row, 0] = samples.entries[row].turn & 1
        shapes[row, 1] = size(read(groups[0].points, 0))
    return shapes


@numba.njit
def _batch(samples, rows, most_points, most_groups, groups):
    """What `network.guess` sees, in any orientation, as matrices of 0 and 1; and the answers."""
    sights = np.zeros((len(rows), most_points, net.FIRST_TURN), np.float32)
    members = np.zeros((len(rows), most_groups, most_points), np.float32)
    measures = np.zeros((len(rows), most_groups, net.TURN_ROWS - net.MEASURED), np.float32)
    wins, moves = np.zeros(len(rows), np.float32), np.full(len(rows), -1)
    kinds = np.zeros(MAX_POINTS + 2, np.uint8)
    for at, row in enumerate(rows):
        entry, around = samples.entries[row], samples.around[samples.problems[row]]
        count, image = _observe(samples, row, kinds, groups), IMAGES[np.random.randint(8)]
        wins[at] = entry.verdict == win_for(entry.turn & 1)
        if wins[at] and entry.move == PASS:
            moves[at] = most_points
        points = read(groups[0].points, 0)
        for place in range(size(points)):
            point = first(points)
            points ^= only(point)
            if wins[at] and entry.move == point:
                moves[at] = place
            for step in range(net.SEEN):
                sights[at, place, step * net.KINDS + kinds[around[point, image[step]]]] = 1
            for group in range(count):
                members[at, group, place] = bool(read(groups[group].points, 0) & only(point))
        for group in range(count):
            for measure in groups[group].rows:
                measures[at, group, measure] = 1
    return sights, members, measures, wins, moves


def guess(weights, sights, members, measures):
    """As `network.guess`, for a batch. The last of each position's policy is for the pass."""

    def matrix(start, rows=WIDTH):
        return weights[start : start + rows]

    is_point, is_group = members[:, 0, :, None], measures.sum(2, keepdim=True) / 2
    points = torch.relu(sights @ weights[: net.FIRST_TURN])
    for base in range(net.FIRST_TURN, net.FROM_POINTS, net.TURN_ROWS):
        groups = net.POOLING * (members @ points) @ matrix(base + net.TO_GROUP)
        groups = torch.relu(groups + measures @ matrix(base + net.MEASURED, measures.shape[2]))
        told = members.mT @ (groups @ matrix(base + net.FROM_GROUP))
        points = torch.relu(points + told + points @ matrix(base + net.OWN))
    overview = (points * is_point).sum(1) @ matrix(net.FROM_POINTS)
    overview += (groups * is_group).sum(1) @ matrix(net.FROM_GROUPS)
    overview = torch.relu(net.POOLING * overview + weights[net.OVERVIEW])
    wanted = overview @ matrix(net.TO_WANTED) + weights[net.WANTED]
    policy = (points @ wanted[:, :, None] - 1e4 * (1 - is_point))[:, :, 0]
    passing = overview @ weights[net.PASSING]
    policy = torch.cat([policy, passing[:, None]], 1)
    return overview @ weights[net.WIN], overview @ weights[net.COST], policy


def _batches(shapes, picker):
    """Each has one mover, and positions of about one size."""
    order = np.lexsort((shapes[:, 2] + 3 * picker.random(len(shapes)), shapes[:, 1] // 2))
    parts = (order[shapes[order, 0] == mover] for mover in range(2))
    batches = [rows for part in parts for rows in np.array_split(part, len(part) // BATCH)]
    return [batches[at] for at in picker.permutation(len(batches))]


def fit(start, samples, epochs, picker):
    """By Adam, at a rate that falls to nothing."""
    weights = [torch.tensor(part, requires_grad=True) for part in start.reshape(2, net.ROWS, WIDTH)]
    adam, groups = torch.optim.Adam(weights, betas=(0.9, 0.99)), np.zeros(net.MAX_GROUPS, net.GROUP)
    shapes = _shapes(samples, groups)
    for epoch in range(epochs):
        batches, losses = _batches(shapes, picker), []
        for step, rows in enumerate(batches, epoch * len(batches)):
            mover, *most = shapes[rows].max(0)
            *seen, wins, moves = map(torch.from_numpy, _batch(samples, rows, *most, groups))
            logit, cost, policy = guess(weights[mover], *seen)
            of_winner = functional.binary_cross_entropy_with_logits(logit, wins)
            of_move = functional.cross_entropy(policy, moves, ignore_index=-1, reduction="sum")
            work = torch.from_numpy(samples.entries["work"][rows])
            of_cost = functional.mse_loss(cost, work.log())
            adam.zero_grad()
            (of_winner + of_move / len(rows) + COST_WEIGHT * of_cost).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            adam.param_groups[0]["lr"] = RATE * min(step / 200, 1 - step / epochs / len(batches))
            adam.step()
            losses.append([loss.item() for loss in (of_winner, of_move / wins.sum(), of_cost)])
        print("Losses for the winner, the move and the work:", np.nanmean(losses, 0).round(3))
    return torch.stack(weights).detach().numpy()


def main(problems: int, epochs: int) -> None:
    chance, picker = random.Random(problems), np.random.default_rng(problems)
    sized = (g for g in random_games(chance) if 8 <= len(g.frame.board.empty(g.frame.region)) <= 22)
    games, odds = list(itertools.islice(sized, problems)), chance.choices([ALL, -ALL], k=problems)
    parts = [solved_positions(*both, chance, picker) for both in zip(games, odds, strict=True)]
    samples = samples_of(games, odds, parts)
    print(f"{len(samples.entries):,} positions")
    np.save(net.FILE, fit(net.weights(), samples, epochs, picker).astype(np.float16))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
