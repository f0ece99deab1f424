"""Helpers are optimised and made into machine code only as part of a kernel.

Numba does both for each function by itself, and so again for each helper above it. That is a
third of the time to compile a search.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _ForLinking(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for linked in self._shared_module.functions:
            if not linked.is_declaration and linked.linkage == Linkage.external:
                linked.linkage = Linkage.linkonce_odr
        for own in self._final_module.functions:
            if not own.is_declaration:
                own.linkage = Linkage.available_externally  # for which LLVM emits nothing


class HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
