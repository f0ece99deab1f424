"""Random functions of an int, a list and a str. They always end, but may raise, and mix types."""

import random

INTS, LISTS, ANYS = ("a", "b", "c"), ("s", "t"), ("u", "v")

HEAD = """\
def helper(x, y=2):
    return x * y if x % 3 else None

def steps(items, skip):
    for item in items:
        if item == skip:
            continue
        if item > 40:
            return
        yield item
        if item < 0:
            yield -item

def descend(n, path=()):
    return path if n <= 0 else descend(n // 2, (*path, n % 2))

def main(a, s, w):
    b, c, t, u, v, z, d = 1, -2, [3, 0], None, "x", {1}, {}
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ints, self.names = list(INTS), 0

    def fill(self, template, depth):
        """`@i` stands for an int, `@l` for a list, and so on."""
        first, *rest = template.split("@")
        return first + "".join(self.make(part[0], depth - 1) + part[1:] for part in rest)

    def pick(self, depth, leaves, *branches):
        deeper = depth > 0 and self.random.random() < 0.75
        return self.fill(self.random.choice(branches if deeper else leaves), depth)

    def make(self, kind, depth):
        match kind:
            case "i":
                return self.pick(
                    depth, [*self.ints, *self.ints, "0", "1", "2", "-3", "7"],
                    "(@i + @i)", "(@i - @i)", "(@i * @i)", "(@i // (@i or 2))", "(@i % 5)",
                    "(@i & @i)", "(@i | @i)", "(@i ^ @i)", "(@i << @i % 70)", "(@i >> @i % 70)",
                    "(~@i)", "abs(@i)", "min(@i, @i)", "max(@l, default=@i)", "len(@l)", "sum(@l)",
                    "(@l or [0])[@i % 2 - 1]", "(@i if @b else @i)", "(@i or @i)", "(@b + @i)",
                    "(helper(@i) or 0)", "(@i, @i, @i)[@i % 3]", "d.get(@i, @i)", "@w.count('x')",
                    "(lambda k: k + @i)(@i)", "sum(z)", "len(descend(@i % 50))", "@w.find(@w)",
                )  # fmt: skip
            case "b":
                return self.pick(
                    depth, ["(a > 0)", "(b != c)", "(u is None)", "(not s)", "True"],
                    "(@i < @i)", "(@i == @i)", "(@i <= @i < @i)", "(@b and @b)", "(@b or @b)",
                    "(not @b)", "(@i in @l)", "(@i in z)", "(@a == @a)", "((@i, @i) < (@i, @i))",
                    "any(@g)", "all(@g)", "isinstance(@a, int)", "(@w in @w)", "bool(@a)",
                )  # fmt: skip
            case "l":
                return self.pick(
                    depth, [*LISTS, "[]", "[a, 5]"],
                    "[@i, @i]", "list(@g)", "sorted(@g)", "(@l + @l)[:9]", "@l[@i % 4 :]",
                    "@l[::-1]", "([@i] * (@i % 4))", "(@l if @b else @l)", "sorted(z)",
                    "sorted(@l, key=lambda k: k * @i % 3)", "list(d)",
                    "sorted(@l, key=lambda k: (k % 2, k * @i), reverse=@b)",
                )  # fmt: skip
            case "w":
                return self.pick(
                    depth, ["w", "'x'", "'xo'", "''"],
                    "(@w + @w)[:6]", "@w[@i % 3 :]", "'xo.'[@i % 3]", "(@w if @b else @w)",
                    "@w.replace('x', 'o')",
                )  # fmt: skip
            case "a":
                return self.pick(
                    depth, [*ANYS, "None", "0.5"],
                    "@i", "@b", "@w", "(@i, @w)", "(@i,)", "helper(@i)", "(@a if @b else @a)",
                    "(@a or @a)", "tuple(@l)", "frozenset((@i % 4, 1))", "(@i % 9 / 2)",
                )  # fmt: skip
            case "e":
                return self.pick(
                    depth, ["range(3)", "(a, b)", "tuple(s)"],
                    "tuple(@l)", "range(@i % 5)", "range(@i % 6, -1, -2)", "steps(tuple(@l), @i)",
                    "(@i, @i, @i)", "reversed(tuple(@l))", "map(abs, tuple(@l))", "descend(@i % 9)",
                )  # fmt: skip
        source = self.make("e", depth)
        self.ints.append(name := self.name())
        made = self.pick(depth, [f"(@i for {name} in `)"], f"(@i for {name} in ` if @b)")
        self.ints.pop()
        return f"{made.replace('`', source)}"

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def block(self, depth, *, looping=False):
        lines = []
        for _ in range(self.random.randint(1, 4)):
            lines += self.statement(depth, looping)
        return [f"    {line}" for line in lines]

    def statement(self, depth, looping):
        choose, inner = self.random.choice, depth - 1
        number, items, anything = choose(INTS), choose(LISTS), choose(ANYS)
        match self.random.randrange(12) if depth else None:
            case 0 | 1:
                rest = ["else:", *self.block(inner, looping=looping)] * choose((0, 1))
                return [self.fill("if @b:", 3), *self.block(inner, looping=looping), *rest]
            case 2 | 3:
                source, name = self.make("e", 2), self.name()
                self.ints.append(name)
                body = self.block(inner, looping=True)
                self.ints.pop()
                rest = ["else:", *self.block(0, looping=looping)] * choose((0, 0, 1))
                return [f"for {name} in {source}:", *body, *rest]
            case 4:
                name = self.name()
                head = [
                    f"{name} = 0",
                    self.fill(f"while {name} < 4 and @b:", 2),
                    f"    {name} += 1",
                ]
                return [*head, *self.block(inner, looping=True)]
            case 5:
                name = self.name()
                head = [f"def {name}():", "    nonlocal a, b, c, s, t, u, v"]
                return [*head, *self.block(inner), self.fill(f"{anything} = @b and {name}()", 2)]
            case 6:
                name = self.name()
                body = choose(
                    [f"{number} += {name}", f"{number} ^= {name}", f"{number} = {name}"] * 2
                    + [f"if {name} > b: u = True", f"if {name} == a: return 1"] * 9
                )
                return [f"for {name} in z:", f"    {body}"]
        simple = [
            f"{number} = @i", f"{number} += @i", f"{number}, b = b, @i", f"{items} = @l",
            f"{items}.append(@i)", f"if {items}: {items}[@i % len({items})] = @i",
            f"if {items}: {number} = {items}.pop()", f"{anything} = @a", "w = @w", "z.add(@i)",
            "z.discard(@i)", "d[@i] = @i", "if @b and @b: return @a", "if @b: late = @i",
            f"if @b and @b and @b: {number} = {anything} * 1 % 7", "if @b and @b: c = late",
        ]  # fmt: skip
        simple += ["if @b: break", "if @b: continue"] * looping
        return [self.fill(choose(simple), 3)]


def program(seed):
    writer = Writer(seed)
    lines = [line for _ in range(3) for line in writer.block(2)]
    return HEAD + "\n".join([*lines, "    return a, b, c, s, t, u, v, w, z, d\n"])
