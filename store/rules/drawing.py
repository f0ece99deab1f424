"""What a user's `draw` returns, as text."""

from collections.abc import Iterator


def as_text(drawing: object) -> str:
    """Text or anything that prints as it; or its lines, each of which may be a list of cells."""
    if drawing is None:
        raise TypeError("draw returned None. It must return its text, and not print it.")
    if not isinstance(drawing, list | tuple | Iterator):
        return str(drawing)
    return "\n".join(
        " ".join(map(str, line)) if isinstance(line, list | tuple) else str(line).removesuffix("\n")
        for line in drawing
    )
