"""Places for stores, on both databases, and the bounds of every test."""

import itertools
import os
import random
import signal
import uuid
from collections import Counter

import pytest

from tests import bounds, postgres, shortcuts

NEAR_THE_DATABASE = "api", "graph", "tools", "verify"
FAR_FROM_THE_DATABASE = "search", "proving", "shortest", "uct", "tablebase", "go_problems", "cli"


def pytest_configure():
    # A script's background jobs inherit an ignored SIGINT, and would pass that on to commands.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shortcuts.keep_bytecode()
    shortcuts.collect_rarely()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Where the database is not the subject, most repeats on the other one are slow tests.

    Near it, each third case of a test is on PostgreSQL too. Further up, each third case of a module
    is on PostgreSQL, and the others are on SQLite.
    """
    cases = Counter()
    for item in items:
        database = getattr(item, "callspec", None) and item.callspec.params.get("new_db")
        chosen = any("new_db" in mark.args[0] for mark in item.iter_markers("parametrize"))
        if not database or chosen or item.get_closest_marker("slow"):
            continue
        near = item.path.parent.name in NEAR_THE_DATABASE
        if near or item.path.parent.name in FAR_FROM_THE_DATABASE:
            cases[turn := (item.function if near else item.path, database)] += 1
            third = cases[turn] % 3 == 1
            by_default = third if database == "postgres" else near or not third
            if not by_default:
                item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def quickly_made(request):
    """Alembic itself makes the stores in the folders whose tests are about that."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name not in ("db", "frozen", "migrations"):
            patch.setattr("negastore.db.lifecycle._migrate", shortcuts.migrate)
            patch.setattr("sqlalchemy.create_engine", shortcuts.create_engine)
        yield


@pytest.fixture(autouse=True)
def bounded(tmp_path_factory):
    with bounds.watched([tmp_path_factory.getbasetemp(), *postgres.Server.folders]):
        yield


@pytest.fixture(params=["slice", pytest.param("whole", marks=pytest.mark.slow)])
def every(request):
    """`every(n, items)` gives each nth, from a start that the test's name seeds. If slow, all."""

    def sliced(stride, items):
        stride = stride if request.param == "slice" else 1
        first = random.Random(request.node.name).randrange(stride)
        return itertools.islice(items, first, None, stride)

    return sliced


@pytest.fixture
def trusting(monkeypatch):
    """Skips the checks of users' rules, which are much of the work of a solve of a tiny game."""
    monkeypatch.setattr("negastore.rules.checks.sampler.Sampler.due", False)
    monkeypatch.setattr("negastore.rules.checks.playouts.extended", lambda _, old, state: old)


def unavailable(reason):
    """Skip for want of a program, except in CI, which installs them all."""
    (pytest.fail if os.environ.get("NEGASTORE_TEST_EVERYTHING") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def postgres_url():
    if url := os.environ.get("NEGASTORE_TEST_POSTGRES"):
        yield url
        return
    binaries = postgres.find_binaries()
    if binaries is None:
        unavailable("no PostgreSQL: install it, or set NEGASTORE_TEST_POSTGRES to a URL")
    server = postgres.Server(binaries)
    yield server.url
    server.remove()


@pytest.fixture
def new_sqlite(tmp_path):
    """Gives a new place for a store at each call."""
    numbers = itertools.count()
    return lambda: str(tmp_path / f"store{next(numbers)}.db")


@pytest.fixture
def new_postgres(postgres_url):
    schemas = []

    def place():
        schemas.append(f"test_{uuid.uuid4().hex}")
        return f"{postgres_url}{'&' if '?' in postgres_url else '?'}schema={schemas[-1]}"

    yield place
    if os.environ.get("NEGASTORE_TEST_POSTGRES"):
        import psycopg

        with psycopg.connect(postgres_url, autocommit=True) as connection:
            for schema in schemas:
                connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture(params=["sqlite", "postgres"])
def new_db(request):
    return request.getfixturevalue(f"new_{request.param}")


@pytest.fixture
def db(new_db):
    return new_db()
