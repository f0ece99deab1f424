"""Imports point one way, and each layer keeps its secrets."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"store": "negastore", "cli": "negastore.cli", "migrations": "negastore.migrations"}
LAYERS = [
    "cli", "migrations", "", "public", "go_problems", "api", "tools", "verify", "search", "proof",
    "tablebase", "parallel", "graph", "db", "games", "rules", "compiler", "native", "limits",
    "text", "steps", "evidence", "errors", "values",
]  # fmt: skip
"""The empty name is the package itself."""


def sources():
    for folder, package in PACKAGES.items():
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT / folder).with_suffix("").parts
            yield ".".join([package, *parts]), ast.parse(path.read_text(encoding="utf-8"))


TREES = dict(sources())


def imports_of(module):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            name = "." * node.level + (node.module or "")
            parent = importlib.util.resolve_name(name, module.rpartition(".")[0])
            for alias in node.names:
                member = f"{parent}.{alias.name}"
                yield member if {member, f"{member}.__init__"} & TREES.keys() else parent


IMPORTS = sorted({(module, name) for module in TREES for name in imports_of(module)})


def layer(module):
    return module.removesuffix(".__init__").partition(".")[2].partition(".")[0]


def test_imports_point_down():
    ours = [(module, name) for module, name in IMPORTS if name.partition(".")[0] == "negastore"]
    assert len(ours) > 300
    assert [(a, b) for a, b in ours if LAYERS.index(layer(a)) > LAYERS.index(layer(b))] == []


def test_no_imports_go_round_in_a_circle():
    """Those inside functions, and those only for type checkers, count too."""
    order = graphlib.TopologicalSorter()
    for module, name in IMPORTS:
        order.add(module.removesuffix(".__init__"), name)
    assert len([*order.static_order()]) > 300  # which raises with the circle


@pytest.mark.parametrize(
    ("secret", "keepers"),
    [
        (r"(sqlalchemy|sqlite3|psycopg|alembic)\b.*", {"db", "migrations"}),
        (r"negastore\.graph\.(?!(graph|view|bounds|statistics)$).*", {"graph", "verify"}),
        (
            r"negastore\.db\.(schema|database|outbox|stack)",
            set(LAYERS) - {"search", "proof", "cli"},
        ),
        (r"negastore\.rules\b.*", set(LAYERS) - {"graph", "db", "cli"}),
        (r"negastore\.(?!cli\b).+", set(LAYERS) - {"cli"}),
    ],
)
def test_secrets_stay_with_their_keepers(secret, keepers):
    users = {module for module, name in IMPORTS if re.fullmatch(secret, name)}
    assert users
    assert [module for module in users if layer(module) not in keepers] == []


def test_the_core_names_no_game():
    core = {m for m in TREES if layer(m) not in ("cli", "public", "go_problems", "games")}
    used = {name for module, name in IMPORTS if module in core and layer(name) == "games"}
    assert {name for name in used if name.startswith("negastore")} == {"negastore.games.pictures"}
    game = re.compile(r"(?i)\b(chess|tsumego|life.and.death|sgf|pgn|epd|fen)\b")
    naming = {module for module in core if game.search(ast.unparse(TREES[module]))}
    assert naming == {"negastore.rules.listing"}


def test_nothing_reaches_into_the_graph():
    private = {"ws", "outbox", "_cache", "_held"}
    reaching = {
        module
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in private
    }
    allowed = {"graph", "verify", "db", "api", "native"}
    assert {"graph"} <= {layer(module) for module in reaching} <= allowed
    assert [module for module in reaching if layer(module) == "api"] == ["negastore.api.writer"]


def test_sql_is_written_only_in_db_and_the_migrations():
    statement = re.compile(r"\s*(SELECT|INSERT|UPDATE|DELETE|PRAGMA|CREATE|WITH) ")
    writers = {
        module
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and statement.match(str(node.value))
    }
    # The explorer asks `Store.sql` about the public views, as any user may.
    assert {layer(module) for module in writers if ".explorer." not in module} == {
        "db",
        "migrations",
    }
