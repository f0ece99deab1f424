"""Ways to walk a game through its `Rules` alone, without a store."""

import functools

import numpy as np

from negastore.values import ONGOING, states_to_bytes


def key_of(rules, text):
    return f"{rules.identify(rules.parse(text)[None])[0][0]:016x}"


def value_of(rules, text):
    return int(rules.values(rules.parse(text)[None])[0])


def successors_of(rules, text):
    return rules.successors(rules.parse(text), text)


def playouts_from(rules, text, count):
    states = np.repeat(rules.parse(text)[None], count, axis=0)
    return rules.playouts(states, np.arange(count, dtype=np.uint64)).tolist()


def same_state(first, second):
    return states_to_bytes(first[None]) == states_to_bytes(second[None])


def negamax(rules):
    """The value of the start of a game without loops, and how many keys it has."""
    keys, starts = rules.identify(rules.parse(rules.start())[None])
    states = {keys[0]: starts[0]}

    @functools.cache
    def value(key):
        rows = states[key][None]
        if (terminal := rules.values(rows)[0]) != ONGOING:
            return int(terminal)
        found = rules.expand(rows)
        for child, state in zip(found.keys, found.states, strict=True):
            known = states.setdefault(child, state)
            assert same_state(known, state) or rules.same_positions(known[None], state[None])[0]
        edges = zip(found.keys, found.same_player, strict=True)
        return max(value(child) if again else -value(child) for child, again in edges)

    return value(keys[0]), len(states)
