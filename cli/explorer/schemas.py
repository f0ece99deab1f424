"""OpenAPI's models of the JSON, derived from the result types so that the two cannot drift."""

import dataclasses
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

_WRITTEN_AS: dict[str, Any] = {
    "key": (str, Field(pattern="^[0-9a-f]{16}$", description="16 hex digits.")),
    "low": (int | None, Field(description="The lower bound, or null for minus infinity.")),
    "high": (int | None, Field(description="The upper bound, or null for infinity.")),
    "caveat": (str | None, Field(None, description="A rule that may undo the win, if any.")),
    "trusts": (list[str] | None, Field(None, description="Unproved parts of the game, if any.")),
}


class Refusal(BaseModel):
    """Why a request was not answered."""

    error: str


@cache
def model(result: type) -> type[BaseModel]:
    """The shape of a result's `as_json()`."""
    hints = get_type_hints(result)
    fields: dict[str, Any] = {
        field.name: _WRITTEN_AS.get(field.name, (_written(hints[field.name]), ...))
        for field in dataclasses.fields(result)
        if field.name != "run"  # only a search has one
    }
    about = result.__doc__ or ""
    is_signature = about.startswith(f"{result.__name__}(")  # what a dataclass has by default
    return create_model(
        result.__name__,
        __doc__=None if is_signature else about,
        __config__=ConfigDict(extra="forbid"),
        **fields,
    )


def _written(hint: Any) -> Any:
    if get_origin(hint) is list:
        return list.__class_getitem__(_written(get_args(hint)[0]))
    return model(hint) if isinstance(hint, type) and dataclasses.is_dataclass(hint) else hint
