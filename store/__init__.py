"""A persistent transposition store for two-player, zero-sum games, loops included.

This module's names, which `public.py` lists, are the whole public API. Everything else in the
package may change.
"""

import importlib.util
import time
from typing import TYPE_CHECKING

_IMPORTED_AT = time.time()

if TYPE_CHECKING:
    from .public import *  # noqa: F403
else:
    # The names load at first use, so that the command line can take over Ctrl-C before that.

    def __getattr__(name):
        is_module = name.isidentifier() and importlib.util.find_spec(f"{__name__}.{name}")
        if not is_module and (name == "__all__" or not name.startswith("_")):
            from . import public

            globals().update({name: getattr(public, name) for name in ("__all__", *public.__all__)})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        __getattr__("__all__")
        return sorted(globals())
