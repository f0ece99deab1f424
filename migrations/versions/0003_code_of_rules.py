"""The code of a game's rules.

Nodes and edges are not touched, so this takes seconds on a store of any size.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("ns_store", sa.Column("rules", sa.Text))
