"""The package's names load at first use, which nobody should notice."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "code",
    [
        "from negastore import *; assert issubclass(InputError, Error) and open.__module__ != 'io'",
        "import negastore; assert {'Store', 'open'} <= set(dir(negastore))",
        "import negastore; assert not hasattr(negastore, 'nothing') and negastore.ONGOING",
        "import negastore.search.engine, negastore; assert negastore.Store",
    ],
)
def test_each_way_of_coming_first(code):
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
