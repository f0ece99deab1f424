"""The one interface through which searches and queries see any game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from ..errors import GameError
from ..values import ONGOING, Array, states_to_bytes, widen
from .example import Example
from .identity import Identity
from .seeded import SplitMix
from .user_code import failure

if TYPE_CHECKING:
    from .prober import Prober

Kernel = Callable[..., Any]

PLAYOUT_PLIES = 10_000
"""A playout that is longer than this scores 0."""
FINISH_PLIES = 3
"""See `Kernels.forcing`."""


class Expansion(NamedTuple):
    """Every legal move of some positions: `counts` has a row a position, the rest a row a move."""

    counts: Array
    """int32. At least 1."""
    moves: Array
    """int32, from 0, and different within a position. An index into `names` if that is given."""
    same_player: Array
    """bool."""
    keys: Array
    """uint64: the children's keys."""
    states: Array
    """The children, in the stored orientation. Moves that mirror each other give the same."""
    names: list[str] | None = None
    """For a game whose moves have no numbers of their own. The store then numbers them."""


class Successor(NamedTuple):
    """A legal move as the asker sees it."""

    move: str
    position: str
    """Text that `parse` reads as `state`."""
    state: Array
    """In the asker's orientation."""
    same_player: bool


class Ply(NamedTuple):
    """A position on a random walk, and the step that is taken from it."""

    value: int
    moves: tuple[str, ...] = ()
    """Their names, in an order that does not depend on the game's own."""
    same_player: bool = False
    child: bytes = b""


class Outcome(NamedTuple):
    """What is known of best play from a position, for a game to put in its own words."""

    position: str
    line: list[str]
    distance: int | None = None
    quickest: tuple[str, ...] = ()
    """The moves that are known to win in that many plies."""
    complete: bool = False
    """Whether it is known that no other does."""


class Tiers(NamedTuple):
    """Sets of positions that play can leave but never return to, by which a tablebase is built."""

    name: str
    """Differs for another division. A finished tablebase has it, so a built-in game's stays."""
    of: Callable[[Array], Array]
    """int64, for states that are not terminal. No move lowers it."""
    graded: bool = False
    """Whether every move raises it by exactly 1, which is not checked."""
    describe: Callable[[int], str] = str


class Kernels(NamedTuple):
    """A game as compiled searches call it, with the signatures in `kernels.drivers`.

    Kernels take positions as *rows* of `words` words, which need not be the stored states, and
    moves as int32 *codes* from 0. A code means something only for the row that it was given for.
    Any number of threads may call them. If one raises, `Rules.blame` explains it.
    """

    params: Array
    """Every kernel's first argument."""
    words: int
    max_moves: int
    """Enough room for `moves` if there is a `max_plies`. Otherwise it may be only a first guess."""
    max_plies: int | None
    moves: Kernel
    """`(params, row, out) -> count`: the codes, best first, of a row that is not terminal. If the
    count exceeds `len(out)`, only those that fit were written: call again with more room."""
    play: Kernel
    """`(params, row, code, child) -> bool`: fill another row; true if the mover moves again."""
    value: Kernel
    """`(params, row) -> int`: a terminal position's value for the mover, or else `ONGOING`."""
    branch: Kernel | None
    """In place of the three before it: see `branching`."""
    fit: Callable[[Array], Array]
    """Gives the rows for some states, in the same orientation."""
    stored: Callable[[Array], Array]
    """The inverse of `fit`: gives states that the methods of `Rules` take.

    As in a tablebase's index, its rows may lack zero words at their end.
    """
    canonical: Kernel | None
    """`(params, row) -> None`: turn a row, in place, into its stored orientation."""
    estimate: Kernel | None
    """`(params, row) -> float`: a guess in [-1, 1] for a row that is not terminal."""
    forcing: Kernel | None = None
    """`(params, row, plies, out) -> count`: `moves`, for a probe that wants a win within `plies`.

    It is for a game with loops whose players take turns, and whose winner makes the last move. So
    `plies` is odd if the mover is the one to win, and else even. With an odd number up to
    `FINISH_PLIES` it lists just one move that wins in time, or none. `max_moves` must be enough.
    """
    tiers: Callable[[Array], Array] | None = None
    """`Tiers.of` for rows, if those are not states."""
    children: Callable[[Array, int], tuple[Array, Array, Array, Array]] | None = None
    """A quicker way to the fields of `child_rows`, from its last two arguments."""
    bounds: Kernel | None = None
    """`(params, row, out) -> None`: write the two `Rules.bounds` of a row, as words."""
    form: int = 0
    """If rows of as many `words` may mean something else in another run, this then differs."""
    entries: bool = False
    """Whether its kernels only pass calls on, so that `kernels.calling` can go round them."""
    state_words: int = 0
    """With `entries`: the most that the state of a row can have."""
    key: Kernel | None = None
    """Without: `(params, zobrist, row) -> key`, which also turns the row into its stored state."""
    zobrist: Array | None = None
    tier: Kernel | None = None
    """`(params, row) -> int`: `Tiers.of` for one row."""


class Objects(NamedTuple):
    """A game as searches in Python call it: a position at a time, as an object of its own.

    The first five are a plain class's methods, unchecked. `Rules.refuse` explains their faults.
    """

    moves: Callable[[Any], Iterable[Any]]
    play: Callable[[Any, Any], Any]
    value: Callable[[Any], Any]
    same_player: Callable[[Any, Any, Any], Any] | None
    estimate: Callable[[Any], float] | None
    key: Callable[[Any], Hashable] | None
    """Is equal only for positions that play alike. Without it, the position itself serves."""
    size: Callable[[Any], int]
    """Roughly the bytes that a position and its key take."""
    load: Callable[[Array], list[Any]]
    stored: Callable[[list[Any]], Array]
    """The inverse of `load`: states that the methods of `Rules` take."""
    bounds: Callable[[Any], tuple[int, int]] | None = None
    key_is_image: bool = False
    """Whether a key is itself a position. Any other means the same in every process."""
    classes: Mapping[str, type] = MappingProxyType({})
    """Those of the game's own that positions may hold, by names that every process shares."""


class Rules(ABC):
    """A game, for many positions at a time.

    `states` are C-contiguous uint64 arrays with a row for each position (see `values`), and may be
    padded with zero words; a `state` is one such row. Values are the mover's. Rules can be
    pickled, and `playouts` may run on several threads at once.

    Abstract methods are required. All else is an ability, which a game lacks unless it says so;
    but for its probes, it has either `objects` or `kernels`.
    """

    fixed_keys = False
    """Whether keys ignore the seed, as those of a published standard do."""
    compiled = False
    """Whether the methods for many positions run without Python, and so gain from threads."""
    vouched = False
    """Whether its word that it has no loops needs no checking."""
    stores_proofs = True
    """Whether small proofs are stored whole by default. Otherwise its probes are fast enough."""
    identifying_words: int | None = None
    """If states say more than the position, such as a way to reach it: the words that come first,
    and are equal just where positions are."""
    has_bounds = False
    """Whether its `bounds` may say anything."""
    has_words = False
    """Whether it can `describe` results."""
    notes: tuple[str, ...] = ()
    """What a user should be told about how this game is stored."""

    def __init__(self, game: Any, identity: Identity) -> None:
        self.game = game
        self.identity = identity

    def with_seed(self, seed: int) -> "Rules":
        """The same game under another Zobrist table."""
        return type(self)(self.game, replace(self.identity, seed=seed))

    def read_as(self, stored: Identity) -> "Rules":
        """The game as an existing store has read it, if reading its file takes judgement."""
        return self

    def prober(self, memory: int) -> "Prober | None":
        """A search of its own, with a table of at most so many bytes, in place of a general one."""
        return None

    @property
    def counts_plies(self) -> bool:
        """Whether its probes prove only wins, each within a number of plies.

        The general ones do so in a game with loops. A `prober` that copes with loops in another way
        must still prove only what a player can force while ending the game.
        """
        return self.identity.loops

    def keyed_as(self, stored: Identity) -> "Rules":
        """The same game with the keys of an existing store, or else an `InputError`.

        Only a game whose keys depend on a library's version has anything to do here.
        """
        return self

    @property
    def objects(self) -> Objects | None:
        """What probes in Python need. A game that has `kernels` gives none."""
        return None

    @property
    def kernels(self) -> Kernels | None:
        """What compiled probes need. Asking for it loads Numba."""
        return None

    def keep_rows(self) -> None:  # noqa: B027
        """Rows of `kernels` are to be stored, so try to have the same `form` in later runs."""

    def blame(self, error: Exception, state: Array) -> GameError:
        """The error to report when one of `kernels` has raised in a search from `state`."""
        return failure(error, f"{self.format(state)!r}, or one after it")

    @abstractmethod
    def identify(self, states: Array) -> tuple[Array, Array]:
        """The keys of positions in any orientation, and their states in the stored one."""

    def same_positions(self, a: Array, b: Array) -> Array:
        """bool: for rows with equal keys and different states, whether they are one position."""
        if (words := self.identifying_words) is None:
            return np.zeros(len(a), np.bool_)
        same: Array = np.all(widen(a, words)[:, :words] == widen(b, words)[:, :words], axis=1)
        return same

    def orient(self, rows: Array) -> Array:
        """Rows of `kernels` in their stored orientation, if those have no `canonical`."""
        return rows

    @property
    def tiers(self) -> Tiers | None:
        return None

    @property
    def tabled(self) -> Callable[[Array], Array] | None:
        """Turns states as a tablebase has them, if the stored orientation would compress badly."""
        return None

    def image_counts(self, states: Array) -> Array | None:
        """int64: how many positions each of these stands for. None if the game cannot tell."""
        return np.ones(len(states), np.int64)

    @abstractmethod
    def values(self, states: Array) -> Array:
        """int32: the value of each terminal position, and `ONGOING` for the others."""

    @abstractmethod
    def expand(self, states: Array) -> Expansion:
        """The moves of positions that are not terminal."""

    def expand_with_values(self, states: Array) -> tuple[Expansion, Array]:
        """And the children's `values`, which may cost less at the same time."""
        found = self.expand(states)
        return found, self.values(found.states)

    @abstractmethod
    def playouts(self, states: Array, seeds: Array) -> Array:
        """int32: the value that random play from each position ends in, decided by its seed."""

    def estimates(self, states: Array) -> Array:
        """float32 in [-1, 1]: guesses at how the movers stand. They only order a proof search."""
        return np.zeros(len(states), np.float32)

    def bounds(self, states: Array) -> Array:
        """int32, with a low and a high in each row: what the game's author has proved of positions
        that are not terminal. With loops, only a low above 0 and a high below 0 count."""
        return np.tile(np.array([-1, 1], np.int32) * self.identity.extreme, (len(states), 1))

    @abstractmethod
    def start(self) -> str:
        """The text of the position that a game starts in."""

    @abstractmethod
    def parse(self, text: str) -> Array:
        """The state that a text means, as oriented there. Raises `InputError` with the cause."""

    @abstractmethod
    def format(self, state: Array) -> str:
        """One line of text that `parse` reads as this state."""

    def texts(self, states: Array) -> list[str]:
        return [*map(self.format, states)]

    def as_objects(self, states: Array) -> Sequence[Any] | Array:
        """The positions as users' code works with them, each a new object; by default as text."""
        return self.texts(states)

    def example(self) -> Example | None:
        """For a built-in game that has a plain class to check certificates on."""
        return None

    def text_of(self, position: object) -> str | None:
        """The text of one of the game's own objects, or None for anything else.

        Raises `InputError` for an object of the right type that is no position of this game.
        """
        return None

    def successors(self, state: Array, text: str) -> list[Successor]:
        """Every legal move from a position that is not terminal and was written as `text`.

        This way suits a game that has no symmetries, and numbers its own moves.
        """
        found = self.expand(state[None])
        edges = zip(found.moves.tolist(), found.states, found.same_player.tolist(), strict=True)
        return [Successor(self.move_name(m), self.format(s), s, again) for m, s, again in edges]

    def refuse(self, state: Array) -> NoReturn:
        """Raise the error for a position in which, or just after which, a search met nonsense."""
        if self.values(state[None])[0] == ONGOING:
            self.values(self.expand(state[None]).states)
        raise GameError(f"The rules gave different answers for position {self.format(state)!r}.")

    def random_playout(self, state: Array, rng: SplitMix) -> Iterator[Ply]:
        """Random play, a ply at a time, by the means that answer questions."""
        while (value := int(self.values(state[None])[0])) == ONGOING:
            moves = self.successors(state, self.format(state))
            move = moves[rng.below(len(moves))]
            state, names = move.state, tuple(other.move for other in moves)
            yield Ply(value, names, move.same_player, states_to_bytes(state[None])[0])
        yield Ply(value)

    def move_name(self, move: int) -> str:
        """The name of a move of an `Expansion` that has no `names`."""
        return str(move)

    def read_move(self, state: Array, text: str) -> tuple[str, int] | None:
        """If a text begins with a legal move in another notation: its name, and where it ends."""
        return None

    def describe(self, outcome: Outcome) -> list[str]:
        """Sentences in the game's own terms and notation, if it `has_words`."""
        raise NotImplementedError

    def draw(self, state: Array) -> str:
        """The position as lines of plain text, for people."""
        return self.format(state)

    def board(self, state: Array) -> dict[str, Any] | None:
        """The position as data to draw from, or None for a game that has only text.

        `games/pictures.py` gives its fields.
        """
        return None
