"""Work that needs the Python API of the release that is measured. Each prints one JSON value."""

import contextlib
import itertools
import json
import logging
import os
import random
import runpy
import shutil
import sys
import time
from collections.abc import Callable
from typing import Any

import negastore

from .peers import best_of_three, sampled_keys
from .processes import measure


def create(db: str, game: str) -> None:
    negastore.open(db, game).close()


def probed(db: str, game: str) -> dict[str, float | None]:
    """A solve's value, and the positions that its probes met in a second, once compiled."""
    reports: list[negastore.Progress] = []
    with negastore.open(db, game) as store:
        value = store.solve(progress=reports.append).value
    first, last = next(report for report in reports if report.probed), reports[-1]
    return {"value": value, "rate": (last.probed - first.probed) / (last.seconds - first.seconds)}


def replies(db: str, games: str) -> list[float]:
    """The seconds for each of the first player's moves, in games that it must win.

    Its opponent picks any move that does not lose at once. Each game opens the store anew.
    """
    seconds, choice = [], random.Random(0).choice
    for _ in range(int(games)):
        with negastore.open(db, readonly=True) as store:
            here = store.query()
            while not here.terminal:
                began = time.perf_counter()
                here = store.choose(here.position)
                seconds.append(time.perf_counter() - began)
                if here.value != 1:
                    raise RuntimeError(f"No win was proved at {here.position}.")
                here = store.query(store.after([here.best_move or ""], here.position))
                children = [store.query(move.position) for move in here.moves]
                safe = [c for c in children if all(move.distance != 1 for move in c.moves)]
                here = choice(safe or children or [here])
    return seconds


def each_position(game: str, strategy: str, seconds: str) -> float:
    """The microseconds for each position that one worker probes, or expands for a tablebase.

    Compiling and the checks of the rules are left out, since they hardly grow with the work.
    """
    from negastore.rules import registry
    from negastore.rules.checks.sampler import Sampler
    from negastore.search.engine import Engine

    Sampler.due, Engine._fingerprint, rules = False, lambda *_: None, registry.load(game)
    options, reports = {"workers": 1} | ({"proof_nodes": 0} if strategy == "proof" else {}), []
    for limit in (0.5, float(seconds)):
        with negastore.open(":memory:", rules) as store:
            began = time.process_time()
            store.solve(strategy=strategy, max_time=limit, progress=reports.append, **options)
            spent = time.process_time() - began
    return 1e6 * spent / (reports[-1].probed if strategy == "proof" else reports[-1].expanded)


def second_solve(game: str, strategy: str) -> list[float | None]:
    """A solve's value and seconds on one worker, with nothing left to compile or load."""
    from negastore.rules import registry

    rules = registry.load(game)
    for _ in range(2):
        with negastore.open(":memory:", rules) as store:
            began = time.process_time()
            found = [store.solve(strategy=strategy, workers=1).value, time.process_time() - began]
    return found


def compile_class(game: str, cache: str) -> float:
    """The seconds that the decorator adds to a start which has loaded what every solve does."""
    from negastore.rules import registry
    from negastore.search import engine, strategies  # noqa: F401

    os.environ["NUMBA_CACHE_DIR"], rules = cache, registry.load(game)
    began = time.process_time()
    assert rules.compiled
    return time.process_time() - began


def tree(game: str, plies: str) -> list[float]:
    """The positions in a tree, and the seconds in which a compiled class's kernels walk it."""
    import numba
    import numpy as np

    from negastore.rules import registry
    from negastore.values import ONGOING

    rules, depth = registry.load(game), int(plies)
    kernels = rules.kernels
    moves, play, value, canonical = kernels.moves, kernels.play, kernels.value, kernels.canonical

    @numba.njit(_nrt=False)
    def walk(params, rows, codes, left):
        canonical(params, rows[left])
        total = 1
        if value(params, rows[left]) == ONGOING and left:
            for at in range(moves(params, rows[left], codes[left])):
                play(params, rows[left], np.int64(codes[left, at]), rows[left - 1])
                total += walk(params, rows, codes, left - 1)
        return total

    rows = np.repeat(kernels.fit(rules.parse(rules.start())[None]), depth + 1, axis=0)
    codes = np.empty((depth + 1, 64), np.int32)
    walk(kernels.params, rows, codes, 0)
    began = time.process_time()
    return [walk(kernels.params, rows, codes, depth), time.process_time() - began]


def checking(db: str, game: str, strategy: str) -> list[float]:
    """The seconds that a solve of at most half a minute spends on its rules' sample, and in all."""
    from negastore.rules.checks.sampler import Sampler

    spent, pay = [], Sampler._sample

    def timed(sampler: Sampler, positions: object) -> None:
        began = time.thread_time()
        pay(sampler, positions)
        spent.append(time.thread_time() - began)

    with negastore.open(":memory:", game) as store:  # so that compiling is not counted
        store.solve(strategy=strategy, max_batches=1, batch_size=5)
        rules = store._rules
    rules.sampler.renew()
    Sampler._sample = timed
    with negastore.open(db, rules) as store:
        seconds = store.solve(strategy=strategy, max_time=30, workers=1).run.seconds
    return [sum(spent), seconds]


def keeping(db: str, game: str) -> list[float | None]:
    """A solve's value, and the processor time in which it packs and writes its hard results."""
    from negastore.search.kept import blocks
    from negastore.search.probes.hard import Logs

    spent = []

    def timed(function):
        def call(*arguments, **options):
            began = time.thread_time()
            function(*arguments, **options)
            spent.append(time.thread_time() - began)

        return call

    blocks.add, Logs.take = timed(blocks.add), timed(Logs.take)
    with negastore.open(db, game) as store:
        return [store.solve().value, sum(spent)]


def foretold(db: str, game: str) -> list[float | None]:
    """A solve's seconds, and those that it expected a quarter of the way and halfway."""
    reports: list[negastore.Progress] = []
    with negastore.open(db, game) as store:
        total = store.solve(progress=reports.append).run.seconds
    seen = [next(one for one in reports if one.seconds >= total / part) for part in (4, 2)]
    return [total, *(one.seconds_left and one.seconds + one.seconds_left for one in seen)]


def calls_a_second(folder: str, name: str, options: str) -> float:
    """The positions that `by_hand.py search` meets in a second, over its first two million."""
    file, _, kind = name.partition(":")
    game = runpy.run_path(f"{folder}/{file}")[kind](**json.loads(options))
    play, calls = game.play, itertools.count()

    def counted(position: object, move: object) -> object:
        if next(calls) == 2_000_000:
            raise TimeoutError
        return play(position, move)

    game.play, began = counted, time.perf_counter()
    with contextlib.suppress(TimeoutError):
        runpy.run_path(f"{folder}/by_hand.py")["search"](game)
    return next(calls) / (time.perf_counter() - began)


def dobutsu_expansion(file: str, count: str) -> float:
    """The seconds in which the plain class expands a position, over some from random play."""
    game, rng, positions = runpy.run_path(file)["Dobutsu"](), random.Random(0), []
    position = game.start()
    while len(positions) < int(count):
        positions.append(position)
        children = [game.play(position, move) for move in game.moves(position)]
        position = rng.choice([c for c in children if game.value(c) is None] or [game.start()])

    def expand() -> None:
        for position in positions:
            for move in game.moves(position):
                game.value(child := game.play(position, move))
                game.symmetries(child)

    return best_of_three(expand) / len(positions)


def get_many(path: str, count: str) -> float:
    keys = [key % 2**64 for key in sampled_keys(path, int(count))]
    with negastore.open(path, readonly=True) as store:
        return best_of_three(lambda: [found and found.low for found in store.get_many(keys)])


def studying(db: str, game: str, sample: str) -> dict[str, float]:
    """Seconds of processor time to read all of a tablebase, and for each of some positions."""
    spent, chance = {}, random.Random(0)

    def timed(name: str, work: Callable[[], Any], count: int = 1) -> Any:
        began, result = time.process_time(), work()
        spent[name] = (time.process_time() - began) / count
        return result

    with negastore.open(db, game, readonly=True) as store:
        arrays = ((chunk.low, chunk.high, chunk.value, chunk.distance) for chunk in store.entries())
        share = 1.1 * int(sample) / timed("entries", lambda: sum(len(low) for low, *_ in arrays))
        some = (chance.sample(c.positions, 1 + int(share * len(c))) for c in store.entries())
        texts = timed("format", lambda: [*itertools.chain.from_iterable(some)])
        store.export(f"{db}.parquet", of="tablebase", distance=10**6)  # loads PyArrow
        timed("export", lambda: store.export(f"{db}.parquet", of="tablebase"))
        texts = chance.sample(texts, int(sample))
        found = timed("lookup", lambda: store.lookup(texts), len(texts))
        timed("objects", lambda: store.lookup(found.objects), len(texts))
        answers = timed("query_many", lambda: store.query_many(texts[:2000]), 2000)
    if [answer.value for answer in answers] != found.value[:2000].tolist():
        raise RuntimeError("lookup and query_many disagree.")
    return spent


def moves_each(db: str, game: str) -> float:
    """The mean number of moves in a class's tablebase, from a sample."""
    file, name = game.split(":")
    moves = runpy.run_path(file)[name]().moves
    with negastore.open(db, game, readonly=True) as store:
        chunks = itertools.islice(store.entries(), 0, None, 5)
        counts = [len(moves(one)) for chunk in chunks for one in chunk.objects[::1000]]
    return sum(counts) / len(counts)


def on_dask(stem: str, game: str, threads: str) -> list[float]:
    """Milliseconds of processor time for each probe: the writer's, and the scheduler's."""
    from distributed import LocalCluster

    probes, spent = 1000, []
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=1, threads_per_worker=int(threads), **settings) as dask:
        for batches in (1, 3):  # the difference leaves out starting up
            began = time.process_time()
            run = measure([
                sys.executable, "-m", "negastore.cli", "solve", f"{stem}{batches}", "--game", game,
                "--scheduler", dask.scheduler_address, "--probe-nodes", 20_000,
                "--batch-size", probes, "--max-batches", batches, "--json",
            ])  # fmt: skip
            spent.append((run.cpu_seconds, time.process_time() - began))
    return [(after - before) * 1000 / (2 * probes) for before, after in zip(*spent, strict=True)]


def trading_down(db: str, position: str, seconds: str, joined: str) -> list[float | None]:
    """A solve's value and seconds, in a copy of a store. Its probes may or may not be `joined` to
    the tablebases."""
    from negastore.search.proving.into_tablebases import IntoTablebases

    if joined != "joined":
        IntoTablebases.step = lambda _: False
    with negastore.open(shutil.copy(db, f"{db}.{os.getpid()}")) as store:
        began = time.perf_counter()
        root = store.solve(position, max_time=float(seconds), proof_nodes=0)
        return [root.value, time.perf_counter() - began]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
