"""All that any release's manual showed is still there. Additions and any order are allowed."""

import json
import re

import pytest

from tests.released import observe
from tests.released.record import records

RELEASED = {folder.name: json.loads((folder / "surface.json").read_text()) for folder in records()}


def recorded(part):
    """That part of each record that has it. What is costly to observe is observed once for all."""
    parts = [surface[part] for surface in RELEASED.values() if part in surface]
    assert parts
    assert all(parts)
    return parts


def assert_extends(now, then, where):
    """Shapes: the old fields are there, with their types. A null had no type."""
    if isinstance(then, dict):
        for name in then:
            assert name in now, f"{where}.{name}"
            assert_extends(now[name], then[name], f"{where}.{name}")
    elif isinstance(then, list):
        assert isinstance(now, list), where
        assert len(now) >= len(then), where
        for new, old in zip(now, then, strict=False):
            assert_extends(new, old, where)
    elif then is not None:
        assert now == then, where


def each(part):
    """The entries of that part of every record, by name."""
    return [entry for then in recorded(part) for entry in then.items()]


def test_names_parameters_and_fields():
    names = observe.names()
    for name, then in each("names"):
        now = names[name]
        for part in ("bases", "fields"):
            assert set(then.get(part, [])) <= set(now.get(part, [])), name
        if "parameters" in then:
            assert_extends(now["parameters"], then["parameters"], name)
            for parameter in now["parameters"].keys() - then["parameters"].keys():
                assert "optional" in now["parameters"][parameter], (name, parameter)


def test_commands_and_flags():
    commands = observe.flags()
    for name, then in each("flags"):
        assert len(commands[name]["arguments"]) == len(then["arguments"]), name
        assert then["flags"].items() <= commands[name]["flags"].items(), name
        assert set(commands[name]["required"]) <= set(then["required"]), name


def test_games_keep_their_options_and_defaults():
    games = observe.options()
    for name, then in each("options"):
        settings = re.compile(r"\w+=\w+")
        assert set(settings.findall(then)) <= set(settings.findall(games[name])), name


def test_json_fields(tmp_path):
    now = observe.printed(tmp_path)
    for then in recorded("printed"):
        assert_extends(now, then, "")


def test_the_views_keep_their_columns(db):
    now = observe.views(db)
    for view, columns in each("views"):
        assert set(columns) <= set(now[view]), view


def test_exports_keep_their_columns(tmp_path):
    pytest.importorskip("pyarrow")
    now = observe.exports(tmp_path)
    for export, columns in each("exports"):
        assert set(columns) <= set(now[export]), export


def test_routes(tmp_path):
    pytest.importorskip("fastapi")
    now = observe.routes(tmp_path)
    for then in recorded("routes"):
        for path, parameters in then["parameters"].items():
            assert set(parameters) <= set(now["parameters"][path]), path
        for part in ("announced", "answers"):
            assert_extends(now[part], then[part], part)


@pytest.mark.parametrize("name", {name: 0 for walks in recorded("walks") for name in walks})
def test_keys_packed_states_and_move_names(name, new_sqlite):
    if module := {"chess": "chess", "openspiel": "pyspiel"}.get(name.split()[0]):
        pytest.importorskip(module)
    now = observe.walk(name, new_sqlite())
    for then in recorded("walks"):
        assert now == then.get(name, now)


def test_keys_from_other_seeds(tmp_path):
    now = observe.seeds(tmp_path)
    for then in recorded("seeds"):
        assert now == then


def test_boards_keep_their_data():
    pytest.importorskip("chess")
    now = observe.boards()
    for name, board in each("boards"):
        assert board.items() <= now[name].items(), name
