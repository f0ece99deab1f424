"""The command that plays against the user."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Annotated, Literal

from typer import Option

import negastore

from . import opponent, options
from .describe import verdict
from .output import harmless, print_json, say, warn

HELP = "Type a move's name, or undo, hint or quit."
PAUSE_SECONDS = 0.05
"""A move that is waiting in a pipe comes sooner, and is not pondered on."""


def play(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    side: Annotated[
        Literal["first", "second"], Option(help="Whether you move first from the position.")
    ] = "first",
    position: options.Position = None,
    moves: options.Moves = None,
    think: Annotated[
        str,
        options.text("--think", "TIME", "The most for each of the store's moves; by default 5s."),
    ] = f"{opponent.SECONDS}s",
    json: options.Json = False,
) -> None:
    """Play against the store. It is never written to."""
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        text = store.after(moves or "", position)
        store.query_many([], think=think)  # refuses a bad time before the game begins
        _Match(store, think, as_json=json).run(text, yours=side == "first")


class _Match:
    def __init__(self, store: negastore.Store, think: str, *, as_json: bool) -> None:
        self._store, self._think, self._as_json = store, think, as_json
        self._turns: list[str] = []
        """The positions in which the user has moved."""
        self._compiling = False

    def run(self, text: str, *, yours: bool) -> None:
        self._tell(HELP)
        while not (here := self._store.query(text)).terminal:
            answer = self._ask(here) if yours else self._reply(text)
            if answer == "quit":
                return
            if answer == "undo":
                text = self._turns.pop()
                continue
            assert isinstance(answer, negastore.Move)
            if yours:
                self._turns.append(text)
            text = answer.position or ""
            if self._as_json:
                print_json(
                    {"by": "you" if yours else "store", "move": answer.move, "position": text}
                )
            yours = yours == answer.same_player
        self._tell(
            f"\n{self._store.draw(text)}\n\n{self._result(here.low if yours else -here.low)}"
        )

    def _result(self, value: float) -> str:
        if value == 0:
            return "The game is drawn."
        margin = f" by {abs(value)}" * (self._store.max_value != 1)
        return f"{'You win' if value > 0 else 'The store wins'}{margin}."

    def _reply(self, text: str) -> negastore.Move:
        chosen = self._choose(text)
        self._tell(f"The store plays {self._choice(chosen)}.")
        return opponent.best_move(chosen)

    def _choose(self, text: str | None) -> negastore.Position:
        def watch(progress: negastore.Progress) -> None:
            if progress.phase == "compiling" and not self._compiling:
                self._compiling = True
                warn("Compiling the game's search, which can take a minute.")

        return self._store.choose(text, think=self._think, progress=watch)

    def _choice(self, chosen: negastore.Position) -> str:
        labels = (self._store.board(chosen.position) or {}).get("labels", {})
        guess = ", which is a guess: no move was proven best in time" * opponent.is_guess(chosen)
        return f"{labels.get(chosen.best_move, chosen.best_move)}{guess}"

    def _ask(self, here: negastore.Position) -> negastore.Move | str:
        """A legal move, `undo` or `quit`. A move that has one of those names is the move."""
        self._tell(f"\n{self._store.draw(here.position)}\n")
        legal = {move.move: move for move in here.moves}
        while True:
            typed = self._read(here)
            if typed is None:
                return "quit"
            if typed in legal:
                return legal[typed]
            if (word := typed.lower()) == "quit" or (word == "undo" and self._turns):
                return word
            if word == "undo":
                self._tell("You have no move to take back.")
            elif word == "hint":
                chosen = self._choose(here.position)
                known = verdict(chosen, self._store.max_value, ("your side", "the store"))
                self._tell(f"Play {self._choice(chosen)}. {known}")
            elif move := self._spelled_otherwise(here, typed):
                return move

    def _spelled_otherwise(self, here: negastore.Position, typed: str) -> negastore.Move | None:
        try:
            child = self._store.after([typed], here.position)
        except negastore.InputError:
            labels = (self._store.board(here.position) or {}).get("labels", {})
            names = ", ".join(labels.get(move.move, move.move) for move in here.moves)
            mistake = f"{typed[:100]!r} is not a legal move. " * bool(typed)
            self._tell(f"{mistake}The legal moves are {names}. {HELP}")
            return None
        return next(move for move in here.moves if move.position == child)

    def _read(self, here: negastore.Position) -> str | None:
        """None at the end of the input."""
        prompts = sys.stderr if self._as_json else sys.stdout
        sys.stdout.flush()
        print("Your move: ", end="", file=prompts, flush=True)
        with self._pondering(here.position):
            line = sys.stdin.readline()
        if not (sys.stdin.isatty() and line):  # nothing has been echoed
            print(harmless(line.strip()), file=prompts)
        return line.removeprefix("\ufeff").strip() if line else None

    @contextmanager
    def _pondering(self, text: str | None) -> Iterator[None]:
        answered = threading.Event()

        def ponder() -> None:
            if not answered.wait(PAUSE_SECONDS):
                opponent.ponder(self._store, text, lambda: not answered.is_set())

        with ThreadPoolExecutor(1) as thread:
            pondering = thread.submit(ponder)
            try:
                yield
            finally:
                answered.set()
        pondering.result()

    def _tell(self, text: str) -> None:
        (warn if self._as_json else say)(text)
