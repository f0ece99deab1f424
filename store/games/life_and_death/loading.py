"""From a file and its options, or from a store's record, to the rules of a problem."""

import re

from ...errors import InputError
from ...rules.identity import Identity
from ...rules.interface import Successor
from ...rules.kernels.adapter import CompiledRules
from ...rules.options import check_known
from ...values import Array
from .framing import Frame, frame, read_region
from .game import LifeAndDeath
from .openings import assumptions
from .prober import FightProber
from .sgf_problems import PLAYERS, Problem, read_diagrams
from .sgf_text import read
from .solver import FightSolver
from .widening import SPARE_MEMORY, widened

NAME, VERSION = "tsumego", "1"
OPTIONS = "problem", "to_play", "target", "region"


class ProblemRules(CompiledRules):
    game: LifeAndDeath
    counts_plies = False

    def __init__(self, framed: Frame, options: dict[str, str], seed: int) -> None:
        game = LifeAndDeath(framed)
        identity = Identity(NAME, options, VERSION, game.max_value, True, seed, framed.to_json())
        super().__init__(game, identity)
        self.kept: FightSolver | None = None
        """If set, all probes use this solver, and so share their work."""
        self.remarks: tuple[str, ...] = ()
        """On how the file was read."""

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return *self.remarks, *(f"Assumed: {said}" for said in assumptions(self.game.frame))

    def read_as(self, stored: Identity) -> "ProblemRules":
        """A store keeps its frame, if this is the same diagram with the same stones at stake."""
        if stored.name != NAME or stored.source == self.identity.source:
            return self
        rules = restore(stored)
        theirs, ours = rules.game.frame, self.game.frame
        same = (theirs.board, theirs.to_play) == (ours.board, ours.to_play)
        if not same or theirs.target != theirs.staked(ours.named):
            return self
        rules = ProblemRules(theirs, self.identity.options, stored.seed)
        rules.remarks = self.remarks
        return rules

    def for_new_store(self) -> "ProblemRules":
        rules = self.widened(SPARE_MEMORY)
        rules.kept = None
        return rules

    def widened(self, memory: int) -> "ProblemRules":
        """The same problem in a frame that has been tried, with a solver kept."""
        if "region" in self.identity.options or self.game.frame.unsettled is not None:
            return self
        frame, solver = widened(self.game.frame, memory)
        rules = ProblemRules(frame, self.identity.options, self.identity.seed)
        rules.kept, rules.remarks = solver, self.remarks
        if more := frame.board.names(frame.region - self.game.frame.region):
            rules.remarks += (
                f"The answer depends on {', '.join(more)}, so the fight takes them in.",
            )
        return rules

    def solver(self, memory: int) -> FightSolver:
        return self.kept or FightSolver(self.game, memory)

    def prober(self, memory: int) -> FightProber:
        return FightProber(self, self.solver(memory))

    def with_seed(self, seed: int) -> "ProblemRules":
        return ProblemRules(self.game.frame, self.identity.options, seed)

    def successors(self, state: Array, text: str) -> list[Successor]:
        """Every legal move, with those that `expand` leaves out as no better than another."""
        game, state = self.game, self._fit_one(state)
        children = {move: game.played(state, move) for move in game.legal(state)}
        return [
            Successor(game.move_name(move), game.after(text, move, child), child, False)
            for move, child in children.items()
        ]


def restore(identity: Identity) -> ProblemRules:
    try:
        framed = Frame.from_json(identity.source or "")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError("The store's record of its problem is damaged.") from error
    return ProblemRules(framed, identity.options, identity.seed)


def load(path: str, options: dict[str, str], seed: int) -> ProblemRules:
    check_known(path, options, OPTIONS)
    text = read(path)
    try:
        return from_text(text, options, seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def from_text(text: str, options: dict[str, str], seed: int) -> ProblemRules:
    problems = read_diagrams(text)
    number = _number(options.get("problem", "1"), len(problems))
    count = f"This is problem {number} of {len(problems)}; choose another with --problem N."
    try:
        rules = _framed(Problem(problems[number - 1]), options | {"problem": str(number)}, seed)
    except InputError as error:
        raise InputError(f"{error} {count}" if len(problems) > 1 else str(error)) from error
    if len(problems) > 1 and "problem" not in options:
        rules.remarks += (count,)
    return rules


def _number(text: str, count: int) -> int:
    if not re.fullmatch("[0-9]{1,9}", text.strip()) or not 1 <= int(text) <= count:
        held = "one problem" if count == 1 else f"{count} problems"
        raise InputError(f"It holds {held}, so --problem takes 1 to {count}, not {text!r}.")
    return int(text)


def _framed(problem: Problem, options: dict[str, str], seed: int) -> ProblemRules:
    board = problem.board()
    to_play = _player(options["to_play"]) if "to_play" in options else problem.first_player()
    target = board.point(options["target"]) if "target" in options else None
    area = read_region(board, options["region"]) if "region" in options else None
    framed = frame(board, to_play or "B", problem.marked(board), target, area)
    given = options | {"to_play": framed.to_play}
    written = {name: given[name].strip().upper() for name in OPTIONS if name in given}
    rules = ProblemRules(framed, written, seed)
    if to_play is None:
        rules.remarks += ("The file does not say who moves first, so Black does; see --to-play.",)
    return rules


def _player(text: str) -> str:
    if text.strip().upper() not in PLAYERS:
        raise InputError(f"--to-play takes B or W, not {text!r}.")
    return PLAYERS[text.strip().upper()]
