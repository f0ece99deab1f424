"""A store's game as the checker will see it: a plain class, with its own positions."""

import hashlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path, PurePath
from typing import Any

from ...errors import InputError
from ...limits import listed
from ...rules import options, registry
from ...rules.checks.users import is_users
from ...rules.example import Example
from ...rules.interface import Rules
from ...rules.plain.adapter import PlainRules
from ...rules.plain.packing import STR, head
from ...rules.user_code import class_name
from ...values import Array, states_from_bytes
from .file import as_data

TRUSTS = "symmetries", "bounds"


class Subject(ABC):
    rules: Rules
    """They merge symmetric positions only if the checker will, so keys may not be the store's."""
    game: str
    """The class to check with, as `FILE.py:Class`."""
    source: Path | None = None
    """Its file, if that is at hand."""

    def __init__(self, trusts: list[str]) -> None:
        self.trusts = trusts

    @abstractmethod
    def header(self, root: Array) -> dict[str, Any]:
        """Its fields for the game, and for a root in the orientation in which it was asked."""

    @abstractmethod
    def codes(self, states: Array) -> Array:
        """The checker's codes for the positions, as rows of words."""


def subject_of(rules: Rules, trust: str | Iterable[str]) -> Subject:
    """Raises an `InputError` unless the game has a plain class, with all that is to be trusted."""
    if isinstance(trust, str):
        trust = trust.replace(",", " ").split()
    given = listed(trust, 'what to trust as a list, such as ["symmetries"]')
    if unknown := [name for name in given if name not in TRUSTS]:
        raise InputError(f"A certificate can trust symmetries and bounds, not {unknown[0]!r:.60}.")
    trusts = [name for name in TRUSTS if name in given]
    if is_users(rules) and isinstance(rules, PlainRules):
        return _OwnClass(rules, trusts)
    if is_users(rules) or (example := rules.example()) is None:
        raise InputError(
            f"A certificate is checked on a plain Python class, and {rules.identity.name} has "
            "none. Write the game as one, and solve that."
        )
    return _BuiltIn(rules, example, trusts)


def _require(trusts: list[str], game: str, *, symmetries: bool, bounds: bool) -> None:
    if "symmetries" in trusts and not symmetries:
        raise InputError(f"There are no symmetries to trust: {game} has none, or they are off.")
    if "bounds" in trusts and not bounds:
        raise InputError(f"There are no bounds to trust: {game} has no such method.")


class _OwnClass(Subject):
    """The checker's codes are the states, and it picks the same one of symmetric positions."""

    def __init__(self, rules: PlainRules, trusts: list[str]) -> None:
        super().__init__(trusts)
        self._plain, self.game, self.rules = rules.interpreter, class_name(type(rules.game)), rules
        identity, symmetric = rules.identity, rules.interpreter.symmetric
        _require(trusts, self.game, symmetries=symmetric, bounds=rules.has_bounds)
        self._options = _arguments(rules)
        file = getattr(sys.modules.get(type(rules.game).__module__), "__file__", None)
        self.source = Path(file) if file and Path(file).is_file() else None
        if symmetric and "symmetries" not in trusts:
            unfolded = replace(identity, options=identity.options | {"symmetry": "off"})
            self.rules = type(rules)(rules.game, unfolded)

    def header(self, root: Array) -> dict[str, Any]:
        fields = {"game": self.game, "options": self._options, "sha256": None}
        if self.source is not None:
            fields["sha256"] = hashlib.sha256(self.source.read_bytes()).hexdigest()
        [position] = self._plain.unpack(root[None])
        is_start = self._plain.packer.alike(position, self._plain.start)
        return fields if is_start else fields | {"root": as_data(position)}

    def codes(self, states: Array) -> Array:
        return states


def _arguments(rules: PlainRules) -> dict[str, Any]:
    """Those of the class's constructor, as data. One that is no data must be at its default."""
    identity, kind, found = rules.identity, type(rules.game), {}
    values = options.arguments(identity.name, kind, identity.options, ["symmetry"])
    for name, value in values.items():
        text, kept = identity.options.get(name, ""), getattr(rules.game, name, value)
        # An instance's options were written from its attributes, and not all text reads back.
        misread = str in (type(value), type(kept)) and not isinstance(kept, Enum | PurePath)
        with suppress(TypeError):
            if not text.startswith(options.DIGEST):
                found[name] = as_data(kept if misread and options.written(kept) == text else value)
        if name not in found and text != options.defaults(kind).get(name):
            raise InputError(
                f"A certificate holds the game's options, and {name} cannot be written down. Make "
                "it a number, a str or a tuple, and keep it in an attribute of the same name."
            )
    return found


class _BuiltIn(Subject):
    def __init__(self, rules: Rules, example: Example, trusts: list[str]) -> None:
        super().__init__(trusts)
        self._example, self.game, self.rules = example, f"examples/{example.name}", rules
        identity = rules.identity
        symmetric = identity.options.get("symmetry") == "on"
        _require(trusts, self.game, symmetries=symmetric and bool(example.least), bounds=False)
        self._texts = example.least if example.least and trusts else example.positions
        if symmetric and not trusts:
            unfolded = replace(identity, options=identity.options | {"symmetry": "off"})
            self.rules = registry.load(str(unfolded), identity.seed)

    def header(self, root: Array) -> dict[str, Any]:
        given = {name: as_data(value) for name, value in self._example.options.items()}
        fields = {"game": self.game, "options": given, "sha256": None}
        start = self.rules.parse(self.rules.start())
        texts = [self._example.positions(state[None])[0] for state in (root, start)]
        return fields if texts[0] == texts[1] else fields | {"root": texts[0]}

    def codes(self, states: Array) -> Array:
        texts = map(str.encode, self._texts(states))
        return states_from_bytes([head(STR, len(text)) + text for text in texts])
