import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from preshape.errors import OutputError
from preshape.io import atomic
from preshape.io.atomic import ensure_writable, write_atomically


@pytest.fixture(params=["unnamed file", "hidden file"])
def either_way(request, monkeypatch):
    if request.param == "hidden file":
        monkeypatch.setattr(atomic, "_write_then_name", lambda *_: False)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
@pytest.mark.parametrize(("private", "mode"), [(False, 0o640), (True, 0o600)])
def test_the_mode_follows_the_umask_unless_private(tmp_path, either_way, private, mode):
    before = os.umask(0o027)
    try:
        write_atomically(tmp_path / "a", b"x", private)
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == mode


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, either_way, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OutputError, match=r"a: cannot be written \(No space left"):
        write_atomically(tmp_path / "a", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"old")]


def test_of_many_writers_one_wins_whole(tmp_path, either_way):
    contents = [bytes([value]) * 200_000 for value in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: write_atomically(tmp_path / "a", content), contents))
    assert (tmp_path / "a").read_bytes() in contents
    assert len(list(tmp_path.iterdir())) == 1


def test_a_process_that_dies_while_writing_leaves_nothing(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except AttributeError, OSError:
        pytest.skip("this file system has no unnamed files")
    script = "import os, sys; from preshape.io import atomic; os.fsync = lambda _: os._exit(9); "
    run = subprocess.run([sys.executable, "-c", script + "atomic.write_atomically(sys.argv[1], b'x')", tmp_path / "a"])
    assert (run.returncode, list(tmp_path.iterdir())) == (9, [])


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(OutputError, match="it is a folder"):
        write_atomically(tmp_path, b"x")
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="file is a file, not a folder"):
        write_atomically(tmp_path / "file" / "a.png", b"x")


def test_an_output_folder_is_made_empty_or_refused(tmp_path):
    ensure_writable(tmp_path / "a" / "b")
    assert list((tmp_path / "a" / "b").iterdir()) == []
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="is a file"):
        ensure_writable(tmp_path / "file")
    with pytest.raises(OutputError, match="cannot be written"):
        ensure_writable(tmp_path / "file" / "out")
