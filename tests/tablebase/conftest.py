import pytest

from tests.tablebase.spilling import spill


@pytest.fixture
def spilling(monkeypatch):
    spill(monkeypatch)
