"""All that the first release showed its users is still there. Additions are allowed."""

import json
import re
from pathlib import Path

import pytest

from tests.released import observe

RELEASED = json.loads((Path(__file__).parent / "1.0.0" / "surface.json").read_text())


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


def test_names_signatures_and_fields():
    names = observe.names()
    for name, then in RELEASED["names"].items():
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


def test_commands_and_flags():
    commands = observe.flags()
    for name, then in RELEASED["flags"].items():
        assert len(commands[name]["arguments"]) == len(then["arguments"]), name
        assert then["flags"].items() <= commands[name]["flags"].items(), name
        assert set(commands[name]["required"]) <= set(then["required"]), name


def test_games_keep_their_options_and_defaults():
    games = observe.options()
    for name, then in RELEASED["options"].items():
        settings = re.compile(r"\w+=\w+")
        assert set(settings.findall(then)) <= set(settings.findall(games[name])), name


def test_json_fields(tmp_path):
    assert_extends(observe.printed(tmp_path), RELEASED["printed"], "")


def test_the_views_keep_exactly_their_columns(db):
    assert observe.views(db) == RELEASED["views"]


def test_exports_keep_exactly_their_columns(tmp_path):
    pytest.importorskip("pyarrow")
    assert observe.exports(tmp_path) == RELEASED["exports"]


def test_routes(tmp_path):
    pytest.importorskip("fastapi")
    now, then = observe.routes(tmp_path), RELEASED["routes"]
    for path, parameters in then["parameters"].items():
        assert set(parameters) <= set(now["parameters"][path]), path
    for part in ("announced", "answers"):
        assert_extends(now[part], then[part], part)


@pytest.mark.parametrize("name", RELEASED["walks"])
def test_keys_packed_states_and_move_names(name, new_sqlite):
    if module := {"chess": "chess", "openspiel": "pyspiel"}.get(name.split()[0]):
        pytest.importorskip(module)
    assert observe.walk(name, new_sqlite()) == RELEASED["walks"][name]


def test_keys_from_other_seeds(tmp_path):
    assert observe.seeds(tmp_path) == RELEASED["seeds"]
