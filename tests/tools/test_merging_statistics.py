"""A merge adds the statistics of one evaluator, and counts each playout once."""

import shutil
from pathlib import Path

import pytest

import negastore
from tests.faults import stores
from tests.frozen import freeze
from tests.frozen.thaw import thaw
from tests.search.uct.test_evaluators import Learner, with_priors

GAME = "connect4:width=5,height=4"


def searched(db, playouts, position=None, game=GAME, **settings):
    with negastore.open(db, game) as store:
        store.uct(position, playouts=playouts, **settings)
    return db


@pytest.fixture
def copied(new_sqlite):
    def copy(db):
        negastore.copy(db, target := new_sqlite())
        return target

    return copy


@pytest.fixture
def merged(new_sqlite):
    def merge(*sources):
        negastore.merge(sources, target := new_sqlite())
        assert stores.problems(target) == []
        return target

    return merge


@pytest.fixture
def refused(new_sqlite):
    def refuse(message, *sources):
        for order in sources, sources[::-1]:
            with pytest.raises(negastore.InputError, match=message):
                negastore.merge(order, target := new_sqlite())
            assert not Path(target).exists()

    return refuse


def visits(db, position=None):
    with negastore.open(db, readonly=True) as store:
        return store.query(position).visits


def test_a_store_and_its_copies_count_once(db, copied, merged):
    early = copied(searched(db, 30, evaluator=with_priors))
    assert stores.contents(merged(db, early)) == stores.contents(db)
    searched(db, 50, evaluator=with_priors)
    with negastore.open(early) as store:
        store.solve("1")
    for both in merged(db, early), merged(early, db):
        with negastore.open(both) as store:
            assert (store.query().visits, store.query("1").final) == (50, True)


def test_a_copy_that_is_made_during_a_run_or_by_hand(new_sqlite, copied, merged):
    with negastore.open(db := new_sqlite(), GAME) as store:
        store.uct(playouts=20)
        early = copied(store)
        store.uct(playouts=40)
    shutil.copy(db, by_hand := new_sqlite())
    assert visits(merged(early, by_hand, db)) == 40


def test_a_merge_remembers_its_sources(new_sqlite, merged, refused):
    a, b, c = (searched(new_sqlite(), playouts) for playouts in (10, 20, 40))
    ab, bc = merged(a, b), merged(b, c)
    assert [visits(merged(*some)) for some in ((a, ab), (ab, c, b), (a, bc, b))] == [30, 70, 70]
    refused("share playouts", ab, bc)
    refused("share playouts", ab, searched(a, 15))


def test_copies_that_have_both_gone_on_are_refused_until_one_restarts(
    new_sqlite, copied, merged, refused
):
    with negastore.open(db := new_sqlite(), GAME) as store:
        store.uct(playouts=20)
        copy = searched(copied(store), 30)
        store.uct(playouts=40)
        refused("share playouts.*--restart --playouts 0", store, copy)
        store.uct(playouts=5, restart=True)
    assert visits(merged(db, copy)) == 35


def test_a_callers_playouts_count_once(new_sqlite, copied, merged, refused):
    def play(db):
        with negastore.open(db, "external") as store, store.batch() as batch:
            batch.playout([1], 1)
        return db

    copy = copied(db := play(new_sqlite()))
    with negastore.open(merged(copy, play(db), play(new_sqlite()))) as store:
        assert store.get(1).visits == 3
    refused("share playouts", db, play(copy))


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_copies_that_an_older_release_made(revision, db, new_sqlite, tmp_path, merged, refused):
    same, further = new_sqlite(), new_sqlite()
    for place in db, same, further:
        thaw(revision, "connect4", place, tmp_path)
    stores.execute(further, "UPDATE ns_batch SET kind = 'uct'")  # as if its last run had been one
    for place in db, same, further:
        negastore.upgrade(place)
    assert visits(merged(db, same)) == 300
    assert visits(merged(db, searched(same, 310, game=None))) == 310
    refused("share playouts", db, further)


@pytest.mark.parametrize("jitter", [0, 0.4])
@pytest.mark.parametrize("roots", [("1", "1"), ("1111", "3333")])
def test_evaluators_of_one_name_are_told_apart(new_sqlite, merged, refused, roots, jitter):
    first, same, trained = (
        searched(new_sqlite(), 10, roots[seed > 0], evaluator=Learner(bias, jitter, seed))
        for seed, bias in enumerate((0, 0, -0.4))
    )
    assert visits(merged(first, same), roots[1]) == 10 * roots.count(roots[1])
    refused("Learner, which gave different answers.*--restart", first, trained)


def test_an_evaluator_for_a_part_of_the_game_is_compared_at_one_root(new_sqlite, merged, refused):
    def endgames(bias):
        def evaluate(leaves):
            assert min(abs(leaves.objects).sum(axis=(1, 2))) >= 4
            return [bias] * len(leaves)

        return evaluate

    cases = ("1111", 0), ("3333", 0), ("2222", 0.5)
    dbs = [searched(new_sqlite(), 5, root, evaluator=endgames(bias)) for root, bias in cases]
    refused("nothing shows.*one --position.*--playouts 0", *dbs[:2])
    for db, (_, bias) in zip(dbs, cases, strict=True):
        searched(db, 0, "1111", evaluator=endgames(bias))
    assert visits(merged(*dbs[:2]), "3333") == 5
    refused("different answers", *dbs[1:])


def test_an_older_stores_evaluator_is_checked_by_a_run(new_sqlite, tmp_path, merged, refused):
    thaw("0002", "priors", old := new_sqlite(), tmp_path)
    negastore.upgrade(old)
    game = freeze.STORES[freeze.priors]
    new = searched(new_sqlite(), 5, "333344", game, evaluator=freeze.leftmost)
    refused("nothing shows", old, new)
    searched(old, 0, game=game, evaluator=freeze.leftmost)
    assert visits(merged(old, new)) == 50


def test_older_stores_that_agree_only_at_their_root_are_not_taken_for_alike(
    new_sqlite, merged, refused
):
    def liking(column):
        return lambda leaves: -abs(leaves.objects[:, :, column]).sum(axis=1) / 4

    game = f"{GAME},symmetry=off"
    dbs = [searched(new_sqlite(), 64, game=game, evaluator=liking(column)) for column in (0, 0, 4)]
    for db in dbs:
        stores.execute(db, "UPDATE ns_store SET evaluator = json_remove(evaluator, '$.common')")
    assert visits(merged(*dbs[:2])) == 128
    refused("nothing shows", *dbs[1:])
