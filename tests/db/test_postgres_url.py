"""A URL means what it means to libpq."""

from urllib.parse import quote

import psycopg
import pytest

import negastore
from negastore.db.location import Location
from negastore.db.postgres_url import read_url
from tests import postgres


@pytest.mark.parametrize(
    ("rest", "parameters", "schema"),
    [
        ("h/g?user=me@corp.example", {"host": "h", "dbname": "g", "user": "me@corp.example"}, None),
        ("a:1,b:2/?schema=s", {"host": "a,b", "port": "1,2"}, "s"),
        ("%2Ftmp?schema=s&port=1", {"host": "/tmp", "port": "1"}, "s"),
        ("/?password=a+b&schema=%26&port=1", {"password": "a+b", "port": "1"}, "&"),
        ("me:a%40b@[::1]", {"user": "me", "password": "a@b", "host": "::1"}, None),
    ],
)
def test_parameters(rest, parameters, schema):
    assert read_url(rest)[1:] == (parameters, schema)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_a_label_has_the_place_and_no_password(scheme):
    label = Location(f"{scheme}://me:secret@h:1/g?sslpassword=secret&schema=s").label
    assert label == "postgresql://me@h:1/g?schema=s"


@pytest.mark.parametrize(
    "rest",
    [
        "me:x@hunter2@h/g",
        "me:x@@hunter2/g",
        "me:x/hunter2@h/g",
        "me:hunter2%@h/g",
        pytest.param(
            "me:hunter2 x@h/g",
            marks=pytest.mark.skipif(psycopg.pq.version() < 180000, reason="libpq may allow it"),
        ),
        "h?password=x@hunter2",
        "h/g?password=x&hunter2",
        "h/g?password=hunter2&schema=a&schema=b",
        "me:hunter2@h/g\0",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(rest):
    with pytest.raises(negastore.InputError) as caught:
        Location(f"postgresql://{rest}")
    assert "hunter2" not in str(caught.value)


def test_a_second_host_a_socket_and_a_user_with_an_at_sign():
    if (binaries := postgres.find_binaries()) is None:
        pytest.skip("needs a PostgreSQL server of its own")
    server = postgres.Server(binaries)
    try:
        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute('CREATE ROLE "me@corp.example" LOGIN SUPERUSER')
        socket = quote(str(server.folder), safe="")
        with postgres.closed_port() as closed:
            for hosts in (f"127.0.0.1:{closed},127.0.0.1", socket):
                url = f"postgresql://{hosts}:{server.port}/postgres?user=me@corp.example&schema=s"
                with negastore.open(url, "tictactoe") as store:
                    found = list(store.sql("SELECT current_user AS u, current_schema() AS s"))
                assert found == [{"u": "me@corp.example", "s": "s"}]
    finally:
        server.remove()
