"""Numba's decorators and cache, and the small parts that kernels are built from."""

import numba

from ..errors import InputError

if numba.config.DISABLE_JIT:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but negastore's searches run only as machine code. Unset it. "
        "To step through your own game in Python, take @negastore.compiled off its class."
    )
