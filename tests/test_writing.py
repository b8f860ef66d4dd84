import os

import pytest

from surefit import InputError
from surefit.writing import atomically, protect


def write(path, content=b"new"):
    with atomically(path) as file:
        file.write(content)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    write(tmp_path / "out", b"old")
    with pytest.raises(KeyboardInterrupt), atomically(tmp_path / "out") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_link_is_followed_and_permissions_are_kept(tmp_path):
    write(tmp_path / "real", b"old")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link")
    assert (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_an_input_is_refused_under_every_name(tmp_path):
    write(tmp_path / "data", b"rows")
    (tmp_path / "soft").symlink_to("data")
    os.link(tmp_path / "data", tmp_path / "hard")
    protect(tmp_path / "data")
    for name in ("data", "soft", "hard"):
        with pytest.raises(InputError, match="it is an input"):
            write(tmp_path / name)
    assert (tmp_path / "data").read_bytes() == b"rows"


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "message"), [(".", "is a folder"), ("absent/out", "no folder"), ("x" * 300, "long")]
)
def test_a_place_that_cannot_be_written_is_named(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write(tmp_path / name)
