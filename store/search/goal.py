"""What a solve is to find, as a user asks for it."""

import os
from typing import NamedTuple


class Goal(NamedTuple):
    """`strategies.solving` checks the fields, which are the keywords of `Store.solve`."""

    strategy: str = "proof"
    probe_nodes: int | None = None
    proof_nodes: int | None = None
    shortest: bool = False
    depth: int = 0
    work_dir: str | os.PathLike[str] | None = None
