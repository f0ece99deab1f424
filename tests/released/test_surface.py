"""All that any release showed its users is still there. Additions are allowed."""

import json
import re

import pytest

from tests.released import observe
from tests.released.record import records

RELEASED = {folder.name: json.loads((folder / "surface.json").read_text()) for folder in records()}


def recorded(part):
    """That part of each record that has it. What is costly to observe is observed once for all."""
    return [surface[part] for surface in RELEASED.values() if part in surface]


@pytest.fixture(params=RELEASED)
def released(request):
    return RELEASED[request.param]


def assert_extends(now, then, where):
    """Shapes: the old fields come first, in order and with their types. A null had no type."""
    if isinstance(then, dict):
        assert list(now)[: len(then)] == list(then), where
        for name in then:
            assert_extends(now[name], then[name], f"{where}.{name}")
    elif isinstance(then, list):
        assert isinstance(now, list), where
        assert len(now) >= len(then), where
        for new, old in zip(now, then, strict=False):
            assert_extends(new, old, where)
    elif then is not None:
        assert now == then, where


def test_names_signatures_and_fields(released):
    names = observe.names()
    for name, then in released["names"].items():
        now = names[name]
        assert (now.get("value"), now.get("frozen")) == (then.get("value"), then.get("frozen")), (
            name
        )
        assert set(then.get("bases", [])) <= set(now.get("bases", [])), name
        fields = then.get("fields", [])
        assert now.get("fields", [])[: len(fields)] == fields, name
        if "parameters" in then:
            for parameter, old in then["parameters"].items():
                assert old.items() <= now["parameters"][parameter].items(), (name, parameter)
            for parameter in now["parameters"].keys() - then["parameters"].keys():
                assert "default" in now["parameters"][parameter], (name, parameter)


def test_commands_and_flags(released):
    commands = observe.flags()
    for name, then in released["flags"].items():
        assert len(commands[name]["arguments"]) == len(then["arguments"]), name
        assert then["flags"].items() <= commands[name]["flags"].items(), name
        assert set(commands[name]["required"]) <= set(then["required"]), name


def test_games_keep_their_options_and_defaults(released):
    games = observe.options()
    for name, then in released["options"].items():
        settings = re.compile(r"\w+=\w+")
        assert set(settings.findall(then)) <= set(settings.findall(games[name])), name


def test_json_fields(tmp_path):
    now = observe.printed(tmp_path)
    for then in recorded("printed"):
        assert_extends(now, then, "")


def test_the_views_keep_exactly_their_columns(db):
    now = observe.views(db)
    for then in recorded("views"):
        assert {view: now[view] for view in then} == then


def test_exports_keep_exactly_their_columns(tmp_path):
    pytest.importorskip("pyarrow")
    now = observe.exports(tmp_path)
    for then in recorded("exports"):
        assert {export: now[export] for export in then} == then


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
    assert all({"kind", "rows", "points", "to_play"} <= board.keys() for board in now.values())
    for then in recorded("boards"):
        for name, board in then.items():
            assert board.items() <= now[name].items(), name
