import contextlib
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore import text
from negastore.errors import InputError
from negastore.rules import registry
from negastore.rules.lists import list_reader


def listed(path):
    return [row[:2] for row in list_reader(registry.load("mnk")).read(text.read_text(path))]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")],
)
def test_unicode_however_saved(encoding, mark, ending):
    data = f"{mark}café 一{ending}4453{ending}".encode(encoding)
    assert text.decode(data, "f") == "café 一\n4453\n"


@pytest.mark.parametrize("encoding", ["utf-32", "cp1252"])
def test_other_encodings(encoding):
    assert text.decode("Größe é 5€".encode(encoding), "f") == "Größe é 5€"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(encoding):
    long = "4453\n" * 100_000 + "café\n"
    assert text.decode(long.encode(encoding), "f") == long


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["4453\n44\n", "b2 a1\n" * 9, '{"root":"A","values":{"A":1}}'])
def test_utf16_without_a_mark(line, encoding):
    assert text.decode(line.encode(encoding), "f") == line


def test_a_code_page_that_cannot_be_read_is_refused():
    with pytest.raises(InputError, match=r"f, line 2.*UTF-8"):
        text.decode("a\n黒石".encode("sjis"), "f")


def test_damaged_utf8_is_not_read_as_a_code_page():
    with pytest.raises(InputError, match="damaged"):
        text.decode("café ".encode() + b"x\xe9", "f")


def test_binary_is_refused():
    with pytest.raises(InputError, match="not a text file"):
        text.decode(b"SQLite format 3\0 and so on", "f")


def test_positions_keep_their_line_numbers(tmp_path):
    (tmp_path / "p").write_bytes("44\r\n\r\n  \r\n b2 a1 \r\n".encode("utf-16"))
    assert listed(tmp_path / "p") == [(1, "44"), (4, "b2 a1")]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbf1\n2")))
    assert listed("-") == [(1, "1"), (2, "2")]


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        text.read_text(tmp_path / "absent")
    monkeypatch.setattr(text, "MAX_BYTES", 4)
    (tmp_path / "p").write_text("12345")
    with pytest.raises(InputError, match="limit"):
        text.read_text(tmp_path / "p")


@settings(derandomize=True, deadline=None, database=None)
@given(st.binary())
def test_any_bytes_give_text_or_an_input_error(data):
    with contextlib.suppress(InputError):
        assert "\r" not in text.decode(data, "f")
