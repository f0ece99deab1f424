"""A game's identity, which is what a store records of it."""

import json
from dataclasses import asdict, dataclass, field

from ..errors import InputError
from ..values import INFINITY

EXTERNAL = "external"


@dataclass(frozen=True)
class Identity:
    """All that a store records about its game, which is enough to load a built-in one again."""

    name: str
    """A name from `listing`, an entry point's name, or `FILE.py:Class` for a class."""
    options: dict[str, str] = field(default_factory=dict)
    """Every option, defaults included, as it is written after the name."""
    version: str = "1"
    max_value: int | None = None
    loops: bool = True
    seed: int = 0
    """The seed of the Zobrist table."""
    source: str | None = None
    """For a game read from a data file, the game itself, so that the file is not needed again."""
    keyed_by: str | None = None
    """Where keys depend on a library's version, what they were made by. See `Rules.keyed_as`."""
    defaults: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """What each option counts as in a store that was made before it existed. Not recorded."""

    def __str__(self) -> str:
        options = ",".join(f"{name}={value}" for name, value in self.options.items())
        return f"{self.name}:{options}" if options else self.name

    @property
    def extreme(self) -> int:
        """The bound that an unknown position starts with."""
        return INFINITY if self.max_value is None else self.max_value

    @property
    def has_rules(self) -> bool:
        """False where a caller's engine has them, and the store only its keys."""
        return self.name != EXTERNAL

    def encode(self) -> str:
        record = asdict(self)
        del record["defaults"]
        if self.keyed_by is None:
            del record["keyed_by"]
        return json.dumps(record)

    @classmethod
    def decode(cls, record: str, label: str) -> "Identity":
        try:
            return cls(**json.loads(record))
        except (TypeError, ValueError):
            raise InputError(
                f"{label} is damaged: the record of its game cannot be read."
            ) from None

    def rules_needed(self) -> InputError:
        if not self.has_rules:
            return InputError(
                "An external store has keys only, without rules or text for positions. "
                "Ask by key, and write to it from Python with store.batch()."
            )
        return InputError(
            f"This needs the rules of the store's game, {self}, and opening a store never runs "
            "code that it names. Give the game with --game."
        )
