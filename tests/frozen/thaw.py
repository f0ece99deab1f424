"""Putting a frozen store on either database, in the format that it was frozen in."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from negastore.db import lifecycle
from negastore.db.location import Location

FOLDER = Path(__file__).parent


def thaw(revision, name, db, scratch):
    """PostgreSQL gets the file's rows, in the tables that its revision makes there."""
    file = Path(db if "://" not in db else scratch / "frozen.db")
    file.write_bytes(gzip.decompress((FOLDER / revision / f"{name}.db.gz").read_bytes()))
    if "://" not in db:
        return
    source = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(file))
    tables = sa.MetaData()
    tables.reflect(source, only=lambda name, _: name.startswith("ns_"))
    with closing(Location(db).connect(write=True)) as database, source.connect() as old:
        database.prepare()
        config = Config(attributes={"connection": database.connection})
        config.set_main_option("script_location", lifecycle.SCRIPTS)
        command.upgrade(config, revision)
        for table in tables.sorted_tables:
            if rows := [row._asdict() for row in old.execute(table.select())]:
                new = sa.Table(table.name, sa.MetaData(), autoload_with=database.connection)
                database.execute(new.insert(), rows)
    source.dispose()
