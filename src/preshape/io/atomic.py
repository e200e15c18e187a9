"""Writes that either happen whole or leave nothing."""

import contextlib
import os
import secrets
import sys
from pathlib import Path
from typing import BinaryIO

from preshape.errors import OutputError


def write_atomically(path: str | os.PathLike[str], data: bytes, private: bool = False) -> None:
    """Put `data` at `path`, creating its folder. Of two writers at once, one wins whole.

    The file's mode follows the umask, or is 0600 if `private`.
    """
    path = Path(path)
    temporary = _temporary_name(path.parent)
    mode = 0o600 if private else 0o666
    try:
        # A rename would replace a device or a pipe, and not write to it.
        if path.exists() and not path.is_file():
            raise OSError(0, "it is a folder" if path.is_dir() else "it is not a plain file")
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_new(temporary, data, mode, durable=True)
        temporary.replace(path)
    except FileExistsError:
        raise OutputError(f"{path}: cannot be written ({path.parent} is a file, not a folder)") from None
    except OSError as error:
        raise OutputError(f"{path}: cannot be written ({error.strerror})") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def ensure_writable(folder: str | os.PathLike[str]) -> None:
    """Create the folder and try a file in it, so that a job fails before its work and not after."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        # Not `tempfile`, which on Windows tries other names for hours in a folder that denies writing.
        probe = _temporary_name(Path(folder))
        try:
            _write_new(probe, b"\0", 0o600, durable=False)
        finally:
            probe.unlink(missing_ok=True)
    except FileExistsError:
        raise OutputError(f"{folder}: is a file, where an output folder is needed") from None
    except OSError as error:
        raise OutputError(f"{folder}: the output folder cannot be written ({error.strerror})") from None


def _temporary_name(folder: Path) -> Path:
    return folder / f".preshape-{secrets.token_hex(8)}.tmp"


def _write_new(path: Path, data: bytes, mode: int, durable: bool) -> None:
    if not _write_then_name(path, data, mode, durable):
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _write_through(file, data, durable)


def _write_then_name(path: Path, data: bytes, mode: int, durable: bool) -> bool:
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
        _write_through(file, data, durable)
        try:
            # Any `src_dir_fd` makes Python call linkat, which alone follows the link in /proc.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
        except OSError:
            return False
    return True


def _write_through(file: BinaryIO, data: bytes, durable: bool) -> None:
    file.write(data)
    file.flush()
    if durable:
        os.fsync(file.fileno())
