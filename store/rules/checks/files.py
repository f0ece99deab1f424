"""The files that rules rest on besides their Python: machine code, and data that they read."""

import ctypes
import hashlib
import os
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import CodeType, ModuleType

from . import syntax

LONGEST_NAME = 4096

_READING = {
    "open", "read_text", "read_bytes", "load", "loadtxt", "genfromtxt", "fromfile", "memmap",
    "read_csv", "CDLL", "LoadLibrary",
}  # fmt: skip
_WRITING = {"write", "writelines", "write_text", "write_bytes", "dump", "save", "tofile", "print"}


class Files:
    """Is shown all the code and values that rules use."""

    def __init__(self) -> None:
        self._found: dict[str, str] = {}
        self._texts: set[str] = set()
        self._folders: set[Path] = set()

    def note_code(self, code: CodeType) -> None:
        """A function that also writes is taken to keep a log or a cache, which is no rule."""
        names = syntax.names_in(code)
        if (used := names.globals | names.attributes) & _READING and not used & _WRITING:
            self._folders |= {Path(code.co_filename).parent, Path()}
            self._texts |= syntax.strings_in(code)

    def note_value(self, value: object) -> None:
        if isinstance(value, str | os.PathLike):
            self._texts.add(os.fsdecode(value))
        elif isinstance(value, ctypes.CDLL):
            self._found[f"the file {os.path.basename(value._name or '')}"] = value._name or ""

    def note_module(self, module: object) -> None:
        if isinstance(module, ModuleType) and (file := str(vars(module).get("__file__"))).endswith(
            tuple(EXTENSION_SUFFIXES)
        ):
            self._found[f"the module {module.__name__}"] = file

    def digests(self) -> dict[str, str]:
        """By a name for people, which says nothing of the folder."""
        named = {
            f"the file {os.path.basename(text)}": str(folder / text)
            for folder in sorted(self._folders)
            for text in sorted(self._texts)
            if len(text) < LONGEST_NAME and os.path.isfile(folder / text)
        }
        files = (named | self._found).items()
        return {name: _digest(file) for name, file in files if os.path.isfile(file)}


def _digest(file: str) -> str:
    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
