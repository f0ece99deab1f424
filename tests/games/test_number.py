import numpy as np
import pytest

from negastore.errors import InputError
from negastore.rules import registry
from negastore.values import ONGOING
from tests.games.walking import key_of, successors_of, value_of


def test_moves_add_or_divide():
    rules = registry.load("number")
    for n in range(6, 200):
        expected = [n // d for d in range(2, n) if n % d == 0] + [n + 2, n + 4]
        assert [s.move for s in successors_of(rules, str(n))] == list(map(str, sorted(expected)))


def test_values_and_a_pinned_key():
    rules = registry.load("number")
    assert [value_of(rules, text) for text in ("2", "5", "6")] == [-2, -5, ONGOING]
    assert key_of(rules, rules.start()) == "1c6f4d898958090c"


def test_the_ends_of_the_range():
    rules = registry.load("number")
    assert len(successors_of(rules, "2095133040")) == 1600  # it has the most divisors
    assert successors_of(rules, "2147483643")[-1].move == "2147483647"
    with pytest.raises(InputError, match="from 1 to 2147483643"):
        successors_of(rules, "2147483647")
    with pytest.raises(InputError, match="leads past"):
        rules.expand(np.array([[2147483645]], np.uint64))


@pytest.mark.parametrize("text", ["", "0", "-3", "1.5", "x", "2147483648", "9" * 50])
def test_bad_positions(text):
    with pytest.raises(InputError, match="whole number"):
        registry.load("number").parse(text)
