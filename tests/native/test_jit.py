import os

from negastore.native.jit import kernel
from tests import commands


def test_a_kernel_is_compiled_once_whatever_constants_it_is_passed():
    @kernel
    def scaled(number, factor):
        return number * factor

    @kernel
    def caller(number):
        return scaled(number, 2) + scaled(number, 3) + scaled(number, number)

    assert (caller(5), len(scaled.signatures)) == (50, 1)


def test_numba_without_its_compiler_is_refused_and_leaves_nothing(tmp_path):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = commands.run_apart(
        "solve", tmp_path / "a.db", "--game", "number", env=environment, status=2
    )
    assert done.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")
    assert list(tmp_path.iterdir()) == []
