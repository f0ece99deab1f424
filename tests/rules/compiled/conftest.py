import pytest

import negastore.rules.compiled.kept  # noqa: F401


@pytest.fixture(autouse=True)
def _forgotten_growth(tmp_path, monkeypatch):
    """What one test's positions have outgrown is not remembered in the next. Object code is."""
    monkeypatch.setattr("negastore.rules.compiled.program.cache_folder", lambda: tmp_path / "cache")
