"""What negastore is measured against. Each runs as a process, and prints one JSON value."""

import gc
import json
import random
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

NODES_A_TRANSACTION = 250_000
GRAPH_TABLES = {"ns_node": "id", "ns_edge": "parent"}


def _transactions(source: sqlite3.Connection) -> Iterator[dict[str, list[Any]]]:
    (nodes,) = source.execute("SELECT nodes FROM ns_store").fetchone()
    for first in range(1, nodes + 1, NODES_A_TRANSACTION):
        span = (first, first + NODES_A_TRANSACTION - 1)
        yield {
            table: source.execute(
                f"SELECT * FROM {table} WHERE {by} BETWEEN ? AND ?", span
            ).fetchall()
            for table, by in GRAPH_TABLES.items()
        }


def executemany(finished: str, empty: str) -> float:
    """Seconds to insert a store's rows into an empty one, without those spent reading them."""
    seconds = 0.0
    with closing(sqlite3.connect(finished)) as source, closing(sqlite3.connect(empty)) as target:
        target.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -1000000")
        for tables in _transactions(source):
            began = time.perf_counter()
            with target:
                for table, rows in tables.items():
                    marks = ", ".join("?" * len(rows[0]))
                    target.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            seconds += time.perf_counter() - began
    return seconds


def binary_copy(url: str, finished: str, empty: str) -> float:
    """Seconds to COPY one schema's rows, already encoded, into another's tables."""
    import psycopg

    seconds = 0.0
    with psycopg.connect(url) as connection, connection.cursor() as cursor:
        ((nodes,),) = cursor.execute(f"SELECT nodes FROM {finished}.ns_store")
        for first in range(1, nodes + 1, NODES_A_TRANSACTION):
            encoded = {}
            for table, by in GRAPH_TABLES.items():
                last = first + NODES_A_TRANSACTION - 1
                rows = f"SELECT * FROM {finished}.{table} WHERE {by} BETWEEN {first} AND {last}"
                with cursor.copy(f"COPY ({rows} ORDER BY {by}) TO STDOUT (FORMAT binary)") as copy:
                    encoded[table] = b"".join(map(bytes, copy))
            began = time.perf_counter()
            for table, data in encoded.items():
                with cursor.copy(f"COPY {empty}.{table} FROM STDIN (FORMAT binary)") as copy:
                    copy.write(data)
            connection.commit()
            seconds += time.perf_counter() - began
    return seconds


def value_iteration() -> int:
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    game = pyspiel.load_game("connect_four", {"rows": 4, "columns": 4})
    return len(value_iteration(game, depth_limit=-1, threshold=0.01, cyclic_game=True))


def bitbully(position: str) -> int:
    from bitbully import BitBully, Board

    board = Board("".join(str(int(column) - 1) for column in position))
    return int(BitBully(opening_book=None).mtdf(board))


def mcts(game_text: str, playouts: str) -> int:
    import pyspiel

    game = pyspiel.load_game(game_text)
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, evaluator, 2 * 2**0.5, int(playouts), 16_000, True, 0, False)
    return int(bot.mcts_search(game.new_initial_state()).explore_count)


def imports() -> None:
    import importlib

    for name in ("sqlalchemy", "alembic", "typer", "numpy", "numba", "sgfmill"):
        importlib.import_module(name)


def sampled_keys(path: str, count: int) -> list[int]:
    with closing(sqlite3.connect(path)) as plain:
        (nodes,) = plain.execute("SELECT nodes FROM ns_store").fetchone()
        ids = random.Random(0).sample(range(1, nodes + 1), count)
        return [
            plain.execute("SELECT key FROM ns_node WHERE id = ?", [n]).fetchone()[0] for n in ids
        ]


def best_of_three(work: Callable[[], object]) -> float:
    tries = []
    for _ in range(3):
        gc.collect()
        began = time.perf_counter()
        work()
        tries.append(time.perf_counter() - began)
    return min(tries)


def look_ups(path: str, count: str, what: str) -> float:
    """Seconds to read random keys' `nodes`, or those and their `moves`, from the views."""
    keys, queries = sampled_keys(path, int(count)), ["SELECT * FROM positions WHERE key = ?"]
    if what == "moves":
        queries.append("SELECT * FROM moves JOIN positions ON key = child_key WHERE parent_key = ?")
    with closing(sqlite3.connect(path)) as plain:
        return best_of_three(
            lambda: [plain.execute(sql, [key]).fetchall() for key in keys for sql in queries]
        )


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
