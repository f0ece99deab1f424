"""Whose statistics a merge adds up: those of one evaluator, with each playout counted once."""

from typing import TYPE_CHECKING

from ..db import history, records, schema
from ..db.database import Database
from ..errors import InputError
from ..search.uct.provenance import Provenance

if TYPE_CHECKING:
    from ..graph.graph import Contribution

DROP_THEM = (
    "To drop the statistics of one and keep its bounds, run on a copy of it: "
    "negastore uct COPY --restart --playouts 0"
)


def choose_statistics(parts: list["Contribution"], new: Database) -> None:
    """Refuse those that cannot be added, pass over those that another store includes, and give
    the new store the records of the rest."""
    records.set_provenance(new, _common_provenance(parts))
    histories = {part: history.read(part.database) for part in parts}
    owners: dict[str, Contribution] = {}
    # A history that includes another is at least as long, and so comes before it.
    for part in sorted(parts, key=lambda p: (-len(histories[p]), -sum(histories[p].values()))):
        own = histories[part]
        other = next((owners[token] for token in own if token in owners), None)
        if other is None:
            owners |= dict.fromkeys(own, part)
            history.add(new, own)
        elif all(
            token in owners and batch <= histories[owners[token]][token]
            for token, batch in own.items()
        ):
            part.tables -= {schema.tally, schema.edge_tally, schema.prior}
        else:
            raise InputError(
                f"{other.label} and {part.label} share playouts, through a copy or a merge, and "
                f"each has added others since. Their sum would count some twice. {DROP_THEM}"
            )


def _common_provenance(parts: list["Contribution"]) -> str | None:
    found = [(p.label, r) for p in parts if (r := records.provenance(p.database)) is not None]
    if not found:
        return None
    first_label, first = found[0][0], Provenance.decode(found[0][1])
    for label, record in found[1:]:
        other, pair = Provenance.decode(record), f"{first_label} and {label}"
        if other.name != first.name:
            raise InputError(
                f"{first_label} holds statistics from {first}, and {label} from {other}. "
                f"{DROP_THEM}"
            )
        agreed = record == found[0][1] or other.agrees_with(first)
        if agreed is None:
            raise InputError(
                f"{pair} hold statistics from {first}, but nothing shows that it was the same in "
                "both. To have it checked, run on each, with one --position: "
                f"negastore uct DB --evaluator {first.name} --playouts 0"
            )
        if not agreed:
            raise InputError(
                f"{pair} hold statistics from {first}, which gave different answers in them. "
                f"{DROP_THEM}"
            )
    return found[0][1] or None
