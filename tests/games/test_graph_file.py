import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.errors import InputError
from negastore.games.graph_file.document import read_graph
from negastore.rules import registry
from negastore.rules.zobrist import zobrist_table
from tests.games.walking import key_of, negamax, playouts_from, successors_of

LOOP = {
    "root": "A",
    "moves": {"A": ["one", "B"], "B": ["two", "A"]},
    "values": {"one": 1, "two": 2},
}


@pytest.fixture
def load(tmp_path):
    def load(graph, seed=0, name="g.json", encoding="utf-8"):
        text = graph if isinstance(graph, str) else json.dumps(graph)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return registry.load(tmp_path / name, seed)

    return load


def test_moves_are_named_after_children(load):
    rules = load(LOOP | {"same_player": [["A", "B"]]})
    found = [(s.move, s.position, s.same_player) for s in successors_of(rules, "A")]
    assert found == [("B", "B", True), ("one", "one", False)]
    both = rules.expand(np.array([rules.parse("B"), rules.parse("A")]))
    assert both.counts.tolist() == [2, 2]
    assert [rules.move_name(move) for move in both.moves] == ["A", "two", "B", "one"]
    assert [f"{key:016x}" for key in both.keys[:2]] == [key_of(rules, "A"), key_of(rules, "two")]


def test_numbers_are_names(load):
    rules = load('{"root": 1, "moves": {"1": [2, "3", 1.50]}, "values": {"2":1,"3":2.0,"1.50":-4}}')
    assert negamax(rules) == (4, 4)


def test_an_accent_may_be_saved_as_a_character_of_its_own(load):
    rules = load({"root": "e\u0301", "moves": {"\xe9": ["a\u0301"]}, "values": {"\xe1": 1}})
    assert [s.move for s in successors_of(rules, "e\u0301")] == ["\xe1"]


def test_a_key_depends_on_the_name_and_the_seed_alone(load):
    table = zobrist_table((3, 256), 7)
    expected = table[0, ord("o")] ^ table[1, ord("n")] ^ table[2, ord("e")]
    assert key_of(load(LOOP, 7), "one") == f"{expected:016x}"
    assert key_of(load({"root": "one", "values": {"one": 0}}, 7), "one") == f"{expected:016x}"
    assert key_of(registry.load(load(LOOP), 7), "one") == f"{expected:016x}"


def test_a_file_is_its_content(load):
    stored = load(LOOP).identity
    shuffled = LOOP | {"moves": {"B": ["A", "two"], "A": ["B", "one"]}, "comment": "x"}
    text = json.dumps(shuffled, indent=2).replace("\n", "\r\n")
    assert load(text, name="a b,c=d.JSON", encoding="utf-16").identity == stored
    assert key_of(registry.matching(stored).rules, "B") == key_of(load(LOOP), "B")
    with pytest.raises(InputError, match="differs"):
        registry.check_same(stored, load(LOOP | {"values": {"one": 1, "two": 3}}).identity)


@pytest.mark.parametrize("loops", [False, True])
def test_loops_are_found_in_a_long_chain(load, loops):
    moves = {n: [n + 1] for n in range(5000)} | {4999: [5000, 17] if loops else [5000]}
    assert load({"root": 0, "moves": moves, "values": {5000: 1}}).identity.loops is loops


def test_playouts(load):
    assert set(playouts_from(load(LOOP), "A", 50)) == {-1, 2}
    extra = load(LOOP | {"moves": {"A": ["one"]}, "same_player": [["A", "one"]]})
    assert playouts_from(extra, "A", 1) == [1]
    assert playouts_from(load({"root": "A", "moves": {"A": ["A"]}}), "A", 1) == [0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1"),
        ('{"root": "A",\n}', "not valid JSON"),
        ("[]", "JSON object"),
        ("{}", 'no "root"'),
        ('{"root": "A"}', "root: the node 'A' is missing"),
        ('{"root":"A",\n"moves":{"A":["A",\n"B"]}}', "line 3, moves['A'][1]: the node 'B' is"),
        ('{"root":"A","moves":{"A":["A"],\n"A":["A"]}}', "line 2, moves['A']: the key 'A' is"),
        ('{"root":"A","moves":{"A":["A","A"]}}', "listed twice"),
        ('{"root":"A","moves":{"A":[]}}', "neither moves nor a value"),
        ('{"root":"A","moves":{"A":["A"]},"values":{"A":1}}', "both moves and a value"),
        ('{"root":"A","moves":{"A":"A"}}', "list of nodes"),
        ('{"root":"A","moves":{"A":[["A"]]}}', "string or a number"),
        ('{"root":"A","values":{"A":0.5}}', "values['A']: write a whole number"),
        ('{"root":"A","values":{"A":true}}', "whole number"),
        ('{"root":"A","values":{"A":NaN}}', "whole number"),
        ('{"root":"A","values":{"A":"1"}}', "without quotes"),
        ('{"root":"A","values":{"A":2147483647}}', "not 2147483647"),
        ('{"root":"A","values":{"A":1e999999999999999999999}}', "whole number"),
        ('{"root":"A","values":{"A":-3},"max_value":2}', "from -2 to 2, not -3"),
        ('{"root":"A","values":{"A":0},"max_value":-1}', "max_value: write"),
        ('{"root":"A","values":{"A":0},"same_players":[]}', "same_players: this is not one of"),
        ('{"root":"A","values":{"A":0},"same_player":[["A","A"]]}', "no move from 'A' to 'A'"),
        ('{"root":"A","values":{"A":0,"\\ud800":0}}', "control characters"),
        pytest.param('{"root":' + "[" * 100_000, "nested deeper", id="deep"),
    ],
)
def test_faults_are_named_with_their_place(text, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        read_graph(text, "g.json")
    assert str(caught.value).startswith("g.json")


NAMES = st.sampled_from(["A", "B", "1", '"', "[", "\\", ",", ""])
ANYTHING = st.recursive(
    NAMES | st.none() | st.booleans() | st.integers(-2, 2) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.dictionaries(st.sampled_from([*LOOP, "max_value", "same_player"]), ANYTHING, max_size=2)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(FIELDS, st.integers(0, 200), st.text('{}[]",:\\ 1A', max_size=2))
def test_any_text_gives_a_whole_graph_or_an_input_error(fields, place, noise):
    text = json.dumps(LOOP | fields)
    try:
        graph = read_graph(text[:place] + noise + text[place:], "g.json")
    except InputError:
        return
    assert {graph.root}.union(*graph.moves.values()) <= graph.moves.keys() | graph.values.keys()
    assert read_graph(graph.to_json(), "g.json") == graph


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(load, encoding, ending):
    graph = {"root": "Größe", "moves": {"Größe": ["café"]}, "values": {"café": -2}}
    text = json.dumps(graph, ensure_ascii=False, indent="\t").replace("\n", ending)
    assert load(text, encoding=encoding).identity == load(graph).identity
