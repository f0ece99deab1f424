"""What does not compile is listed by line, and what cannot be computed stops with its cause."""

import collections
import copy
import operator as op
import random
import textwrap
import threading

import numba
import numpy as np
import pytest

from negastore.compiler import machine
from negastore.compiler.errors import Cause, UncompilableError
from negastore.compiler.program import Entry, translate
from negastore.compiler.source import Sources
from negastore.compiler.types import Int
from tests.compiler.harness import Compiled, Ints, Stopped, defined

NAMES = {"np": np, "random": random, "copy": copy, "collections": collections}
NAMES["DOUBLE"] = numba.njit(lambda n: 2 * n)


def function(body, arguments="n"):
    constants = {"TABLE": [[1, 2], [3]], "ARRAY": np.zeros(3, int), "SEEN": set(), "MEMO": {}}
    text = f"def f({arguments}):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"
    return defined(text, NAMES | constants)["f"]


def obstacles(body, *kinds, arguments="n"):
    with pytest.raises(UncompilableError) as caught:
        Compiled(function(body, arguments), kinds or [Ints(0, 9)])
    return [(obstacle.line.number, obstacle.reason) for obstacle in caught.value.obstacles]


def test_all_the_lines_in_the_way_are_listed_once():
    found = obstacles("""
        a = random.random()
        b = a + 1
        for i in range(3):
            if b > i:
                print(i)
        try:
            c = hash(n)
        except ValueError:
            import os
        return sorted([n], key=id)
    """)
    assert [line for line, _ in found] == [2, 6, 7, 8, 10, 11]
    assert "random" in found[0][1]
    assert "`try`" in found[2][1]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("TABLE[n].append(1)", "Change a copy"),
        ("row = TABLE[0] if n else []; row += [1]", "Change a copy"),
        ("copy.copy(TABLE)[0].clear()", "Change a copy"),
        ("ARRAY[n] = 1", "Change a copy"),
        ("part = ARRAY[1:]; part += n", "Change a copy"),
        ("SEEN.add(n)", "Change a copy"),
        ("MEMO[n] = 1", "Change a copy"),
        ("f.last = n", "Change a copy"),
        ("g = (x for x in range(n)); return sum(g), sum(g)", "more than once"),
        ("g = iter(range(n)); return [next(g) for _ in range(n)]", "more than once"),
        ("return [f() for f in [lambda: i for i in range(n)]]", "kept in a list"),
        ("return n + 2**200", "more than 191 bits"),
        ("d = {'base': n}; return int('1', **d)", "after **"),
        ("return DOUBLE(n)", "Take Numba's decorator off"),
        ("return (n, 1) is (n, 1)", "Write =="),
        ("return max(*range(n))", "after *"),
        ("return sorted([frozenset([n]), frozenset()])", "no order"),
        ("return np.argsort(np.arange(n))", "stable"),
        ("return np.array([n, 0.5 if n else 1][:n])", "dtype"),
        ("return collections.OrderedDict()", "cannot be made"),
        ("x = ()\nfor _ in range(n): x = (x,)\nreturn x", "ever more deeply"),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_refusal_says_why(body, reason):
    [(_, found), *_] = obstacles(body)
    assert reason in found


def stop(compiled, *arguments):
    with pytest.raises(Stopped) as caught:
        compiled(*arguments)
    return caught.value.args[0]


@pytest.mark.parametrize("bits", [64, 128])
@pytest.mark.parametrize("sign", ["+", "-", "*", "//", "<<"])
def test_ints_overflow_exactly_at_their_limit(sign, bits):
    most = 2 ** (bits - 1)
    kind, python = Ints(-most, most - 1), function(f"return a {sign} b", "a, b")
    compiled = Compiled(python, [kind, kind], bits=bits, optimise=True)
    edges = [0, 1, 2, 3, bits - 2, bits - 1, bits, 200, 2 ** (bits // 2), most // 2, most - 1]
    edges += [*map(op.neg, edges), -most]
    for a in edges:
        for b in edges:
            if (sign == "<<" and b < 0) or (sign == "//" and b == 0):
                assert stop(compiled, a, b).cause is Cause.ERROR
            elif -most <= (wanted := python(a, min(b, 200) if sign == "<<" else b)) < most:
                assert compiled(a, b) == wanted
            else:
                fault = stop(compiled, a, b)
                assert fault.cause is Cause.NARROW
                assert (fault.line.number, fault.line.text) == (2, f"return a {sign} b")


@pytest.mark.parametrize(
    "work", ["a + b", "a * b", "a // b", "a % b", "a << b % 200", "int(a * 1.0)"]
)
def test_there_is_room_to_work_on_128_bits(work):
    body = f"a, b = p << 64 | q, r << 64 | s\nc = {work}\nreturn c >> 64, c & 2**64 - 1, c < 1e40"
    python, rng = function(body, "p, q, r, s"), random.Random(0)
    kinds = [Ints(-(2**127), 2**127 - 1), Ints(0, 2**64 - 1)] * 2
    compiled = Compiled(python, kinds, bits=192, optimise=True)
    for _ in range(300):
        a, b = (rng.randrange(-(2**191), 2**191) >> rng.randrange(190) or 1 for _ in "ab")
        given = *divmod(a, 2**64), *divmod(b, 2**64)
        if -(2**127) <= (wanted := python(*given))[0] < 2**127:
            assert compiled(*given) == wanted
        else:
            assert stop(compiled, *given).cause is Cause.OVERFLOW


@pytest.mark.parametrize(
    ("body", "cause", "line"),
    [
        ("return 1 + f(n + 1) if n else 0", Cause.DEPTH, 2),
        ("s = [1]\nwhile n: s.append(n)\nreturn 0", Cause.MEMORY, 3),
        ("s = 'x'\nwhile n: s += s\nreturn 0", Cause.MEMORY, 3),
        ("return len([0] * (n << 59))", Cause.MEMORY, 2),
        ("return int(np.zeros((n << 40, 4), int).sum())", Cause.MEMORY, 2),
    ],
)
def test_endless_recursion_and_allocation_stop_on_any_thread(body, cause, line):
    compiled, faults = Compiled(function(body), [Ints(0, 9)], optimise=True), []
    thread = threading.Thread(target=lambda: faults.append(stop(compiled, 5)))
    thread.start()
    thread.join()
    assert [(fault.cause, fault.line.number) for fault in faults] == [(cause, line)]
    assert compiled(0) == 0


def test_text_that_is_not_what_runs_is_not_believed(tmp_path):
    names, path = {}, tmp_path / "edited.py"
    path.write_text("def f(n): return n + 2\n")
    exec(compile("def f(n): return n + 1\n", str(path), "exec"), names)
    with pytest.raises(UncompilableError, match="has changed"):
        translate(Entry(names["f"], (Int(int, 0, 9),)), Sources(), [])


def test_object_code_is_kept_and_a_damaged_file_is_made_again(tmp_path, monkeypatch):
    text = Compiled(function("return n * 3"), [Ints(0, 9)]).text
    assert Compiled(function("return n * 3"), [Ints(0, 9)]).text == text
    made, real = [], machine._object_code
    monkeypatch.setattr(machine, "_object_code", lambda *given: made.append(1) or real(*given))
    for _ in range(2):
        assert machine.Code(machine.object_code(text, tmp_path)).address
    [path] = tmp_path.iterdir()
    assert made == [1]
    path.write_bytes(path.read_bytes()[:-1])
    assert machine.Code(machine.object_code(text, tmp_path)).address
    assert machine.Code(machine.object_code(text, path / "no folder")).address
    assert made == [1, 1, 1]
