"""The base of rules that users write, and what a store remembers in order to know them again."""

import json
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeGuard

from ...errors import FalseRulesError, InputError
from ...values import Array
from ..interface import Rules
from ..listing import BUILT_IN, FROM_FILES
from ..user_code import reduce_rules
from . import digest, playouts
from .derived import Derived
from .sampler import Sampler

FAULT = "a fault that a run found"
"""In a record of code, the part that no rules have. It holds that run's message."""


class UserRules(Rules):
    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_rules(self)

    @abstractmethod
    def derive(self, state: Array) -> Derived:
        """Raises `FalseRulesError` if this position alone shows the rules to be false."""

    @abstractmethod
    def _digests(self) -> digest.Digests: ...

    @cached_property
    def digests(self) -> digest.Digests:
        return self._digests()

    @cached_property
    def bounds_digests(self) -> digest.Digests:
        return digest.digests_of(self.game, ["bounds"]) if self.has_bounds else {}

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self, self.derive)


def is_users(rules: Rules | None) -> TypeGuard[UserRules]:
    """Built-in games go by their `version`, even those that are written as a user's would be."""
    return isinstance(rules, UserRules) and rules.identity.name not in (*BUILT_IN, *FROM_FILES)


def sample(rules: Rules, met: Any, as_states: Callable[[Any], Array] = lambda some: some) -> None:
    """See `Sampler.offer`."""
    if is_users(rules):
        rules.sampler.offer(met, as_states)


def has_tiers(rules: Rules, name: str) -> bool:
    """Whether its `Tiers` are those that had this name. No name stands for none."""
    own = rules.tiers.name if rules.tiers else ""
    if own and name and is_users(rules):
        return not digest.changes(digest.decode(name), digest.decode(own))
    return own == name


def wants_sample(rules: Rules) -> bool:
    return is_users(rules) and rules.sampler.due


def recognise(
    rules: UserRules, code: str | None, games: str | None, bounds: str | None, *, same_rules: bool
) -> str:
    """Refuse rules other than a store's. Returns the record of code that it is to have.

    `same_rules` is the user's word that an edit has not changed them.
    """
    own, own_bounds = rules.digests, rules.bounds_digests  # before playing fills a cache
    if bounds and (changed := digest.changes(digest.decode(bounds), own_bounds)):
        raise InputError(
            f"This store rests on the `bounds` of {rules.identity.name}, whose code or data has "
            f"changed: {digest.listed(changed)}. Go back to the old code, or use a new store."
        )
    stored = digest.decode(code) if code else own
    if FAULT in stored and not same_rules:
        raise InputError(
            f"A run has found a fault in {rules.identity.name}. {stored[FAULT][0]} If nothing "
            "that is stored can rest on it, add --same-rules."
        )
    changed = digest.changes(stored, own)
    playouts.check(rules, games)
    if changed and not same_rules:
        raise InputError(
            f"The code or data of {rules.identity.name} has changed since this store was written: "
            f"{digest.listed(changed)}. Its bounds may not hold under other rules, so go back to "
            "the old code, or use a new store. If the rules are the same, add --same-rules."
        )
    return code if code and not changed else json.dumps(own)


def with_fault(code: str, fault: FalseRulesError) -> str:
    """A record that `recognise` refuses, since the next run's sample might miss the fault."""
    return json.dumps(digest.decode(code) | {FAULT: [str(fault), ""]})
