"""A game's identity as a store records it, and the rules that go with a stored one."""

import dataclasses
import json

from .errors import InputError
from .games import registry
from .games.rules import Identity, Rules

EXTERNAL = "external"


def encode(identity: Identity) -> str:
    return json.dumps(dataclasses.asdict(identity))


def decode(record: str, label: str) -> Identity:
    try:
        return Identity(**json.loads(record))
    except (TypeError, ValueError):
        raise InputError(f"{label} is damaged: the record of its game cannot be read.") from None


def matching_rules(stored: Identity, game: object) -> Rules | None:
    """The rules of `game`, or else of the stored game if it is built in or installed."""
    rules = registry.restore(stored) if game is None else registry.load(game, stored.seed)
    if rules is not None:
        registry.check_same(stored, rules.identity)
    return rules


def rules_needed(identity: Identity) -> InputError:
    if identity.name == EXTERNAL:
        return InputError(
            "An external store has keys only, without rules or text for positions. "
            "Ask by key, and write to it from Python with store.batch()."
        )
    return InputError(
        f"This needs the rules of the store's game, {identity}, and opening a store never runs "
        "code that it names. Give the game with --game."
    )
