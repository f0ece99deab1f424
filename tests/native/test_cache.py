"""Kernels on disk are those of today's sources, and no run depends on the disk."""

import ast
import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

import negastore
from negastore.native import cache
from tests.installs import install

# Only `top` has a kernel. It is made of a helper and a constant, which is two imports away.
SOURCES = {
    "constants": "STEP = 1\n",
    "helpers": """
from .constants import (
    STEP,
)
from .native.jit import inline

@inline
def helper(number):
    return number + STEP
""",
    "top": """
from . import helpers
from .native.jit import kernel

@kernel
def answer(number):
    return helpers.helper(number)
""",
    "unrelated": "OTHER = 1\n",
}
ASK = "from negastore.top import answer; print(answer({}), len(answer.stats.cache_hits))"


class Installed:
    def __init__(self, folder):
        self.package, self.environment = install(folder)
        for name, source in SOURCES.items():
            (self.package / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        """Keeps the file's size and time, as some installers do."""
        before = (path := self.package / f"{name}.py").stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def ask(self, number=10, first="pass"):
        """The kernel's answer, and whether it came from the disk."""
        command = [sys.executable, "-c", f"{first}; {ASK.format(number)}"]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.errors = done.stderr
        answer, hits = done.stdout.split()
        return float(answer), hits == "1"

    def kept(self):
        return sorted(self.package.glob("__pycache__/top.*"))


@pytest.fixture
def installed(tmp_path):
    return Installed(tmp_path)


def test_a_kernel_follows_all_its_sources_and_no_others(installed):
    assert installed.ask() == (11, False)
    files = len(installed.kept())
    installed.edit("unrelated", "1", "2")
    assert installed.ask() == (11, True)
    installed.edit("helpers", "+", "-")
    assert installed.ask() == (9, False)
    installed.edit("constants", "1", "2")
    assert installed.ask() == (8, False)
    assert installed.ask() == (8, True)
    assert len(installed.kept()) == files


def test_a_process_that_outlives_its_sources_keeps_nothing_under_their_name(installed):
    pull = "import negastore.constants as c, pathlib; pathlib.Path(c.__file__).write_text('STEP=5')"
    assert installed.ask(first=pull) == (11, False)
    assert installed.ask() == (15, False)


def test_each_signature_is_kept_apart_from_the_others(installed):
    """Two processes that compile at once must not write the same file."""
    assert installed.ask(10) == (11, False)
    for_integers = {path: path.read_bytes() for path in installed.kept()}
    for path in for_integers:
        path.unlink()
    assert installed.ask(0.5) == (1.5, False)
    for path, data in for_integers.items():
        if path.suffix == ".nbc":
            path.write_bytes(data)
    assert installed.ask(0.5) == (1.5, True)


def test_a_torn_file_is_replaced(installed):
    installed.ask()
    for path in installed.kept():
        path.write_bytes(path.read_bytes()[:10])
    assert installed.ask() == (11, False)
    assert installed.ask() == (11, True)


def test_a_full_disk_costs_only_the_cache(installed):
    full = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (1000, 1000))"
    assert installed.ask(first=full) == (11, False)
    assert "NUMBA_CACHE_DIR" in installed.errors
    assert installed.kept() == []


def test_without_a_folder_to_write_it_runs_and_says_once_how_to_get_one(installed, tmp_path):
    """Permissions do not bind root, so files stand where the folders would be made."""
    for folder, _, _ in os.walk(installed.package):
        Path(folder, "__pycache__").touch()
    (tmp_path / "home").touch()
    installed.environment["HOME"] = str(tmp_path / "home")
    everything = "import logging; logging.basicConfig(level='INFO'); import negastore.graph.graph"
    assert installed.ask(first=everything) == (11, False)
    assert installed.errors.count("NUMBA_CACHE_DIR") == 1
    assert "happens once" not in installed.errors


def test_the_quick_search_for_imports_misses_none():
    top = Path(negastore.__file__).parent  # importing every package would need every extra
    with_kernels = [
        importlib.import_module(
            ".".join(["negastore", *path.relative_to(top).with_suffix("").parts])
        ).__name__
        for path in top.rglob("[!_]*.py")
        if "native.jit import" in path.read_text()
    ]
    assert len(with_kernels) > 10
    for name in with_kernels:
        stamped = cache.sources(name)
        for module in map(sys.modules.get, stamped):
            assert set(imports(ast.parse(Path(module.__file__).read_text()), module)) <= {*stamped}


def imports(node, module):
    """The package's modules that a module imports as it starts, by Python's own parser."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names if alias.name.startswith("negastore"))
    elif isinstance(node, ast.ImportFrom):
        name = "." * node.level + (node.module or "")
        if (parent := importlib.util.resolve_name(name, module.__package__)).startswith(
            "negastore"
        ):
            members = (f"{parent}.{alias.name}" for alias in node.names)
            yield from (member if member in sys.modules else parent for member in members)
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        for child in node.orelse:
            yield from imports(child, module)
    elif not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, module)
