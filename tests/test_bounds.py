"""No test can run or grow without bound, however pytest was started."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import negastore
from tests import bounds


def test_every_test_has_a_timeout_that_also_ends_a_kernel(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("timeout")
    polite, firm = (float(pytestconfig.getini(f"{n}timeout")) for n in ("", "faulthandler_"))
    assert 0 < polite < firm
    assert pytestconfig.getini("faulthandler_exit_on_timeout")


def test_a_solve_that_would_fill_the_disk_is_stopped(tmp_path):
    with (
        negastore.open(tmp_path / "a.db", "connect4") as store,
        pytest.raises(pytest.fail.Exception, match="outgrew"),
        bounds.watched([tmp_path], disk=1 << 20, pause=0.02),
    ):
        store.solve(strategy="full", batch_size=1000, max_batches=1000)


def test_the_memory_of_a_child_counts():
    hoard = "import time; hoard = b'x' * (400 << 20); time.sleep(60)"
    with (
        pytest.raises(pytest.fail.Exception, match="outgrew"),
        bounds.watched([], memory=bounds._memory() + (200 << 20), pause=0.02),
    ):
        subprocess.run([sys.executable, "-c", hoard])


def test_ctrl_c_is_tested_also_in_a_background_job(tmp_path):
    """A shell script starts those with SIGINT ignored."""
    chosen = [
        "tests/api/test_store.py",
        "-k",
        "test_ctrl_c_commits_and_then_raises",
        f"--basetemp={tmp_path}",
    ]
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *chosen]
        done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    finally:
        signal.signal(signal.SIGINT, before)
    assert done.returncode == 0, done.stdout
