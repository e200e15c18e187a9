"""Files that a command names, such as a sheet or a model: which may be written, and which are there already.

Each such file holds a mark, which is a hash of whatever decides its content. So a rerun knows its own file.
"""

import mmap
from collections.abc import Iterable
from pathlib import Path

from preshape.errors import InputError, OutputError
from preshape.io.atomic import ensure_writable


def signature(mark: str) -> str:
    """The mark as it stands in a file."""
    return f"Preshape {mark}"


def needs_writing(
    path: Path, mark: str, inputs: Iterable[Path], force: bool, advice: str = "choose another name, or add --force"
) -> bool:
    """False if the file is there already. Stops if writing would lose an input, or without `force` any other file."""
    if path.exists():
        if not path.is_file():
            raise OutputError(f"{path}: cannot be written (it is {'a folder' if path.is_dir() else 'no plain file'})")
        if any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path}: is an input of this command, and writing would overwrite it")
        if not force:
            if not _holds(path, mark):
                raise InputError(f"{path}: is there already, so it is left alone; {advice}")
            return False
    ensure_writable(path.parent)
    return True


def free_name(path: Path, mark: str) -> Path:
    """A default name, with the mark added if another file has the name."""
    return path.with_stem(f"{path.stem}-{mark}") if path.exists() and not _holds(path, mark) else path


def _holds(path: Path, mark: str) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return content.find(signature(mark).encode()) >= 0
    except OSError, ValueError:  # unreadable, or empty
        return False
