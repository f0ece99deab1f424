"""What holds for the options of every command."""

import pytest
import typer.main
from typer.testing import CliRunner

from negastore.cli.app import app
from tests import commands

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"games"}))
def test_no_option_is_taken_twice(name):
    for option in COMMANDS[name].params:
        if option.param_type_name == "option" and not option.is_flag:
            flag = option.opts[0]
            result = CliRunner().invoke(app, [name, flag, "1", f"{flag}=2"])
            assert result.exit_code == 2
            assert f"{flag} is given more than once" in result.output


def test_counts_may_have_an_exponent(tmp_path):
    db = tmp_path / "a.db"
    counts = ["--playouts=1.2e1", "--seed=1e3", "--max-batches=1e6", "--batch-size=1E2"]
    counts += ["--workers=1.0", "--memory=1e8", "--max-time=1e3"]
    [answer] = commands.run_json("uct", db, "--game=connect4", *counts)
    assert answer["visits"] == 12
    [written] = commands.run_json("export", db, tmp_path / "a.dot", "--depth=0e0")
    assert written["positions"] == 1


@pytest.mark.parametrize("count", ["1.5", "1e-1", "-1", "nan", "inf", "1e999999999", "x", ""])
def test_a_count_is_a_whole_number(tmp_path, count):
    result = CliRunner().invoke(app, ["uct", str(tmp_path / "a.db"), f"--playouts={count}"])
    assert result.exit_code == 2
    assert "a whole number of at least 0" in result.output
