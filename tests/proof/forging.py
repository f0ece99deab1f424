"""Certificates that negastore did not write."""

import gzip
import io
import json

from negastore.proof.certificate.checker import Fault, check

HEADER = {"certificate": 1, "game": "", "options": {}, "trusts": [], "positions": 10**4}


def forged(moves=b"", **fields):
    line = json.dumps(HEADER | fields).encode()
    return io.BytesIO(gzip.compress(line + b"\n" + bytes(moves), 1))


def opened(path):
    """A certificate's header, and its moves."""
    line, _, moves = gzip.decompress(path.read_bytes()).partition(b"\n")
    return json.loads(line), moves


def fault(file, kind):
    """None if it passes."""
    try:
        check(file, kind)
    except Fault as found:
        return str(found)
    return None


def can_be_proved(kind, **fields):
    """Whether any moves at all pass under a header, in a game of at most four moves a position."""

    def passes(moves):
        found = fault(forged(moves, **fields), kind)
        return not found or (
            "the moves end" in found and any(passes([*moves, n]) for n in range(4))
        )

    return passes([])
