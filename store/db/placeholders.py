"""From the `:name` in a user's query, which SQLite reads itself, to PostgreSQL's `$1`."""

import re
from typing import Any

from ..errors import InputError
from .database import Parameters

_TOKEN = re.compile(
    r"""
      [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*"
    | (?P<quote>\$(?:[^\W\d]\w*)?\$) .*? (?P=quote)
    | --[^\n]* | /\*.*?\*/
    | \w[\w$]*(?::(?!:)(?=\w*\s*\]))?  # a word, with the colon of a slice such as a[1:n]
    | ::
    | :(?P<name>[^\W\d]\w*)
    """,
    re.VERBOSE | re.DOTALL,
)


def numbered(sql: str, parameters: Parameters) -> tuple[str, list[Any]]:
    """Each use gets a number of its own, since the server gives a number only one type."""
    values: list[Any] = []

    def number(token: re.Match[str]) -> str:
        if (name := token["name"]) is None or not parameters:
            return token[0]
        if name not in parameters:
            raise InputError(f"The query has the parameter :{name}, which was given no value.")
        values.append(parameters[name])
        return f" ${len(values)}"

    return _TOKEN.sub(number, sql), values
