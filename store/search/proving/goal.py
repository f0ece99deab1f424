"""What the searches of this folder ask of a node."""

from typing import NamedTuple

from ...values import Id


class Goal(NamedTuple):
    """To learn whether a node's value is at least a threshold."""

    node: Id
    threshold: int
