"""A later run takes its program from the cache, but only if nothing that went into it differs."""

import os
import subprocess
import sys
import textwrap

import pytest

import negastore
from negastore.compiler import disk
from negastore.rules import registry
from negastore.rules.compiled import kept

GAME = """\
import dataclasses, enum, functools, math, os, typing
import numpy as np
import negastore
{top}

@negastore.compiled
class Sum({base}):
    loops = False
    def __init__(self, size=1):
        self.size = size
        {init}
    def start(self): return 0
    def moves(self, n): return [1]
    def play(self, n, move): return n + 1
    def value(self, n): return {value} if n == 1 else None
    {more}
"""
NAMED = "class P(typing.NamedTuple):\n  x: int\n"
EDITS = {
    "method": {"value": "n + @"},
    "helper": {"top": "def f(n): return n + @", "value": "f(n)"},
    "global": {"top": "K = @", "value": "K"},
    "default": {"top": "K = @\ndef f(n, *, k=K): return k", "value": "f(n)"},
    "closure": {"top": "f = (lambda k: lambda n: k)(@)", "value": "f(n)"},
    "attribute": {"init": "self.rows = [{'a': (0, [@])}]", "value": "self.rows[0]['a'][n][0]"},
    "array": {"top": "A = np.arange(2000); A[1001] = @", "value": "A[1000 + n]"},
    "set": {"top": "S = {'a', 'b', 'x@'}", "value": "int('x3' in S)"},
    "class of a number": {"top": "K = [1, True][@ - 3]", "value": "int(type(K) is int)"},
    "one list or two": {"top": "A = [1]; B = [A, [1]][@ - 3]", "value": "int(A is B)"},
    "base": {"top": "class B: K = @", "base": "B", "value": "self.K"},
    "super": {"top": "class B:\n  def f(self): return @", "base": "B", "value": "super().f()"},
    "builtin": {"top": "if @ == 4: abs = lambda n: 2", "value": "abs(n)"},
    "patched module": {"top": "math.k_of_test = @", "value": "math.k_of_test"},
    "function's attribute": {"top": "def f(): 0\nf.k = @", "value": "f.k"},
    "by name": {"init": "self.k1 = @", "value": "getattr(self, 'k' + str(self.size))"},
    "missing": {"init": "if @ == 4: self.k = 2", "value": "getattr(self, 'k', 1)"},
    "object": {"top": "class O: pass\nO.k, o = 0, O(); o.k = @", "value": "o.k"},
    "table of functions": {"top": "K = @; T = [abs, lambda n: K]", "value": "T[n](n)"},
    "partial": {"top": "f = functools.partial(max, @)", "value": "f(n)"},
    "enum": {"top": "class E(enum.Enum): A, B = 1, @", "value": "sum(e.value for e in E)"},
    "field": {"top": f"{NAMED}  y: int = @", "value": "P(n).y"},
    "record's data": {"top": f"{NAMED}P.K = @", "value": "P(n).K"},
    "factory": {
        "top": "K = @\n@dataclasses.dataclass(frozen=True)\nclass D:\n"
        "  x: int = dataclasses.field(default_factory=lambda: K)",
        "value": "D().x",
    },
    "property": {
        "top": "os.environ['K_OF_TEST'] = '@'",
        "more": "k = property(lambda self: int(os.environ['K_OF_TEST']))",
        "value": "self.k",
    },
}
"""With 3 for each @, a class has another value than with 4."""
HIDDEN = {
    "environment": {"top": "os.environ['K_OF_TEST'] = '@'",
                    "value": "int(os.environ['K_OF_TEST'])"},
    "operator": {"top": "K = @\nclass O:\n  def __len__(self): return K\no = O()",
                 "value": "len(o)"},
    "text": {"top": "K = @\nclass O:\n  def __str__(self): return 'x' * K\no = O()",
             "value": "len(str(o))"},
    "super's property": {"top": "K = @\nclass B: k = property(lambda self: K)", "base": "B",
                         "value": "super().k"},
    "key": {"top": "def f(x): return x == @", "value": "max(range(5), key=f)"},
    "order of a set": {"top": "S = set([0, 8][:: 7 - 2 * @])", "value": "tuple(S)[0]"},
    "registered": {"top": "import abc\nclass A(abc.ABC): pass\nif @ == 4: A.register(int)",
                   "value": "int(isinstance(n, A))"},
}  # fmt: skip
"""Python works these out while compiling, by ways that no snapshot follows."""


@pytest.fixture
def translations(tmp_path, monkeypatch):
    """Object code is not optimised here, and so is kept apart."""
    made, translate, assemble = [], kept.translated, kept.object_code
    monkeypatch.setattr(kept, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(kept, "translated", lambda *given: made.append(1) or translate(*given))
    monkeypatch.setattr(kept, "object_code", lambda *given: assemble(*given, optimise=False))
    monkeypatch.setenv("K_OF_TEST", "0")
    monkeypatch.setattr("math.k_of_test", 0, raising=False)
    return made


def written(folder, parts, number=3):
    text = GAME.format(**dict.fromkeys(("top", "base", "init", "more"), "") | parts)
    for name in ("negastore", "dataclasses"):
        text = text.replace(f"@{name}", f"`{name}")
    (folder / "game.py").write_text(text.replace("@", str(number)).replace("`", "@"))
    return f"{folder}/game.py:Sum"


def value(spec):
    rules = registry.load(spec)
    assert rules.compiled
    [found] = rules.values(rules.parse("1")[None])
    assert found == rules.game.value(1)
    return found


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_seen(tmp_path, translations, name):
    spec = written(tmp_path, EDITS[name])
    assert (first := value(spec)) == value(spec)
    assert translations == [1]
    assert value(written(tmp_path, EDITS[name], 4)) != first


@pytest.mark.parametrize("name", HIDDEN)
def test_what_cannot_be_followed_is_not_kept(tmp_path, translations, name):
    assert value(written(tmp_path, HIDDEN[name])) != value(written(tmp_path, HIDDEN[name], 4))
    assert not list((tmp_path / "cache").glob("*.program"))


def test_options_imported_modules_and_our_own_version_count(tmp_path, translations, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "helpers_of_sum.py").write_text("K = 10\ndef f(n): return K * n\n")
    spec = written(tmp_path, {"top": "import helpers_of_sum as h", "value": "h.f(self.size)"})
    assert [value(f"{spec}:size={size}") for size in (1, 2, 1, 2)] == [10, 20, 10, 20]
    assert len(translations) == 2
    sys.modules["helpers_of_sum"].K = 11
    assert value(spec) == 11
    monkeypatch.setattr(kept, "_environment", lambda: "another")
    assert (value(spec), len(translations)) == (11, 4)
    del sys.modules["helpers_of_sum"]


def test_what_the_rules_do_not_use_may_change_and_a_damaged_file_is_made_again(
    tmp_path, translations
):
    parts = {"init": "self.log = os.environ, @", "more": "def draw(self, n): return '@'"}
    assert [value(written(tmp_path, parts | {"value": "n"}, n)) for n in (3, 4)] == [1, 1]
    assert translations == [1]
    [path] = (tmp_path / "cache").glob("*.program")
    path.write_bytes(path.read_bytes()[:-1])
    assert (value(f"{tmp_path}/game.py:Sum"), translations) == (1, [1, 1])


def test_another_process_with_another_hash_seed_finds_it(tmp_path):
    top = f"{NAMED}class E(enum.Enum): A, B = 1, 2\nS = {{frozenset('abc'), 'd', 'e', ('f', E.A)}}"
    more = "def start(self): return P(E.A), frozenset('xyz')"
    spec = written(tmp_path, {"top": top, "more": more, "value": "len(S) + (n[0].x is E.B)"})
    text = (tmp_path / "game.py").read_text().replace("n + 1", "P(E.B), n[1]")
    (tmp_path / "game.py").write_text(text.replace("n == 1", "n[0].x is E.B"))
    script = textwrap.dedent(f"""
        import pickle
        from negastore.rules import registry
        from negastore.rules.compiled import kept
        translate = kept.translated
        kept.translated = lambda *given: print("translated") or translate(*given)
        rules = registry.load({spec!r})
        assert rules.compiled and b"def value" in pickle.dumps(rules)
    """)
    said = [
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, check=True, text=True,
            env=os.environ | {"PYTHONHASHSEED": seed, "NUMBA_CACHE_DIR": str(tmp_path)},
        ).stdout
        for seed in "12"
    ]  # fmt: skip
    assert said == ["translated\n", ""]


def test_a_run_says_that_it_is_compiling(tmp_path, translations):
    def watch(progress):
        seen.append((progress.phase, len(translations)))

    seen = []
    with negastore.open(":memory:", written(tmp_path, {"value": "-1"})) as store:
        assert store.solve(progress=watch, workers=1).value == 1
    assert seen[0] == ("compiling", 0)


def test_the_files_that_have_gone_unused_for_longest_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MOST_BYTES", 25_000)
    paths = [tmp_path / f"{n:032x}.o" for n in range(4)] + [tmp_path / "notes.txt"]
    for age, path in enumerate(paths):
        disk.write(path, bytes(10_000))
        os.utime(path, (1000 - age, 1000 - age))
    assert disk.read(paths[3])
    disk.prune(tmp_path)
    assert [path.exists() for path in paths] == [True, False, False, True, True]
