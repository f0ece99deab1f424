"""`verify` on tablebases that have been damaged or forged."""

import numpy as np
import pytest

import negastore
from negastore.rules import registry
from negastore.tablebase import blocks
from negastore.tablebase.outcomes import OUTCOME
from tests.faults import stores
from tests.reference import Model


def built(db, game):
    with negastore.open(db, game) as store:
        store.solve(strategy="tablebase")
    assert stores.problems(db) == []
    return db


def block(db, number):
    return stores.execute(db, f"SELECT data FROM ns_block WHERE number = {number}")[0][0][0]


def replace_block(db, number, data):
    blob = f"'\\x{data.hex()}'" if "://" in db else f"x'{data.hex()}'"
    stores.execute(db, f"UPDATE ns_block SET data = {blob} WHERE number = {number}")


def forge(db, game, entries):
    """Give positions other outcomes, with sound checksums. Each tier has one block."""
    rules, directory = registry.find(game).rules, blocks.decode_directory(block(db, 0))
    for code, text in enumerate(entries, len(directory.palette)):
        state = rules.identify(rules.parse(text)[None])[1]
        number = directory.tiers[rules.tiers.of(state)[0] if rules.tiers else 0] - 1
        only = blocks.decode(block(db, number))
        codes = np.where(blocks.as_text(only.states) == blocks.as_text(state), code, only.codes)
        replace_block(db, number, blocks.encode(only._replace(codes=codes)))
    new = np.array([(*entry, 1) for entry in entries.values()], OUTCOME)
    palette = np.concatenate([directory.palette, new])
    replace_block(db, 0, blocks.encode_directory(directory._replace(palette=palette)))


def entry_problems(db):
    return [problem for problem in stores.problems(db) if "for the position" in problem]


@pytest.mark.parametrize("number", [0, 13, 14])
def test_a_flipped_byte_or_a_missing_block_is_found_and_never_read(db, number):
    sound = block(built(db, "tictactoe"), number)
    for at in range(2, len(sound) - 1, len(sound) // 7):
        # All of a byte, since some of its bits may be without meaning.
        replace_block(db, number, sound[:at] + bytes([sound[at] ^ 255]) + sound[at + 1 :])
        assert f"block {number} of tablebase 1 cannot be read" in stores.problems(db)[0]
    with negastore.open(db, readonly=True) as store, pytest.raises(negastore.StorageError):
        store.query("a1 b2")
    stores.execute(db, f"DELETE FROM ns_block WHERE number = {number}")
    assert "is missing" in stores.problems(db)[0]


@pytest.mark.parametrize("entry", [(0, 0, -1), (1, 1, 7), (1, 1, 3), (-1, 1, -1)])
def test_a_wrong_entry_is_found(new_sqlite, entry):
    forge(db := built(new_sqlite(), "tictactoe"), "tictactoe", {"a1 b1": entry})
    assert "an entry that its moves do not give" in entry_problems(db)[0]


def ring(max_value, **ends):
    """Nothing above the ring depends on it, since the root wins at once."""
    moves = {"n0": [("a", False), ("won", False)], "a": [("b", False)], "b": [("a", False)]}
    for name in ends:
        moves[name[0]].append((name, False))
    return Model(moves, {"won": -max_value, **ends}, max_value)


@pytest.mark.parametrize(
    ("model", "entries", "what"),
    [
        (ring(1), {"a": (1, 1, 5), "b": (-1, -1, 4)}, "moves do not give"),
        (ring(1), {"a": (0, 0, -1), "b": (0, 0, -1)}, "rest only on a loop"),
        (ring(3, a1=1, b2=2), {"a": (0, 2, -1), "b": (-2, 0, -1)}, "rest only on a loop"),
    ],
)
def test_bounds_that_support_each_other_round_a_loop_are_found(
    new_sqlite, tmp_path, model, entries, what
):
    game = str(model.write(tmp_path / "ring.json"))
    forge(db := built(new_sqlite(), game), game, entries)
    assert what in entry_problems(db)[0]


def test_a_missing_position_is_found(new_sqlite):
    db = built(new_sqlite(), "tictactoe")
    only, index = blocks.decode(block(db, 1)), blocks.decode(block(db, 2))
    replace_block(db, 2, blocks.encode(index._replace(codes=index.codes - 1)))
    replace_block(db, 1, blocks.encode(blocks.Block(only.states[:-1], only.codes[:-1])))
    assert "626 positions, not 627" in stores.problems(db)[0]
    stores.execute(db, "UPDATE ns_tablebase SET positions = 626")
    assert "no entry" in entry_problems(db)[0]


@pytest.mark.parametrize(
    ("statement", "what"),
    [
        ("UPDATE ns_census SET positions = positions + 1 WHERE number = 3", "census"),
        ("UPDATE ns_census SET unfolded = unfolded + 1 WHERE number = 3", "census"),
        ("DELETE FROM ns_tablebase", "no tablebase"),
        ("UPDATE ns_distance SET distance = distance + 2", "distance"),
        ("UPDATE ns_evidence SET low = -1 WHERE low = 1", "bounds"),
    ],
)
def test_rows_that_disagree_with_a_tablebase_are_found(new_sqlite, statement, what):
    with negastore.open(db := new_sqlite(), "tictactoe") as store:
        store.solve("a1 b1", strategy="tablebase")
    stores.execute(db, statement)
    assert what in stores.problems(db)[0]


def test_a_position_in_another_tier_is_found(new_sqlite):
    directory = blocks.decode_directory(block(db := built(new_sqlite(), "tictactoe"), 0))
    tiers = directory.tiers | {3: directory.tiers[4], 4: directory.tiers[3]}
    replace_block(db, 0, blocks.encode_directory(directory._replace(tiers=tiers)))
    assert "in another tier than its own" in stores.problems(db)[0]


def test_a_flipped_bit_is_noticed_unless_the_block_still_means_the_same(new_sqlite):
    db = built(new_sqlite(), "tictactoe")
    for sound in (block(db, 13), block(db, 14)):
        wanted, noticed = [part.tolist() for part in blocks.decode(sound)], 0
        for bit in range(8, 8 * len(sound)):
            (data := bytearray(sound))[bit // 8] ^= 1 << bit % 8
            try:
                assert [part.tolist() for part in blocks.decode(bytes(data))] == wanted
            except blocks.DAMAGE:
                noticed += 1
        assert noticed > 6 * len(sound)
