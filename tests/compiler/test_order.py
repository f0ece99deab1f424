"""A loop over a set is refused, stops, or gives what Python gives in every order of the set."""

import contextlib
import itertools
import random

import pytest

from negastore.compiler.errors import Cause, UncompilableError
from negastore.compiler.flow import ORDER
from tests.compiler.harness import Compiled, Ints, Many, Stopped, exactly
from tests.compiler.test_limits import function, obstacles, stop


@pytest.mark.parametrize("cls", [set, frozenset])
@pytest.mark.parametrize(
    "body",
    [
        "return list(s)[0]",
        "return next(iter(s))",
        "return next((x or None for x in s), None) is None",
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
        "t = set()\nfor x in s:\n  t.add(x)\n  t.discard(x + 1)\nreturn len(t)",
        "t = [1]\nfor x in s:\n  t[0] += x\n  t[0] *= 2\nreturn t",
        "t = [()]\nfor x in s: t[0] += (x,)\nreturn t",
        "t, u = [], []\nfor x in s:\n  t.append(x)\n  u.extend(t)\nreturn sum(u)",
        "t = {}\nfor x in s: t.setdefault(0, x)\nreturn t[0]",
        "t = {}\nfor x in s: t.setdefault(0, []).append(x)\nreturn t[0]",
        "t = [0, 0]\nfor x in s: t[:1] = [1] * x\nreturn t",
        "t = np.ones(1, int)\nfor x in s:\n  t += x\n  t *= 2\nreturn t",
        "t = {x: [] for x in s}\nfor x in s: t[1].append(x)\nreturn t[1][0]",
        "t, n = [0], 0\nfor w in s:\n for x in s:\n  t[0] ^= x\n  n += t[0]\nreturn n",
        "return sum(x / 10 for x in s)",
        "t = 0\nfor x in s: t += x / 10\nreturn t",
        "return min(frozenset([x]) for x in s)",
        "t = frozenset()\nfor x in s: t = max(t, frozenset([x]))\nreturn t",
        "t, n = set(), 0\nfor x in s:\n if x % 2 not in t:\n  t.add(x % 2)\n  n += x\nreturn n",
        "t = []\ndef go(n):\n t.append(n)\n for x in s:\n  if x > n: go(x)\ngo(0)\nreturn t",
    ],
)
def test_nothing_may_depend_on_the_order_of_a_set(body, cls):
    assert obstacles(body, Many(cls, Ints(-5, 5)), arguments="s")[0][1] == ORDER


def agrees(body, cls=set):
    """How many sets give a result. Python is given each as a list, in all its orders."""
    python, count = function(body, "s"), 0
    compiled = Compiled(python, [Many(cls, Ints(-5, 5))])
    for items in [(1,), (0, 2), (1, 2), (3, 1, 2), (-1, 0, 3), (0, 1, 4, 5)]:
        with contextlib.suppress(Stopped):
            found, count = exactly(compiled(cls(items))), count + 1
            for ordered in itertools.permutations(items):
                assert found == exactly(python(list(ordered))), f"{ordered}\n{body}"
    return count


@pytest.mark.parametrize(
    "body",
    [
        "t = [0] * 9\nfor x in s:\n  t[x] = 0\n  t[x] = x * x\nreturn t",
        "t = [[0, 0], [0, 0]]\nfor x in s: t[x % 2][1] = 3 - len(s)\nreturn t",
        "t = np.zeros((2, 9), int)\nfor x in s: t[:, x] = x\nreturn t",
        "return next((x for x in s if x > 1), None) is None, next(iter(s), None) is not None",
        "t = [1, 2]\nreturn sum(y for x in s for y in [z for z in t if z > x] or t)",
        "return sorted({x: -x for x in s}.items())",
        "t = collections.Counter()\nfor x in s: t[x % 2] += x\nreturn t[0], t[1]",
        "t = {1, 2}\nfor x in s:\n  t -= {x}\n  t.discard(-x)\nreturn t",
        "t, n = set(), 0\nfor x in s:\n y = x // 2\n if y in t: continue\n t.add(y)\n n += y\n"
        "return n",
        "def go(n): return 1 + sum(go(x) for x in s if x > n)\nreturn go(0)",
    ],
)
def test_what_has_no_order_compiles(body):
    assert agrees(body) == 6


@pytest.mark.parametrize(
    "body",
    [
        "t = [0, 0]\nfor x in s: t[x % 2] = x\nreturn t",
        "return {x % 2: x for x in s}[1]",
        "t = np.zeros(2, int)\nfor x in s: t[x % 2] = x\nreturn t",
    ],
)
def test_two_items_may_not_write_different_values_to_one_cell(body):
    compiled = Compiled(function(body, "s"), [Many(frozenset, Ints(-5, 5))])
    assert compiled.check(frozenset([1, 2]))
    assert stop(compiled, frozenset([1, 2, 3])).cause is Cause.ORDER


STEPS = {
    "t = [1, 2, 3]": [
        "t[x % 3] = x", "t[x % 3] = 7", "t[0] += x", "t[0] *= 2", "t[1] ^= x", "t[t[0] % 3] += 1",
        "t.append(x)", "t += [x]", "t.reverse()", "t[:2] = x, 1", "t.insert(0, x)", "n += t[0]",
        "t.extend(t)", "t.sort()", "t[1] -= t[0]", "n += len(t)", "t[0] //= 2", "t[1:] = t[:2]",
    ],
    "t = {1, 2}": [
        "t.add(x + 1)", "t.discard(x)", "t |= {x}", "t -= {x + 1}", "t ^= {x, 1}", "t &= {x, 2}",
        "t.clear()", "n += x in t", "t.update(y + 1 for y in list(t))", "n += len(t)",
        "if x // 2 not in t: t.add(x // 2); n += x // 2", "if x % 3 not in t: t.add(x % 3); n += x",
    ],
    "t = {0: 1, 1: 2}": [
        "t[x % 3] = x", "t[x] = 1", "t[0] += x", "t.update({1: x})", "t |= {x % 2: x}",
        "t.pop(x, 0)", "t.setdefault(2, x)", "n += t.get(x, 0)", "t[1] *= 2",
    ],
    "t = np.arange(3)": [
        "t[x % 3] = x", "t += x", "t *= 2", "t += t[::-1]", "t[t > 1] = 0", "t.fill(x)",
        "t[:2] += x", "t[0] += x", "t[1:] = t[:2]", "t //= 2", "t[[0, 1]] = 5",
    ],
}  # fmt: skip
ANYWHERE = ["n += x", "n = x", "n *= 2", "if x == 1: break", "if x == 2: continue", "n = max(n, x)"]


def loop(seed):
    rng = random.Random(seed)
    start, steps = rng.choice(list(STEPS.items()))
    lines = [
        f"  {rng.choice(ANYWHERE if rng.random() < 0.2 else steps)}"
        for _ in range(rng.randint(1, 2))
    ]
    head = rng.choice(
        ["for x in s:", "for w in s:\n for x in (w, w + 1):", "for w in s:\n for x in s:"]
    )
    results = ["t" if "{" in start else "t[0], t[1], t[-1]", "sorted(t)"]
    result = "sorted(t.items())" if ":" in start else rng.choice(results)
    return "\n".join([start, "n = 1", head, *lines, f"return n, {result}"])


def loops(seeds):
    count = 0
    for seed in seeds:
        try:
            count += agrees(loop(seed), (set, frozenset)[seed % 2])
        except UncompilableError as error:
            reasons = {obstacle.reason for obstacle in error.obstacles}
            assert reasons == {ORDER}, f"{reasons}\n{loop(seed)}"
    return count


def test_generated_loops():
    assert loops(range(8)) > 10


@pytest.mark.slow
def test_many_more():
    assert loops(range(8, 2000)) > 1000
