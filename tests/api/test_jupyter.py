"""What a notebook shows, and interrupting a cell, in a real kernel."""

import pickle
import sys
from xml.etree import ElementTree

import pytest

import negastore
from tests.reference import Model

SVG = "{http://www.w3.org/2000/svg}"


def cells(page):
    return [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize(
    ("game", "position", "stones"),
    [("connect4", "445", 42), ("tictactoe", "b2 a1", 2), ("go", "E5 C3 D4", 3), ("chess", None, 0)],
)
def test_a_position_shows_its_board_and_moves(game, position, stones):
    if game == "chess":
        pytest.importorskip("chess")
    with negastore.open(":memory:", game) as store:
        searched = store.uct(position, playouts=3)
        found = [searched, store.query(position), store.get(searched.key)]
    for one in found:
        page = ElementTree.fromstring(one._repr_html_())
        assert len(list(page.iter(f"{SVG}circle"))) == stones
        assert "".join(page.itertext()).count("♟") == 16 * (game == "chess")
        assert ["key", f"{one.key:016x}"] in cells(page)
        assert [row[0] for row in cells(page)[-len(one.moves) :]] == [m.move for m in one.moves]
    assert pickle.loads(pickle.dumps(searched)) == searched
    assert "<table" in pickle.loads(pickle.dumps(searched))._repr_html_()


def test_users_text_stays_text(tmp_path):
    root, end = "<script>alert(1)</script>", "$x$ & <b>"
    file = Model({root: [(end, False)]}, {end: -1}, root=root).write(tmp_path / "graph.json")
    with negastore.open(":memory:", file) as store:
        for shown in store.solve(), store.line(), store.sql("SELECT state FROM positions"):
            page = ElementTree.fromstring(f"<div>{shown._repr_html_()}</div>")
            assert {"script", "b"}.isdisjoint(element.tag for element in page.iter())
            assert end in [row[0] for row in cells(page)]
        assert ElementTree.fromstring(store.query()._repr_html_()).find(".//pre").text == root


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import KernelManager

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    manager = KernelManager(
        transport="ipc", ip=str(tmp_path / "k"), connection_file=str(tmp_path / "kernel.json")
    )
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(120)

    def run(code):
        """The cell's result or error. It is interrupted if it prints."""
        outcome = {}

        def hear(message):
            if message["msg_type"] == "stream" and "working" in message["content"]["text"]:
                manager.interrupt_kernel()
            if message["msg_type"] in ("execute_result", "error"):
                outcome.update(message["content"].get("data", message["content"]))

        client.execute_interactive(code, output_hook=hear, timeout=600, stop_on_error=False)
        return outcome

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_interrupting_a_cell_commits_and_the_store_stays_usable(kernel):
    setup = """
import negastore
store, told = negastore.open(":memory:", "connect4"), []
def watch(progress):
    if progress.playouts and not told:
        told.append(progress.playouts)
        print("working", flush=True)
"""
    assert kernel(setup) == {}
    interrupted = kernel("store.uct(playouts=10**9, batch_size=10**9, progress=watch)")
    assert interrupted["ename"] == "KeyboardInterrupt"
    kept = kernel("store.query().visits >= told[0], store.status().runs[-1].stopped")
    assert kept["text/plain"] == "(True, 'signal')"
    assert "<svg" in kernel("store.uct(playouts=store.query().visits + 10)")["text/html"]
    assert "<td>signal</td>" in kernel("store.sql('SELECT stopped FROM ns_run')")["text/html"]
    assert kernel("ok = store.verify().ok; store.close(); ok")["text/plain"] == "True"
