"""Other people's test data, which is not part of the project and may be absent."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("NEGASTORE_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="no third-party test data: set NEGASTORE_TEST_DATA"
)
