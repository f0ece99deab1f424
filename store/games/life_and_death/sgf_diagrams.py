"""Where the diagrams are in an SGF tree: as variations, as one page after another, or both."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from sgfmill import sgf_grammar

from .sgf_text import Tree

Node: TypeAlias = dict[str, list[bytes]]

STONES, EDITS, CAPTIONS = {"AB", "AW"}, {"AB", "AW", "AE"}, {"C", "N", "PL"}
COLOURS = "B", "W"


def texts(node: Node, name: str) -> list[str]:
    return [text for value in node.get(name, []) if (text := value.decode().strip())]


@dataclass(eq=False)
class Step:
    node: Node
    parent: "Step | None"
    children: list["Step"] = field(default_factory=list)


class Diagram:
    """The nodes that set a position up and say what to do in it, from `first` on."""

    def __init__(self, first: Step, passes: set[str], *, on_stones: bool) -> None:
        """`on_stones` says whether an earlier diagram has left some on the board."""
        self._first, self._last, self._passes = first, first, passes
        self.nodes = [first.node]
        self._names, self._on_stones = set(first.node), on_stones
        while not self.movers_in(self._last.node) and len(self._last.children) == 1:
            (step,) = self._last.children
            if self._ends_before(step.node):
                break
            self._last = step
            self.nodes.append(step.node)
            self._names |= step.node.keys()
        self._movers, self._after_passes = set[str](), set[str]()

    def _ends_before(self, node: Node) -> bool:
        """An editor may also spread one diagram over many nodes, a stone or a colour to each."""
        drawn = self._names >= STONES
        if self.movers_in(node) and (drawn or not node.keys() & STONES):
            return True
        captioned = self._names & CAPTIONS and node.keys() & CAPTIONS and node.keys() & EDITS
        return bool((drawn and _redraws(node)) or ((drawn or self._on_stones) and captioned))

    def movers_in(self, node: Node) -> set[str]:
        """A pass only hands the turn over."""
        return {colour for colour in COLOURS if set(texts(node, colour)) - self._passes}

    def first_movers(self) -> set[str]:
        """The colours that its variations start with, or if those all pass, go on with."""
        return self.movers_in(self._last.node) or self._movers or self._after_passes

    def earlier(self) -> list[Node]:
        """From the root on."""
        nodes, step = [], self._first.parent
        while step is not None:
            nodes.append(step.node)
            step = step.parent
        return nodes[::-1]

    def title_page(self) -> list[Node]:
        """What comes before all stones speaks for every diagram."""
        return list(itertools.takewhile(lambda node: not node.keys() & STONES, self.earlier()))

    def is_contents(self) -> bool:
        """Whether the board is still empty, and not just at the start of a game record."""
        empty = not (self._on_stones or self._names & STONES)
        nodes = (child.node for child in self._last.children)
        return empty and any(node.keys() & STONES or not self.movers_in(node) for node in nodes)

    def read_variations(self) -> Iterator[Step]:
        """Note how they start, and give the nodes among them where other diagrams do."""
        if self.is_contents():
            yield from self._last.children
            return
        movers = None if self.movers_in(self._last.node) else self._movers
        waiting = [(child, movers) for child in reversed(self._last.children)]
        while waiting:
            step, movers = waiting.pop()
            node, played = step.node, self.movers_in(step.node)
            # Once a move has been played, a stone or two only illustrate the answer.
            edits = movers is not None and node.keys() & EDITS and not played
            if edits or (_redraws(node) and node.keys() & STONES):
                yield step
                continue
            if movers is not None and played:
                movers |= played
                movers = None
            elif movers is not None and node.keys() & COLOURS:
                movers = self._after_passes
            waiting += [(child, movers) for child in reversed(step.children)]


def diagrams(tree: Tree) -> Iterator[Diagram]:
    """In the order of the file."""
    root = Step(tree.sequence[0], None)
    sgf_grammar.make_tree(tree, root, lambda parent, node: Step(node, parent), _adopt)
    sides = re.findall("[0-9]{1,2}", " ".join(texts(root.node, "SZ")))
    passes = set() if any(int(side) > 19 for side in sides) else {"tt"}
    waiting = [(root, False)]
    while waiting:
        first, on_stones = waiting.pop()
        diagram = Diagram(first, passes, on_stones=on_stones)
        contents = diagram.is_contents()
        waiting += [(step, not contents) for step in diagram.read_variations()][::-1]
        if not contents:
            yield diagram


def _adopt(parent: Step, child: Step) -> None:
    parent.children.append(child)


def _redraws(node: Node) -> bool:
    erased = texts(node, "AE")
    return node.keys() >= STONES or len(erased) > 1 or any(":" in text for text in erased)
