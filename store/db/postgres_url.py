"""A PostgreSQL URL, as libpq reads it, with one parameter of ours: `schema`."""

import re
from urllib.parse import parse_qs, urlencode

import psycopg

from ..errors import InputError

MAX_SCHEMA_BYTES = 63
_SCHEMA = re.compile(r"(?<=[?&])schema=[^&]*&?")


def read_url(rest: str) -> tuple[str, dict[str, str], str | None]:
    """From what follows `://`: a label without passwords, libpq's parameters, and the schema."""
    try:
        read = psycopg.conninfo.conninfo_to_dict("postgresql://" + _SCHEMA.sub("", rest))
    except (psycopg.Error, UnicodeError):  # whose messages may repeat a password
        raise InputError(
            "The store's URL cannot be read. Check the names of its parameters, and write a "
            "space or any of @ / ? & = % in a value with its code, such as %20 or %40."
        ) from None
    given = {name: str(value) for name, value in read.items()}
    user, host, port, database = (
        given.get(part, "") for part in ("user", "host", "port", "dbname")
    )
    # libpq takes what follows a password's @ or / for the host or database, which messages show.
    if "@" in host + port + database or re.match(r"[^/@]*[?&]password=[^/]*@", rest):
        raise InputError("The store's URL has a stray '@'. In a password, @ is %40 and / is %2F.")
    schema, *others = parse_qs("&".join(_SCHEMA.findall(rest))).get("schema", [""])
    if others or len(schema.encode(errors="replace")) > MAX_SCHEMA_BYTES:
        raise InputError(f"Give one schema, with a name of at most {MAX_SCHEMA_BYTES} bytes.")
    if "\0" in schema or schema.startswith("pg_"):
        raise InputError(f"PostgreSQL allows no schema named {schema!r}. Choose another name.")
    label = f"postgresql://{user and user + '@'}{host}{port and ':' + port}/{database}"
    return label + (schema and "?" + urlencode({"schema": schema})), given, schema or None
