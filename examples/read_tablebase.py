"""A tablebase's entries without negastore, as `docs/tablebase-format.md` describes them.

`entries` takes a connection from `sqlite3`, and gives each state with its outcome.
"""

import json

try:
    from compression import zstd
except ImportError:  # before Python 3.14
    from backports import zstd


def planes(data, count):
    return [int.from_bytes(data[at::count], "little") for at in range(count)]


def decode(block):
    first = (stream := zstd.ZstdDecompressor()).decompress(block[1:])
    second = zstd.decompress(stream.unused_data)
    count = int.from_bytes(first[:4], "little")
    if block[0] == 3:
        states, shift, gaps = [second[:8]], second[8], second[9 : 8 + count]
        large = iter(planes(second[8 + count :], gaps.count(255)))
        for gap in gaps:
            step = (next(large) if gap == 255 else gap) << shift
            states.append((int.from_bytes(states[-1], "big") + step).to_bytes(8, "big"))
    else:
        width = int.from_bytes(second[4:8], "little")
        varying = [at for at in range(width) if second[8 + at // 8] << at % 8 & 128]
        rest = second[8 + width // 8 :]
        states, changes = [rest[:width]], iter(rest[width:])
        while len(states) < count:
            state = bytearray(states[-1])
            for at in varying:
                state[at] ^= next(changes)
            states.append(bytes(state))
    return list(zip(states, planes(first[4:], count), strict=True))


def entries(connection, tablebase=1):
    def block(number):
        query = "SELECT data FROM ns_block WHERE tablebase = ? AND number = ?"
        return connection.execute(query, (tablebase, number)).fetchone()[0]

    directory = json.loads(zstd.decompress(block(0)[1:]))
    for _, index in directory["tiers"]:
        for number in range(index - len(decode(block(index))), index):
            for state, code in decode(block(number)):
                yield state.rstrip(b"\0"), directory["palette"][code]
