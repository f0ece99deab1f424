"""A reader's tablebases, whose decoded blocks are kept from one snapshot to the next."""

from ..db import lookup
from ..db.database import Database
from ..rules.interface import Rules
from ..tablebase.reading import Parts, Tablebases, tablebases_in


class TablebaseCache:
    def __init__(self, rules: Rules | None) -> None:
        self._rules = rules
        self._kept: tuple[list[lookup.Row], Parts] = [], Parts()

    def tablebases(self, database: Database) -> Tablebases | None:
        """Blocks are kept by number, which means another block in a store that is made again."""
        if self._rules is None or not (whole := lookup.tablebases(database)):
            return None
        if (kept := self._kept)[0] != whole:
            kept = self._kept = whole, Parts()
        return tablebases_in(database, self._rules, kept[1])
