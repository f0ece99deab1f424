import os

import pytest
from numba import types
from numba.core import event

from negastore.native.jit import driver, inline, kernel
from tests import commands


def test_a_kernel_is_compiled_once_whatever_constants_it_is_passed():
    @kernel
    def scaled(number, factor):
        return number * factor

    @kernel
    def caller(number):
        return scaled(number, 2) + scaled(number, 3) + scaled(number, number)

    assert (caller(5), len(scaled.signatures)) == (50, 1)


def test_a_helper_becomes_machine_code_only_within_its_kernel():
    @inline
    def checked(number):
        if number < 0:
            raise ValueError("below 0")
        return number + 1

    @kernel
    def caller(number):
        return 2 * checked(number)

    with event.install_recorder("numba:compile") as compiled:
        assert caller(3) == 8
    with pytest.raises(ValueError, match="below 0"):
        caller(-1)
    dispatchers = {found.data["dispatcher"] for _, found in compiled.buffer}
    code = {one.py_func.__name__: one.inspect_asm(one.signatures[0]) for one in dispatchers}
    assert "@function" in code["caller"]
    assert "@function" not in code["checked"]


def test_a_kernel_that_is_an_argument_is_looked_up_once_and_may_still_raise(monkeypatch):
    @kernel
    def halved(number):
        if number % 2:
            raise ValueError("odd")
        return number // 2

    @driver(types.int64(types.FunctionType(types.int64(types.int64)), types.int64))
    def twice(step, number):
        return step(step(number))

    assert twice(halved, 12) == 3
    monkeypatch.delattr("llvmlite.binding.ExecutionEngine.get_function_address")
    assert twice(halved, 20) == 5
    with pytest.raises(ValueError, match="odd"):
        twice(halved, 6)


def test_numba_without_its_compiler_is_refused_and_leaves_nothing(tmp_path):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = commands.run_apart(
        "solve", tmp_path / "a.db", "--game", "number", env=environment, status=2
    )
    assert done.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")
    assert list(tmp_path.iterdir()) == []
