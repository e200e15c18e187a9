"""Writes that either happen whole or leave nothing."""

import contextlib
import os
import secrets
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO

from preshape.errors import OutputError


def write_atomically(path: str | os.PathLike[str], data: bytes, private: bool = False) -> None:
    """Put `data` at `path`, creating its folder. Of two writers at once, one wins whole.

    The file's mode follows the umask, or is 0600 if `private`.
    """
    path = Path(path)
    temporary = path.parent / f".preshape-{secrets.token_hex(8)}.tmp"
    mode = 0o600 if private else 0o666
    try:
        # A rename would replace a device or a pipe, and not write to it.
        if path.exists() and not path.is_file():
            raise OSError(0, "it is a folder" if path.is_dir() else "it is not a plain file")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not _write_then_name(temporary, data, mode):
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                _write_through(file, data)
        temporary.replace(path)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written ({error.strerror})") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def ensure_writable(folder: str | os.PathLike[str]) -> None:
    """Create the folder and try a file in it, so that a job fails before its work and not after."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, prefix=".preshape-", buffering=0) as probe:
            probe.write(b"\0")
    except FileExistsError:
        raise OutputError(f"{folder}: is a file, where an output folder is needed") from None
    except OSError as error:
        raise OutputError(f"{folder}: the output folder cannot be written ({error.strerror})") from None


def _write_then_name(path: Path, data: bytes, mode: int) -> bool:
    """Write a file that has no name until it is whole, so that a kill leaves no part behind.

    False where that cannot be done: outside Linux, and on many network file systems.
    """
    if sys.platform != "linux":
        return False
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    except OSError:
        return False
    with os.fdopen(descriptor, "wb") as file:
        _write_through(file, data)
        try:
            # Any `src_dir_fd` makes Python call linkat, which alone follows the link in /proc.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
        except OSError:
            return False
    return True


def _write_through(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())
