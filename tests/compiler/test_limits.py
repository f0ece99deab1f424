"""What does not compile is listed by line, and what cannot be computed stops with its cause."""

import collections
import copy
import operator as op
import random
import textwrap
import threading

import numpy as np
import pytest

from negastore.compiler import machine
from negastore.compiler.errors import Cause, UncompilableError
from negastore.compiler.flow import ORDER
from negastore.compiler.program import Entry, translate
from negastore.compiler.source import Sources
from negastore.compiler.types import Int
from tests.compiler.harness import Compiled, Ints, Many, Stopped, defined

NAMES = {"np": np, "random": random, "copy": copy, "collections": collections}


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
        ("return n + 2**200", "more than 128 bits"),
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


@pytest.mark.parametrize("cls", [set, frozenset])
@pytest.mark.parametrize(
    "body",
    [
        "return list(s)[0]",
        "return next(iter(s))",
        "return max(s, key=abs)",
        "return sorted(s, key=abs)[0]",
        "return [i * x for i, x in enumerate(s)]",
        "return tuple(s) == (1, 2)",
        "a, b = s",
        "return ''.join('ab'[x % 2] for x in s)",
        "return list({x: 1 for x in s})[0]",
        "for x in s: pass\nreturn x",
        "for x in s:\n  if x > 0: return 1\n  if x < 0: return -1",
        "t = 0\nfor x in s: t = 2 * t + x\nreturn t",
        "t = 0\nfor x in s:\n  t += x\n  t *= 2\nreturn t",
        "t = 0\nfor x in s:\n  t += x\n  if t > 3: return 1",
        "t = 0\nfor x in s:\n  t += 1\n  if x == 3: break\nreturn t",
        "t = []\nfor x in s:\n  t.append(1)\n  if x == 3: break\nreturn len(t)",
        "t = [0]\nfor x in s: t[0] = 2 * t[0] + x\nreturn t",
        "t = set()\nfor x in s:\n  if x + 1 not in t: t.add(x)\nreturn len(t)",
    ],
)
def test_nothing_may_depend_on_the_order_of_a_set(body, cls):
    assert obstacles(body, Many(cls, Ints(-5, 5)), arguments="s")[0][1] == ORDER


def stop(compiled, *arguments):
    with pytest.raises(Stopped) as caught:
        compiled(*arguments)
    return caught.value.args[0]


@pytest.mark.parametrize("bits", [64, 128])
@pytest.mark.parametrize("sign", ["+", "-", "*", "//", "<<"])
def test_ints_overflow_exactly_at_their_limit(sign, bits):
    most = 2 ** (bits - 1)
    kind, python = Ints(-most, most - 1), function(f"return a {sign} b", "a, b")
    compiled = Compiled(python, [kind, kind], wide=bits == 128, optimise=True)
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
                assert fault.cause is (Cause.NARROW if bits == 64 else Cause.OVERFLOW)
                assert (fault.line.number, fault.line.text) == (2, f"return a {sign} b")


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
        assert machine.Code(text, tmp_path).address
    [path] = tmp_path.iterdir()
    assert made == [1]
    path.write_bytes(path.read_bytes()[:-1])
    assert machine.Code(text, tmp_path).address
    assert machine.Code(text, path / "no folder").address
    assert made == [1, 1, 1]
