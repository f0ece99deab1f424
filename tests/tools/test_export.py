"""Exports hold what queries give, and users' names stay text wherever they are shown."""

import csv
import io
import json
import math
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import negastore
from negastore.tools import export
from tests import commands
from tests.conftest import unavailable
from tests.faults import victim

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@here"]
NAMES = [*FORMULAS, "-7", "x'); DROP TABLE ns_node; --", 'a"b,c\\', "\\N &lt; <b>", "[red]%s", "碁"]


@pytest.fixture
def named(db, tmp_path):
    graph = {"root": "root", "moves": {"root": NAMES}, "values": dict.fromkeys(NAMES, 1)}
    (file := tmp_path / "names.json").write_text(json.dumps(graph))
    with negastore.open(db, file) as store:
        store.solve(strategy="full")
        yield store


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_tables_hold_what_queries_give(db, tmp_path, monkeypatch):
    parquet = pytest.importorskip("pyarrow.parquet")
    monkeypatch.setattr(export, "ROWS_A_PAGE", 7)
    with negastore.open(db, "number") as store:
        store.uct(playouts=60)
        nodes = store.status().nodes
        assert store.export(tmp_path / "a.parquet") == store.export(tmp_path / "a.CSV") == nodes
        rows = parquet.read_table(tmp_path / "a.parquet").to_pylist()
        answers = store.query_many([row["position"] for row in rows])
    assert len({row["key"] for row in rows}) == nodes > 7
    fields = ("key", "low", "high", "final", "value", "terminal", "visits", "mean", "distance")
    for row, answer, line in zip(rows, answers, read_csv(tmp_path / "a.CSV"), strict=True):
        # An answer also takes in what the moves of a node that is not expanded show.
        if row["expanded"] or not any(move.low > -math.inf for move in answer.moves):
            assert [row[name] for name in fields] == [answer.as_json()[name] for name in fields]
        assert line == {n: "" if v is None else str(v).lower() for n, v in row.items()}


def test_names_stay_text_in_sql_and_csv(named, tmp_path):
    safe = {f"'{name}" if name in FORMULAS else name for name in NAMES}
    assert {row["move"] for row in named.sql("SELECT move FROM moves")} == set(NAMES)
    named.export(tmp_path / "a.csv")
    assert {row["position"] for row in read_csv(tmp_path / "a.csv")} == {"root", *safe}
    named.sql("SELECT move FROM moves").write_csv(output := io.StringIO())
    assert {row["move"] for row in csv.DictReader(output.getvalue().splitlines())} == safe


def test_names_stay_text_in_dot(named, tmp_path):
    if shutil.which("dot") is None:
        unavailable("no Graphviz")
    assert named.export(tmp_path / "a.dot") == 1 + len(NAMES)
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "a.dot"], capture_output=True, check=True)
    texts = [text.text for text in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]
    assert [texts.count(name) for name in NAMES] == [2] * len(NAMES)  # the node and its move


def test_names_stay_text_in_a_terminal(new_sqlite, tmp_path):
    with negastore.open(db := new_sqlite(), "external") as store, store.batch() as batch:
        batch.expand(1, {"[red]a[/red]": 2, "\x1b[2Jb": 3})
    for arguments in (["query", db, "--key", "1"], ["sql", db, "SELECT move FROM moves"]):
        status, output, errors = victim.run(tmp_path, *arguments)
        assert status == 0, errors
        assert "[red]a[/red]" in output
        assert "\\x1b[2Jb" in output


def test_an_export_that_fails_leaves_the_old_file(new_sqlite, tmp_path):
    with negastore.open(db := new_sqlite(), "connect4:width=4,height=3") as store:
        store.solve(strategy="full")
        (folder := tmp_path / "out").mkdir()
        (file := folder / "a.csv").write_text("old")
        status, _, errors = victim.run(tmp_path, "export", db, file, file_size=50_000)
    assert (status, errors) == (1, f"Error: Cannot write {file}: File too large.\n")
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.mark.parametrize("file", ["a.xlsx", "missing/a.csv", "store.csv"])
def test_a_bad_target_is_refused(tmp_path, file):
    with negastore.open(tmp_path / "store.csv", "tictactoe") as store:
        with pytest.raises(negastore.InputError):
            store.export(tmp_path / file)
        assert store.verify().ok


def test_visits_from_the_command_line(new_sqlite, tmp_path):
    with (
        negastore.open(db := new_sqlite(), "external:max_value=1") as store,
        store.batch() as batch,
    ):
        batch.expand(1, {"=a": 2, "b": 3, "c": 4}, same_player=["b"])
        batch.playout([1, 2], 0.5)
        batch.playout([1, 3], 0.25)
    file = tmp_path / "visits.csv"
    assert "Wrote 3 moves" in commands.run("export", db, file, "--of", "visits").stdout
    assert file.read_text().splitlines() == [
        "position,move,visits,prior,mean",
        f"{1:016x},'=a,1,,-0.5",
        f"{1:016x},b,1,,0.25",
        f"{1:016x},c,0,,",
    ]
