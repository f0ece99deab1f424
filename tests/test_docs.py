"""The manual covers what there is, and its examples work."""

import inspect
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import typer.main

import negastore
from negastore.cli.app import app
from tests.conftest import unavailable

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def page(name):
    return (ROOT / name).read_text()


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    manual = page("docs/commands.md")
    assert f"`negastore {name}" in manual
    flags = [flag for option in COMMANDS[name].params for flag in option.opts if flag[0] == "-"]
    assert [flag for flag in flags if not re.search(rf"`{flag}[ `]", manual)] == []


def test_every_public_name_is_documented():
    manual = page("docs/python.md") + page("docs/own-engine.md")
    members = [name for kind in (negastore.Store, negastore.Batch) for name in dir(kind)]
    public = [name for name in [*negastore.__all__, *members] if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", manual)] == []


def test_the_manuals_signatures_are_the_real_ones():
    limits = {"max_time", "max_batches", "batch_size", "memory", "workers", "scheduler", "progress"}
    written = re.findall(r"`(?:negastore\.)?(\w+)\(([^`]*)\)`", page("docs/python.md"))
    checked = 0
    for name, arguments in written:
        function = getattr(negastore.Store, name, None) or getattr(negastore, name, None)
        if function is None or name in ("solve_many", "tsumego"):  # these refer to others
            continue
        real = [word for word in inspect.signature(function).parameters if word != "self"]
        if arguments.endswith("..."):
            real = [word for word in real if word not in limits]
        assert re.findall(r"(?:^|, )(\w+)", arguments) == real, name
        checked += 1
    assert checked > 20


def anchors(source):
    headings = re.findall(r"^#+ (.*)", source.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    link = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)")
    assert len(link.findall(page("README.md"))) >= len(PAGES) - 1
    for source in PAGES:
        for name, anchor in link.findall(source.read_text()):
            target = source.parent / name if name else source
            assert target.exists(), (source.name, name)
            assert not anchor or anchor in anchors(target), (source.name, name, anchor)
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in page("README.md")] == []


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/python.md",
        "docs/own-engine.md",
        "docs/notebooks.md",
        "docs/evaluators.md",
        "docs/merging.md",
        "docs/distance.md",
    ],
)
def test_python_examples_run(name, tmp_path, monkeypatch):
    if name == "docs/notebooks.md":
        pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    for example in blocks(name, "python")[name == "README.md" :]:  # the first is a game
        assert "assert" in example
        exec(example, {})


def test_the_examples_of_bounds_and_json(new_sqlite, tmp_path):
    (tmp_path / "loop.json").write_text(blocks("docs/concepts.md", "json")[0])
    with negastore.open(new_sqlite(), tmp_path / "loop.json") as store:
        root = store.solve()
        assert (root.low, root.high, root.value) == (-1, 2, 0)
    with negastore.open(new_sqlite(), "number") as store:
        store.solve()
        assert store.query().as_json() == json.loads(blocks("docs/commands.md", "json")[0])


def test_sql_recipes(db):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="full")
        counts, moves, line, puzzles, growth = (
            list(store.sql(recipe)) for recipe in blocks("docs/sql.md", "sql")
        )
        assert sum(row["positions"] for row in counts) == growth[-1]["nodes"] == 765
        assert [(row["low"], row["high"]) for row in moves] == [(0, 0)] * 3
        assert [row["value"] for row in line] == [0] * 10
        assert len(puzzles) == 5
        for puzzle in puzzles:
            assert len({m.key for m in store.query(puzzle["state"]).moves if m.low == 1}) == 1


def test_the_views_work_from_the_databases_own_shells(db):
    with negastore.open(db, "number") as store:
        store.solve()
    if db.startswith("postgres"):
        url, schema = re.fullmatch(r"(.*).schema=(\w+)", db).groups()
        shell = ["psql", "-qAt", url, "-c", f"SET search_path = {schema}", "-c"]
        key = "x'1c6f4d898958090c'::bigint"
    else:
        shell, key = ["sqlite3", db], "0x1c6f4d898958090c"
    if not shutil.which(shell[0]):
        unavailable(f"no {shell[0]}")
    query = f"SELECT low, high, value FROM positions WHERE key = {key} AND final"
    assert subprocess.check_output([*shell, query], text=True) == "3|5|3\n"
