"""Games that users bring, through a store."""

import functools

import pytest

import negastore
from tests.rules.own_games import PILE, import_file, install

FAULTY = PILE.replace("return pile - take", "return pile - take + 0 // (pile - 20)")


def test_a_file_an_instance_and_an_entry_point_share_a_store(tmp_path, monkeypatch):
    (tmp_path / "pile.py").write_text(PILE)
    with negastore.open(tmp_path / "p.db", f"{tmp_path}/pile.py:Pile:size=21") as store:
        assert store.solve(strategy="full").best_move == "1"
    install(tmp_path, "stones = pile:Pile", monkeypatch)
    for game in (import_file(tmp_path / "pile.py", monkeypatch).Pile(21), "stones:size=21"):
        with negastore.open(tmp_path / "p.db", game) as store:
            assert [store.query(str(n)).value for n in range(8)] == [-1, 1, 1, 1] * 2
    with negastore.open(tmp_path / "q.db", "stones:size=6") as store:
        assert store.uct(playouts=500).best_move == "2"
    with negastore.open(tmp_path / "q.db") as store:
        assert store.solve("12").value == -1


def test_a_store_does_not_run_the_file_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pile.py").write_text(PILE)
    with negastore.open("p.db", "pile.py:Pile") as store:
        store.solve()
    (tmp_path / "pile.py").write_text("open('ran', 'w').close()\n" + PILE)
    with (
        pytest.raises(negastore.InputError, match=r"pile\.py:Pile"),
        negastore.open("p.db") as store,
    ):
        store.query()
    assert not (tmp_path / "ran").exists()


def test_an_exception_loses_no_committed_work(tmp_path):
    game = f"{tmp_path}/pile.py:Pile:size=41"
    (tmp_path / "pile.py").write_text(FAULTY)
    with negastore.open(tmp_path / "p.db", game) as store:
        with pytest.raises(negastore.GameError, match=r"(?s)position 20.*pile\.py.*ZeroDivision"):
            store.solve(strategy="full", batch_size=2)
        kept = len(list(store.sql("SELECT DISTINCT parent_key FROM moves")))
    (tmp_path / "pile.py").write_text(PILE)
    with negastore.open(tmp_path / "p.db", game, same_rules=True) as store:
        result = store.solve(strategy="full")
        assert result.value == 1
        assert 0 < kept == 41 - result.run.expanded


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(1, 2, 3)", "(1, 2)"),
        ("pile - take", "max(0, pile - take - 1)"),
        ("-1 if", "1 if"),
        ("loops = False", "loops = False; version = 2"),
    ],
)
def test_changed_rules_are_noticed(tmp_path, old, new):
    game = f"{tmp_path}/pile.py:Pile"
    (tmp_path / "pile.py").write_text(PILE)
    with negastore.open(tmp_path / "p.db", game) as store:
        store.solve(strategy="full")
    (tmp_path / "pile.py").write_text(PILE.replace(old, new))
    with (
        pytest.raises(negastore.InputError, match="rules"),
        negastore.open(tmp_path / "p.db", game) as store,
    ):
        store.solve("15")


@pytest.mark.parametrize("strategy", ["full", "proof"])
@pytest.mark.parametrize(
    "name",
    [
        "tic_tac_toe",
        "nim(pile_sizes=1;3;5)",
        "nim(pile_sizes=2;3;4,is_misere=False)",
        "dots_and_boxes(num_rows=1,num_cols=2,utility_margin=True)",
        "dots_and_boxes(num_rows=2,num_cols=1)",
        "hex(board_size=3)",
        "misere(game=mnk(m=3,n=2,k=2))",
    ],
)
def test_openspiel_agrees_with_minimax(tmp_path, name, strategy):
    values = minimax(name)
    with negastore.open(tmp_path / "o.db", f"openspiel:game={name}") as store:
        root = store.solve(strategy=strategy)
    assert root.value == max(values.values()) == values[root.best_move]
    assert {move.move for move in root.moves} == values.keys()
    for move in root.moves:
        assert move.low <= values[move.move] <= move.high
        assert move.low == move.high or strategy == "proof"
    with negastore.open(tmp_path / "o.db") as store:
        assert not store.verify().problems


@functools.cache
def minimax(name):
    """The first player's return after each first move, from OpenSpiel alone."""
    known = {}

    def value(state):
        key = (str(state), state.current_player(), tuple(state.returns()))
        if key not in known:
            best = max if state.current_player() == 0 else min
            children = (value(state.child(action)) for action in state.legal_actions())
            known[key] = best(children, default=state.returns()[0])
        return known[key]

    start = pytest.importorskip("pyspiel").load_game(name).new_initial_state()
    return {str(action): value(start.child(action)) for action in start.legal_actions()}


def solve_pile(tmp_path, source, **how):
    (tmp_path / "pile.py").write_text(source)
    with negastore.open(":memory:", f"{tmp_path}/pile.py:Pile") as store:
        return store.solve(workers=1, **how)


def test_an_error_that_a_probe_meets_is_shown_once_with_its_own_cause(tmp_path):
    fault = "        try:\n            {}[pile]\n        except KeyError:\n            1 / 0\n"
    with pytest.raises(negastore.GameError) as raised:
        solve_pile(tmp_path, PILE.replace("        return pile - take\n", fault))
    text = str(raised.value)
    assert [text.count(line) for line in ("\nKeyError", "\nZeroDivisionError")] == [1, 1]
    assert text.count('File "') == text.count('pile.py", line') == 2


def test_false_symmetries_are_the_games_fault_and_not_the_stores(tmp_path):
    source = PILE + "\n    def symmetries(self, pile):\n        return [pile, pile ^ 1]\n"
    with pytest.raises(negastore.GameError, match=r"position '\d+' plays like"):
        solve_pile(tmp_path, source.replace("(1, 2, 3)", "(1, 2)").replace("size=10", "size=7"))
