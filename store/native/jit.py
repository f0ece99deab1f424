"""The one place that says how kernels are compiled."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.types import FunctionType, unliteral
from numba.extending import register_jitable

from .cache import keep_on_disk
from .helpers import HelperCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Only a kernel that is passed to another needs a wrapper for C, which is slow to compile.
_HELPER = {
    "forceinline": True, "error_model": "numpy", "pipeline_class": HelperCompiler,
    "no_cfunc_wrapper": True,
}  # fmt: skip


class _Announcer(event.Listener):  # type: ignore[misc]
    """Numba starts this event only for what is not in its cache."""

    announced = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        ours = (dispatcher.py_func.__module__ or "").startswith("negastore.")
        if ours and dispatcher.stats.cache_path and not self.announced:
            self.announced = True
            logging.getLogger(__name__).info(
                "Compiling kernels. This happens once for each, and takes up to a minute."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _jitted(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    keep_on_disk(dispatcher)
    template = dispatcher.get_call_template
    # Numba would compile a kernel once more for each constant that another kernel passes to it.
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile at the first call, keep the result on disk, and run without the GIL."""
    return cast(Function, _jitted(function))


def lean_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so need not count references to its arrays.

    Counting takes two atomic operations for each array that a helper is passed.
    """
    return cast(Function, _jitted(function, _nrt=False))


def inline(function: Function) -> Function:
    """Mark a helper that becomes part of each kernel that calls it, and has no cache of its own."""
    register_jitable(**_HELPER)(function)
    return function


def outline(function: Function) -> Function:
    """A helper that is too large and too seldom called to be compiled again for each call."""
    register_jitable(**_HELPER | {"forceinline": False})(function)
    return function


def inline_view(function: Function) -> Function:
    """An `inline` helper that gives an array over a pointer, even to a `lean_kernel`."""
    register_jitable(**_HELPER, _nrt=True)(function)
    return function


def _remember_addresses(dispatcher: Any) -> None:
    """Numba would ask LLVM for them whenever a kernel is an argument, which takes 60 µs."""
    if "get_compile_result" not in vars(dispatcher):
        look_up = dispatcher.get_compile_result

        @functools.cache
        def compiled(signature: Any) -> Any:
            library = (found := look_up(signature)).library
            library.get_pointer_to_function = functools.cache(library.get_pointer_to_function)
            return found

        dispatcher.get_compile_result = compiled


def driver(signature: Any, *, lean: bool = False) -> Callable[[Function], Function]:
    """Like `kernel` or `lean_kernel`, for one that takes a game's kernels as arguments.

    Such a function loads from the disk cache only with an explicit signature, which Numba would
    compile at import. This puts that off until the first call.
    """

    places = [at for at, kind in enumerate(signature.args) if isinstance(kind, FunctionType)]

    def decorate(function: Function) -> Function:
        @functools.cache
        def compiled() -> Any:
            dispatcher = _jitted(function, _nrt=not lean, no_cfunc_wrapper=True)
            dispatcher.compile(signature)
            dispatcher.disable_compile()
            return dispatcher

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            for place in places:
                _remember_addresses(arguments[place])
            return compiled()(*arguments)

        return cast(Function, call)

    return decorate
