"""OpenSpiel's deterministic, two-player, zero-sum games of perfect information.

OpenSpiel can rebuild a position only by replaying actions, so a state holds the actions by which
the position was first reached:

    words 0-1   a digest of what the position is, from which the key comes
    word 2...   each action plus one, in 32 bits

In a game that is known to show all of a position, the digest is of what it shows. Transpositions
then have one key and differ only past the digest. In other games it is of the actions.
"""

import hashlib
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from operator import methodcaller
from typing import Any, TypeVar

import numpy as np

from ...errors import GameError, InputError, require
from ...rules import options
from ...rules.identity import Identity
from ...rules.interface import PLAYOUT_PLIES, Expansion, Objects, Rules
from ...rules.seeded import SplitMix, byte_keys
from ...values import MAX_VALUE, ONGOING, Array, states_from_bytes
from . import versions

pyspiel: Any = require("pyspiel", "openspiel")
Result = TypeVar("Result")

NAME = "openspiel"
DIGEST_WORDS = 2
TRIAL_GAMES = 5
HISTORY = "history"
"""`Identity.keyed_by` for a game that other versions of OpenSpiel would merge."""
LIBRARY = "OpenSpiel "
EGOCENTRIC = "egocentric_obs_tensor"
"""An option of connect_four. Before there was one, the tensor was as it is with this on."""


def load(given: dict[str, str], seed: int) -> Rules:
    if not given.get("game"):
        raise InputError("Name one of OpenSpiel's games, as in openspiel:game=tic_tac_toe.")
    try:
        game = pyspiel.load_game(*_parameters(given))
        _check_kind(game)
        _try_out(game)
    except (RuntimeError, ValueError, TypeError, IndexError, MemoryError) as error:
        if isinstance(error, InputError):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"OpenSpiel cannot set up {given['game']}: {cause}") from error
    limit = max(1, int(game.max_utility()), -int(game.min_utility()))
    identity = Identity(NAME, _written(game), "1", limit, False, seed, defaults=_defaults(game))
    if _can_merge(identity):
        checked = versions.span_of(identity.options["game"], pyspiel.__version__)
        identity = replace(identity, keyed_by=LIBRARY + pyspiel.__version__ if checked else HISTORY)
    return OpenSpielRules(game, identity)


def _restore(stored: Identity) -> Rules:
    return load(stored.options, stored.seed).keyed_as(stored)


def _can_merge(identity: Identity) -> bool:
    # On a board that is not square, hex's plain tensor loses stones.
    plain = identity.options.get("plain_obs_tensor") == "on"
    return identity.options["game"] in versions.MERGED and not plain


class OpenSpielRules(Rules):
    identifying_words = DIGEST_WORDS

    def __init__(self, game: Any, identity: Identity) -> None:
        super().__init__(game, identity)
        self._merged = _can_merge(identity) and identity.keyed_by != HISTORY
        if not self._merged:
            cause = "OpenSpiel has no key that is known to be safe for this game."
            if identity.keyed_by == HISTORY:
                cause = f"that needs a new store, made with OpenSpiel {versions.LAST}."
            self.notes = (
                f"Positions of {game.get_type().short_name} are keyed by their history, so "
                f"transpositions are not merged: {cause}",
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.identity,)

    def keyed_as(self, stored: Identity) -> Rules:
        if stored.keyed_by == HISTORY or not _can_merge(stored):
            return OpenSpielRules(self.game, stored)
        name, installed = stored.options["game"], pyspiel.__version__
        older = EGOCENTRIC in self.identity.options and EGOCENTRIC not in stored.options
        if older and versions.within(installed, (versions.FIRST, versions.LAST)):
            parameters = self.game.get_parameters() | {EGOCENTRIC: True}
            return OpenSpielRules(pyspiel.load_game(name, parameters), stored)
        made = (stored.keyed_by or installed).removeprefix(LIBRARY)
        span = versions.span_of(name, installed)
        if span and versions.within(made, span):
            return OpenSpielRules(self.game, stored)
        if stored.keyed_by:
            raise InputError(
                f"The store's keys were made with OpenSpiel {made}, and {installed} is not known "
                f"to give {name} the same. Install open_spiel=={made}, or use a new store."
            )
        raise InputError(
            f"The store merges positions of {name}, which is not known to be safe with OpenSpiel "
            f"{installed}. If it was made with this version, do not trust it, and use a new "
            "store. Otherwise install the version that it was made with."
        )

    @property
    def objects(self) -> Objects:
        return Objects(
            methodcaller("legal_actions"), lambda position, action: position.child(action),
            _result,
            lambda position, _, child: child.current_player() == position.current_player(),
            None, self._digest, lambda position: self._size + 16 * position.move_number(),
            self.as_objects,
            lambda positions: states_from_bytes(list(map(self._pack, positions))),
        )  # fmt: skip

    @cached_property
    def _size(self) -> int:
        """A guess, since a state's memory is C++'s."""
        return 400 + 4 * len(str(self.game.new_initial_state()))

    def identify(self, states: Array) -> tuple[Array, Array]:
        return self._keyed(self._each(self._pack, states))

    def values(self, states: Array) -> Array:
        return np.array(self._each(_value, states), np.int32)

    def expand(self, states: Array) -> Expansion:
        found = self._each(lambda position: list(self._children(position)), states)
        edges = [edge for edges in found for edge in edges]
        return Expansion(
            np.array([len(edges) for edges in found], np.int32),
            np.array([action for action, _, _ in edges], np.int32),
            np.array([again for _, again, _ in edges], np.bool_),
            *self._keyed([packed for _, _, packed in edges]),
        )

    def playouts(self, states: Array, seeds: Array) -> Array:
        rng = map(SplitMix, seeds.tolist())
        return np.array(self._each(lambda start: _playout(start, next(rng)), states), np.int32)

    def start(self) -> str:
        return ""

    def parse(self, text: str) -> Array:
        position = self.game.new_initial_state()
        for number, word in enumerate(text.replace(",", " ").split(), 1):
            legal = [str(action) for action in position.legal_actions()]
            if word not in legal:
                cure = f"The legal actions are {' '.join(legal)}." if legal else "The game is over."
                raise InputError(f"Action {number}, {word!r}, is not legal. {cure}")
            position.apply_action(int(word))
        state: Array = states_from_bytes([self._pack(position)])[0]
        return state

    def format(self, state: Array) -> str:
        return " ".join(map(str, _actions(state)))

    def as_objects(self, states: Array) -> list[Any]:
        return self._each(lambda position: position, states)

    def text_of(self, position: Any) -> str | None:
        if not isinstance(position, pyspiel.State):
            return None
        game = position.get_game()
        if _written(game) not in (_written(self.game), self.identity.options):
            raise InputError(f"The state is one of {game}, and the store holds {self.identity}.")
        text = " ".join(map(str, position.history()))
        if self._each(str, self.parse(text)[None]) != [str(position)]:
            raise InputError("The state must be one that was reached by actions from the start.")
        return text

    def draw(self, state: Array) -> str:
        [text] = self._each(str, state[None])
        return re.sub(r"\x1b\[[\d;]*m", "", text).rstrip()

    def _each(self, function: Callable[[Any], Result], states: Array) -> list[Result]:
        results = []
        for state in states:
            try:
                position = self.game.new_initial_state()
                for action in _actions(state):
                    position.apply_action(action)
                results.append(function(position))
            except (RuntimeError, _FractionError) as error:
                raise GameError(f"At position {self.format(state)!r}: {error}") from error
        return results

    def _children(self, position: Any) -> Iterator[tuple[int, bool, bytes]]:
        mover, own = position.current_player(), self._pack(position)[: 8 * DIGEST_WORDS]
        if not position.legal_actions():
            raise RuntimeError("OpenSpiel gives it no moves, though the game is not over.")
        for action in position.legal_actions():
            child = position.child(action)
            packed = self._pack(child)
            if packed.startswith(own):
                raise RuntimeError(
                    f"OpenSpiel {pyspiel.__version__} shows the same after action {action}, so "
                    "it hides part of the position. Use another version of it, and a new store."
                )
            yield action, child.current_player() == mover, packed

    def _pack(self, position: Any) -> bytes:
        return self._digest(position) + _history(position)

    def _digest(self, position: Any) -> bytes:
        if self._merged:
            mover = _mover(position)
            facts = [mover, position.returns()[mover], *position.legal_actions()]
            numbers = np.array(position.observation_tensor(0) + facts) + 0.0  # no -0.0
            shown = numbers.astype("<f8").tobytes()
        else:
            shown = _history(position)
        return hashlib.blake2b(shown, digest_size=8 * DIGEST_WORDS).digest()

    def _keyed(self, blobs: list[bytes]) -> tuple[Array, Array]:
        digests = [blob[: 8 * DIGEST_WORDS] for blob in blobs]
        return byte_keys(digests, self.identity.seed), states_from_bytes(blobs, DIGEST_WORDS)


class _FractionError(ValueError):
    """A game ended in a return that is not a whole number."""


def _history(position: Any) -> bytes:
    actions = position.history()
    return struct.pack(f"<{len(actions)}I", *(action + 1 for action in actions))


def _actions(state: Array) -> list[int]:
    numbers = np.ascontiguousarray(state[DIGEST_WORDS:], "<u8").view("<u4")
    return [number - 1 for number in numbers.tolist() if number]


def _mover(position: Any) -> int:
    """OpenSpiel has nobody to move at the end. Here it is the turn of whoever did not end it."""
    if not position.is_terminal():
        return int(position.current_player())
    history = position.full_history()
    return 1 - int(history[-1].player) if history else 0


def _return(position: Any, player: int) -> int:
    value = position.returns()[player]
    if not value.is_integer():
        raise _FractionError(f"a game can end in a return of {value}, which is not a whole number.")
    return int(value)


def _result(position: Any) -> Any:
    return position.returns()[_mover(position)] if position.is_terminal() else None


def _value(position: Any) -> int:
    return _return(position, _mover(position)) if position.is_terminal() else ONGOING


def _playout(position: Any, rng: SplitMix) -> int:
    player = _mover(position)
    for _ in range(PLAYOUT_PLIES):
        actions = position.legal_actions()
        if not actions:
            return _return(position, player)
        position.apply_action(actions[rng.below(len(actions))])
    return 0


def _parameters(given: dict[str, str]) -> tuple[str, dict[str, Any]]:
    """The game's name and parameters. Some may be in OpenSpiel's own form, `name(a=1,b=2)`."""
    text = given["game"]
    name = text.partition("(")[0].strip()
    known = {kind.short_name: kind.parameter_specification for kind in pyspiel.registered_games()}
    if name not in known:
        suitable = sorted(k.short_name for k in pyspiel.registered_games() if not _unsuitable(k))
        raise InputError(f"OpenSpiel has no game {name!r}. Try one of {', '.join(suitable)}.")
    if "(" in text and not text.endswith(")"):
        raise InputError(f"The brackets in {text!r} are not closed at its end.")
    inner = options.split(text.partition("(")[2][:-1])
    outer = {option: value for option, value in given.items() if option != "game"}
    if twice := inner.keys() & outer.keys():
        raise InputError(f"The option {min(twice)} is given twice.")
    options.check_known(name, inner | outer, known[name])
    parameters: dict[str, Any] = {}
    for option, value in (inner | outer).items():
        default = known[name][option]
        if isinstance(default, dict):
            nested_name, nested = _parameters({"game": value})
            parameters[option] = {"name": nested_name, **nested}
            continue
        parameters[option] = options.read(option, value, type(default))
        # OpenSpiel does not check sizes, and crashes on these.
        if type(default) is int and default > 0 and not 0 < parameters[option] < 2**31:
            raise InputError(f"The option {option} must be from 1 to 2^31-1, not {value}.")
    if name == "hex" and parameters.get("swap"):
        size = parameters.get("board_size", known[name]["board_size"])
        if parameters.get("num_rows", size) != parameters.get("num_cols", size):
            raise InputError("OpenSpiel's hex crashes with swap=on unless the board is square.")
    return name, parameters


def _written(game: Any) -> dict[str, str]:
    kind, parameters = game.get_type(), game.get_parameters()
    if any(isinstance(value, dict) for value in parameters.values()):
        return {"game": str(game)}
    parameters = kind.parameter_specification | parameters
    return {"game": kind.short_name} | {
        name: options.written(parameters[name]) for name in sorted(parameters)
    }


def _defaults(game: Any) -> dict[str, str]:
    given = game.get_type().parameter_specification
    return {name: options.written(value) for name, value in given.items()}


def _unsuitable(kind: Any) -> str | None:
    kinds = pyspiel.GameType
    reasons = {
        "it is not for two players": not kind.min_num_players <= 2 <= kind.max_num_players,
        "its players do not take turns": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "it has chance": kind.chance_mode != kinds.ChanceMode.DETERMINISTIC,
        "it has hidden information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "it is not zero-sum": kind.utility != kinds.Utility.ZERO_SUM,
    }
    return ", and ".join(reason for reason, holds in reasons.items() if holds) or None


def _check_kind(game: Any) -> None:
    reason = _unsuitable(game.get_type())
    if not reason and game.num_players() != 2:
        reason = f"it has {game.num_players()} players"
    extremes = (game.min_utility(), game.max_utility())
    if not reason and not all(x.is_integer() and abs(x) <= MAX_VALUE for x in extremes):
        reason = f"its returns, from {extremes[0]} to {extremes[1]}, are not whole numbers"
    if reason:
        raise InputError(
            f"OpenSpiel's {game.get_type().short_name} cannot be stored: {reason}. Choose a "
            "deterministic, two-player, zero-sum game of perfect information."
        )


def _try_out(game: Any) -> None:
    """Meet bad parameters and fractional returns before a store is made."""
    for seed in range(TRIAL_GAMES):
        _playout(game.new_initial_state(), SplitMix(seed))
