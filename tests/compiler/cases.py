"""Every operation that the manual lists, by the kinds of its arguments.

A case is an expression on a line of its own, or a function's body after a line `def:`.
"""

import collections  # noqa: F401
import copy  # noqa: F401
import dataclasses
import enum
import functools
import itertools  # noqa: F401
import math  # noqa: F401
import operator  # noqa: F401
from typing import NamedTuple

import numpy as np

from tests.compiler.harness import Among, Arrays, Fields, Floats, Ints, Many


class Side(enum.Enum):
    X = "x"
    NOUGHT = "o"

    def other(self):
        return Side.X if self is Side.NOUGHT else Side.NOUGHT

    @property
    def sign(self):
        return 1 if self is Side.X else -1


class Tile(enum.IntEnum):
    BLANK, MINE, YOURS = 0, 1, -1


class Wall(enum.IntFlag):
    UP, LEFT = 1, 2


class Point(NamedTuple):
    x: int
    y: int = 5

    def moved(self, by):
        return Point(self.x + by, y=self.y)

    @property
    def total(self):
        return self.x + self.y


@dataclasses.dataclass(frozen=True, order=True)
class Piece:
    rank: int
    owner: str = "w"

    def __add__(self, other):
        return Piece(self.rank + other, self.owner)

    def __post_init__(self):
        if self.rank == 7:
            raise ValueError

    @classmethod
    def least(cls):
        return cls(0)

    @staticmethod
    def twice(number):
        return 2 * number


class Base:
    STEPS = ((1, 2), (3,), ())

    def times(self, number, by=2, *, plus=0):
        return by * number + plus

    @property
    def double(self):
        return self.times(self.size)


class Board(Base):
    def __init__(self):
        self.size, self.__secret, self.limit = 3, 11, None
        self.long, self.ragged = list(range(0, 600, 3)), [[1], [], [2.5, None, "x"]]

    def times(self, number, by=2, *, plus=0):
        return super().times(number, by, plus=plus) + self.__secret


@functools.cache
def triangle(number):
    return number + triangle(number - 1) if number > 0 else 0


def is_even(number):
    return number == 0 or is_odd(number - 1)


def is_odd(number):
    return number != 0 and is_even(number - 1)


def evens(items):
    for item in items:
        if item == 7:
            return
        if item % 2 == 0:
            yield item
    yield from (100, 200)


BOARD = Board()
NAMES = {1: "one", 2: "two", -3: None, (0, 1): "pair", "x": 5}
SQUARES = {n: n * n for n in range(-90, 90, 7)}
NEAR = {(x, y): [(x + 1, y), (x, y + 1)][: x + y] for x in range(3) for y in range(3)}
FEW, WORDS = {1, 3, -2}, frozenset(["xo", "ox", "x", "", *"abcdefgh"])
TURNS = [lambda x, y: (y, -x), lambda x, y: (x, y), lambda x, y: x]
SWAP = str.maketrans("xo", "ox")
WEIGHTS = np.arange(6).reshape(2, 3) - 2

SMALL, DIGIT, WORD = Ints(-9, 9), Ints(0, 3), Ints(-(2**63), 2**63 - 1)
LONG, FLAG, LETTER = Ints(-(2**127), 2**127 - 1), Ints(0, 1, bool), Among(*"xo.")
CELL = Fields(DIGIT, DIGIT)
BYTE = Ints(-128, 127, np.int8)

_INTS = """
a + b, a - b
a * b
a // b, a % b, divmod(a, b)
a & b, a | b, a ^ b, ~a
a << b % 140
a >> b
-a, +a, abs(a)
a < b, a <= b, a == b, a != b, a > b, a >= b, not a, bool(b)
min(a, b), max(a, b), a or b, a and b
a // 8, a % 8, a // 7, a % 7, a // -3, a % -3
1 << b % 140
-1 << b % 140
"""
_OF_PYTHON = """
a.bit_length(), a.bit_count()
a ** (b % 5), 2 ** (b % 130), (-1) ** (b % 9)
float(a), int(float(a) / 3), a == float(b), a < float(b), float(a) <= b, a > math.inf
a / b
math.gcd(a, b), math.isqrt(a)
bin(a), str(a), f"{a}"
"""
_ORDERED = """
len(s), bool(s), list(s), tuple(s)
s[i]
s[i:j], s[:i], s[j:], s[::-1], s[1:3], s[-2:]
s[i:j:k]
s + t, s * k, 2 * t
s == t, s != t, s < t, s <= t, s > t, s >= t
s[0] in t, s[-1] not in t, s.count(t[0])
s.index(t[0])
sorted(s), sorted(t, reverse=True), list(reversed(s))
min(s), max(t)
list(enumerate(s, i)), list(zip(s, t)), [*s, *t], (*s, i)
def:
    a, b = s
    return b, a
def:
    a, *b, c = s
    return a, b, c
"""
_SETS = """
a | b, a & b, a - b, a ^ b
a == b, a != b, a < b, a <= b, a > b, a >= b
x in a, x not in b, len(a), bool(b), sorted(a), min(b, default=None)
a - {x} | {x}, a == {x}, a & {y for y in b if y != x}
a.union(b, [x]), a.intersection([x]), a.difference(b), a.symmetric_difference((x,))
a.issubset(b), a.issuperset([x]), a.isdisjoint(b), a.isdisjoint([x])
set(a), frozenset(b), a if x in b else frozenset([x]), (a, x) == (b, x)
{a: 1}.get(b)
"""

CASES = {
    "words": ({"a": WORD, "b": WORD}, _INTS + _OF_PYTHON),
    "long ints": ({"a": LONG, "b": LONG}, _INTS + _OF_PYTHON + "1 << min(b, 9)\n"),
    "small ints": ({"a": Ints(-200, 200), "b": SMALL}, _INTS + _OF_PYTHON + "a ** b\n"),
    "bools": ({"a": FLAG, "b": FLAG}, _INTS + "a is b, a is True, a is None, a + 0.5\n"),
    "int8": ({"a": BYTE, "b": Ints(-200, 200)}, _INTS + "a / b\na ** (b % 4)\na << b\n"),
    "uint8": ({"a": Ints(0, 255, np.uint8), "b": BYTE}, _INTS + "a.item(), np.int8(a), a * 0.5\n"),
    "int64": ({"a": Ints(WORD.low, WORD.high, np.int64), "b": WORD}, _INTS),
    "uint64": ({"a": Ints(0, 2**64 - 1, np.uint64), "b": Ints(0, 2**64 - 1, np.uint64)}, _INTS),
    "numpy bools": ({"a": Ints(0, 1, np.bool_), "b": Ints(0, 1, np.bool_)}, _INTS + "a + b\n~a\n"),
    "floats": (
        {"x": Floats(), "y": Floats(), "n": SMALL},
        """
x + y, x - n, x * y, -x, abs(y), x < y, x == n, min(x, n), max(n, y), bool(x)
x / y, n / y
x // y, x % y, x % n, divmod(n, y)
abs(x) ** y, x ** n
int(x), round(x), math.floor(x), math.ceil(y), math.fabs(x), math.copysign(n, x)
math.sqrt(x)
math.log(x), math.log2(x), math.log10(x)
math.exp(40 * x), math.tanh(x), math.atan(y), math.pow(x, n)
math.isinf(x * math.inf), math.isfinite(y), math.prod([x, n]), sum([x, 0.1, y, n, 0.3])
[1, 2][x]
x & 1
""",
    ),
    "lists": (
        {"s": Many(list, SMALL), "t": Many(list, DIGIT), "i": SMALL, "j": SMALL, "k": Ints(-2, 2)},
        _ORDERED
        + """
s.append(i / 2), s.extend(t), s.extend(s), s.insert(i, None), s
s.pop(), s.pop(i), s
s.remove(i), s.reverse(), s.copy(), t.clear(), s, t
s.sort(key=abs, reverse=k), t.sort(), s, t
s is t, s is s, copy.copy(s) is s, s.index(k, i, j)
def:
    s[i] = t
    s[j] += t
    return s, t
def:
    s[i:j] = t
    t[::k] = s
    return s, t
def:
    del s[i], t[i:j:k]
    return s, t
def:
    u = s
    u += t
    t *= k
    return s, t
def:
    rows = [s, t, s]
    copied = copy.deepcopy(rows)
    copied[0].append(1)
    return rows, copied
def:
    for x in s:
        if x == i:
            s.remove(x)
        elif x == j and len(s) < 20:
            s.append(k)
    return s
""",
    ),
    "tuples": (
        {
            "s": Many(tuple, SMALL),
            "t": Fields(DIGIT, FLAG, SMALL),
            "i": SMALL,
            "j": SMALL,
            "k": Ints(-2, 2),
        },
        _ORDERED + "t[i], t[i:j], t[::k], t == (i, j, k), t < (i, j, k), t >= (i, j)\n",
    ),
    "boards": (
        {"s": Many(tuple, LETTER, 6), "t": Many(list, Among(None, "x", 1), 6), "i": SMALL},
        """
s[:i] + ("o",) + s[i + 1 :], s.count("x"), t.count(None), "." in s, t[i] is None
t[i] == s[i], t[i] != 1, t[i] or 5, t[i] in ("x", None), isinstance(t[i], str), type(t[i])
t[i] + 1
tuple(s[j] for j in (5, 3, 1, 0, 2)), "".join(s), [c for c in t if c], set(t) == {None}
list(zip(*[s[j : j + 3] for j in (0, 3)])), list(zip(*[s[:j] for j in range(2, i)]))
""",
    ),
    "strs": (
        {
            "s": Many(str, LETTER),
            "t": Many(str, Among(*"xO é"), most=2),
            "i": SMALL,
            "j": SMALL,
            "k": Ints(-2, 2),
        },
        _ORDERED
        + """
t in s, s in WORDS, s == "xo", s[:2] in "xox", NAMES.get(s)
s.count(t), s.find(t), s.rfind(t), s.find(t, i, j), s.rfind("x", i)
s.rindex(t), s.index("o", i)
s.startswith(t), s.endswith(t), s.endswith(("x", "o."))
t.join(s), s.replace("x", t), s.replace(t, "ab", k), s.translate(SWAP)
s.split(t), s.split(".", k)
s.replace(".", " ").split(), s.replace("o", " ").split(None, k)
list(zip(*s.split("."), strict=k > 0))
s.strip("."), t.lstrip(), s.rstrip(t), t.upper(), t.lower(), t.swapcase()
t.isalpha(), t.isspace(), t.isdigit(), f"{s}-{i:+}{k!r}", str(t), ord(s)
s.ljust(i, t), t.rjust(j), (t + "1").zfill(i), f"{i << 20:025b}", int(f"{i << 20:b}", 2), int(str(j * 999)[k:])
chr(97 + i), "abc"[k], int("12x"[k]), "xo".index(s[0]), s[0].upper().islower(), "%d" % i
""",
    ),
    "bytes": (
        {
            "s": Many(bytes, DIGIT),
            "t": Many(bytes, Ints(0, 255)),
            "i": SMALL,
            "j": SMALL,
            "k": Ints(-2, 2),
        },
        _ORDERED
        + """
bytes([i, j]), bytes(k), s == bytes([1])
def:
    b = bytearray(s)
    b.append(3)
    b[k], b[2:] = j, t
    return bytes(b[::-1]), b[0], b.count(1), i in b
""",
    ),
    "masks": (
        {"a": Many(frozenset, CELL), "b": Many(frozenset, Fields(Ints(-1, 2), DIGIT)), "x": CELL},
        _SETS,
    ),
    "large frozensets": (
        {"a": Many(frozenset, Ints(0, 999)), "b": Many(frozenset, DIGIT), "x": SMALL},
        _SETS,
    ),
    "sets": (
        {"a": Many(set, SMALL), "b": Many(set, Ints(0, 300), most=80), "x": SMALL},
        _SETS
        + """
a.add(x), b.discard(x), a.update(b, [1]), a.copy(), b.clear(), a, b
a.remove(x), a.difference_update([1]), b.intersection_update(a), a, b
x in FEW, a <= FEW, FEW - a, x + 0.0 in a
[x] in a
sum(a), any(y > x for y in a), max(y % 5 for y in b), len([y for y in a if y])
def:
    c = a
    a |= b
    a -= {x}
    b &= {1, 2, 3}
    b ^= {x}
    return c, b
def:
    total, seen, most = 0, False, -9
    for y in a:
        double = 2 * y
        total += double
        most = max(most, y)
        if y == x:
            seen = True
    return total, seen, most
def:
    seen, fresh, counts, marks = {0}, set(), [0, 0], [None] * 19
    for y in a:
        counts[y % 2] += y
        marks[y] = "x"
        for z in (y - 1, y + 1):
            if z not in seen:
                seen.add(z)
                fresh.add(z)
    return fresh, counts, marks
""",
    ),
    "dicts": (
        {"d": Many(dict, Fields(SMALL, LETTER)), "k": SMALL, "n": WORD, "p": CELL},
        """
d[k]
d.get(k), d.get(n, 0), k in d, len(d), list(d), list(d.values()), list(d.items()), "x" in d.values()
d.pop(k, 1), d.setdefault(2, "z"), d.update({p: 1}), d.copy(), d | {3: 4}, d == {k: "x"}, d
{v: key for key, v in d.items()}, dict.fromkeys(p, 0), {**d, k: 1}, dict(zip(p, "ab")), d.clear()
d.keys() & {1, 2}, d.keys() - [k], d.items() | {1}
NAMES[k]
NAMES.get(k, 0), NAMES.get(p), SQUARES.get(n), n in SQUARES, [v for _, v in NAMES.items() if v != k]
NEAR[p], NEAR.get((n, k))
collections.Counter(d.values()).most_common(k), collections.Counter(p)[1]
def:
    del d[k]
    d[n] = 1
    d[n] += 2
    return d
def:
    groups = collections.defaultdict(list)
    for key, value in d.items():
        groups[value].append(key)
    return groups
def:
    queue = collections.deque(d)
    queue.append(k), queue.appendleft(n), queue.extend(p), queue.rotate(k)
    return queue.popleft(), queue.pop(), queue[k], queue
""",
    ),
    "iterators": (
        {
            "s": Many(list, SMALL),
            "t": Many(tuple, DIGIT, most=4),
            "i": SMALL,
            "j": SMALL,
            "k": Ints(-2, 2),
        },
        """
range(i), range(i, j, k), len(range(i, j, k)), 3 in range(i, j, k), list(reversed(range(i, j)))
range(i, j)[k], range(i)[::k], range(i) == range(0, j)
any(s), all(t), sum(s), sum(t, i), sum([s, s], []), sum(x > 0 for x in s)
min(s, key=abs), max(s, key=lambda x: x % 3), min(i, j, k), max(t, default=None), max(i, j, key=abs)
list(map(abs, s)), list(map(operator.add, s, t)), list(filter(None, s)), list(filter(lambda x: x > i, s))
next(x for x in s if x > i), next(iter(t), None)
list(zip(s, evens(s), t)), list(zip(s, t, strict=True))
list(evens(s)), [(x, y) for x in s if x for y in t if y < x], [y for x in s if (y := x - i)]
list(itertools.product(t, "ab")), list(itertools.product(range(k), repeat=2)), list(itertools.product((0, 1), "a"))
list(itertools.combinations(s, 2)), list(itertools.permutations(t, 2)), list(itertools.permutations((i, j, k)))
list(itertools.chain(s, t)), list(itertools.chain.from_iterable([s, s])), list(itertools.pairwise(s))
list(itertools.islice(itertools.count(i, k), j)), list(itertools.islice(s, 1, None, 2)), list(itertools.repeat(i, k))
list(itertools.starmap(max, zip(s, t))), list(itertools.compress(s, t)), list(itertools.zip_longest(s, t)), functools.partial(max, i)(j)
list(itertools.takewhile(bool, s)), list(itertools.dropwhile(bool, s)), list(itertools.accumulate(s))
[(key, len(list(group))) for key, group in itertools.groupby(t)], functools.reduce(operator.sub, s)
sorted(zip(t, s), key=operator.itemgetter(0)), sorted((x * 37 % 11 for x in range(12 * i)), key=lambda x: x % 3)
""",
    ),
    "sorting": (
        {"s": Many(list, Fields(SMALL, WORD, Floats(), LETTER), most=20), "n": Ints(0, 300)},
        """
sorted(s, key=lambda k: (k[3], k[0] > 0, (k[1] >> n % 64, 1)), reverse=n % 2), sorted(k[1] for k in s)
sorted(s, key=lambda k: k[2] * k[0]), sorted(s, key=lambda k: (k[2] / (n % 3 + 1), Point(k[0])))
sorted(range(n), key=lambda x: x * 37 % 11, reverse=len(s) % 2)
""",
    ),
    "classes": (
        {
            "p": Fields(SMALL, DIGIT, cls=Point),
            "q": Fields(DIGIT, Among("w", "b"), cls=Piece),
            "e": Among(*Side),
            "t": Among(*Tile),
            "n": SMALL,
        },
        """
p.x, p[n % 2], p.total, p.moved(n), p._replace(y=n), Point(n), Point._make(p), p == (n, 0), p < Point(n, 1)
q.rank, q + n, dataclasses.replace(q, owner="b"), q == Piece(n), q < Piece(1), q.least(), q.twice(n), q in {Piece(1)}
e.other(), e.sign, e.value, e.name, e is Side.X, e == "x", Side("xo"[n % 2]), [s for s in Side if s != e], {e: 1}[Side.X]
t + n, -t, t == n, t < 1, bool(t), Tile(-t), (1, 2, 3)[t], t is Tile.MINE, Tile(n * 2**40)
Wall(n & 3) | Wall.UP, Wall.UP in Wall(n & 3), isinstance(p, tuple), isinstance(q, Point | Piece), getattr(p, "x")
BOARD.times(n, plus=1), BOARD.double, Base.times(BOARD, n, 3), BOARD.limit is None, BOARD.long[20 * n]
BOARD.STEPS[n][0], BOARD.ragged[n], operator.attrgetter("y")(p), TURNS[n](*p)
BOARD.times(n, 1, 2)
p.z
def:
    match p if n > 0 else q if n else None if t else [1, 2, n]:
        case Point(0, y) | Point(y, 0):
            return y
        case (x, y) if x > y:
            return x
        case Piece(owner="w") as piece:
            return piece
        case [1, *rest]:
            return rest
        case None:
            return "none"
""",
    ),
    "statements": (
        {"s": Many(list, DIGIT), "n": Ints(-3, 20)},
        """
triangle(n), is_even(abs(n)), 0 < n < len(s) != 3, (lambda a, b=n, *c: (a, b, c))(1)
def:
    for x in s:
        if x == n:
            break
        if x == 0:
            continue
        last = x
    else:
        return None
    return last
def:
    best, path, text = None, (), ""
    while n > 0:
        n -= 3
        best = n if best is None else best / 2
        path, text = path + (n,), text + "ab"[n % 2]
    else:
        assert n != -1
    return best, path, text
def:
    count, seen = 0, set()
    def visit(at, depth=0):
        nonlocal count
        if at in seen or not 0 <= at < len(s):
            return []
        seen.add(at)
        count += depth
        return [at, *visit(s[at], depth + 1), *visit(at + 1)]
    return visit(n), count
def:
    def adder(by):
        return lambda x: x + by + n
    f = adder(1) if s else adder(2.5) if n else abs
    n += 1
    return f(3), [g() for g in [lambda: i for i in range(2)][:0] or ()]
def:
    lazy = (x + n for x in s)
    n, s = 100, []
    del s
    if n < 0:
        raise ValueError("never")
    return list(lazy)
def:
    items = evens(s) if n > 4 else reversed(s) if n else s
    return [x for x in items]
def:
    def scaled(x, /, by=1, **more):
        return x * by + more.get("plus", 0), list(more.items()), "x" in more, len(more)
    def forwarded(*given, **named):
        return scaled(*given, **named), {**named}, named["plus"] if named else None
    return forwarded(n), forwarded(n, by=3, plus=len(s), x=None), dict({1: 2}, a=n)
Point(1)._replace(**{"x" if n else "y": len(s)}), Point(**{"y": 1, "x": n})
Point(x=1, **{"xyz"[n % 3]: 2}), getattr(Point(n), "xy"[len(s) % 2])
""",
    ),
    "arrays": (
        {
            "a": Arrays(Ints(-100, 100, np.int8), (2, 3)),
            "v": Arrays(Ints(-2, 2, np.int64), (3,)),
            "i": Ints(-3, 3),
        },
        """
a[i], a[i, 1], a[1][i], a[:, i], a[::-1, i:], a[..., 0], v[None], a.T, a.shape, a.size, a.ndim, len(a)
a[a > i], v[v], a[:, v], a[[0, 1], [i, 0]], v[[]]
a + a, a * v, 3 - a, a // i, -a, abs(a), a > v, ~(a == 0) & (a < 9), a / 2, WEIGHTS[1] ** 2 % v
a.sum(), a.sum(axis=0), a.any(), (a > 0).all(axis=1), a.min(), a.max(1), a.argmax(), v.argmin(), v.cumsum(), a @ v
a.copy(), a.astype(np.uint8), a.ravel(), a.T.flatten(), a.reshape(3, -1), a.tolist(), a.flat[i], a.nonzero()
i in v, bool(v[i:]), [row[0] for row in a], a.dtype == np.int8, WEIGHTS[i, v[0]], v.take(i)
np.array([[i, 1], [2, 3]]), np.array((i > 0, True)), np.asarray(v), np.zeros((2, i), int), np.full(2, 50 * i, np.int8)
np.ones(2), np.zeros_like(a), np.arange(i), np.count_nonzero(a), np.flatnonzero(v), np.argwhere(a > 0)
np.where(v > 0, a, i), np.where(v), np.minimum(a, v), np.maximum(v, 0), np.sign(a), np.abs(v), np.logical_and(v, i)
np.rot90(a, i), np.flip(a), np.fliplr(a), np.flipud(a), np.roll(a, i), np.roll(a, i, 1), np.diag(a, i), np.trace(a)
np.concatenate((v, a[0])), np.vstack([a, v]), np.hstack((a, a)), np.append(v, i), np.array_equal(a[0], v)
np.stack([v, v]), np.unique(v), np.isin(v, [1, i]), np.clip(v, -1, i), np.diff(v), np.delete(v, i), np.repeat(v, i)
np.eye(2, dtype=int), np.unravel_index(i, a.shape), v.prod(), a.mean(), a.swapaxes(0, 1), (np.arange(19) * 0.1 + i).sum()
np.sort(v), np.argsort(v, kind="stable"), np.sum(v), np.all(v), list(np.ndenumerate(a)), np.dot(v, v)
def:
    a[i, 0] = 50 * i
    a[0, 1:] = a[0, :-1]
    a[a < 0] = 1
    row = a[1]
    row += v[::-1]
    v.fill(i)
    a.flat[i] = v[0] * 100
    return a, v
""",
    ),
}


def bodies(text):
    """Each case as the indented body of a function."""
    found = []
    for line in text.splitlines():
        if line.startswith(" "):
            found[-1] += f"{line}\n"
        elif line:
            found.append("" if line == "def:" else f"    return {line}\n")
    return found
