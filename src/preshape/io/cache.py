"""Learned weights kept between commands, in a bounded folder that only the user can read."""

import contextlib
import hashlib
import os
import re
import time
import warnings
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import platformdirs

from preshape.errors import InputError, OutputError
from preshape.io.container import Arrays, Header, read_container, read_header, write_container

MAX_BYTES = 500_000_000
_KIND = "weights"
# The folder may hold other things, so only names of this form are ever listed or removed.
_OWN_NAME = re.compile(r"preshape-[0-9a-f]{32}\.weights")


def cache_folder() -> Path:
    chosen = os.environ.get("PRESHAPE_CACHE") or platformdirs.user_cache_dir("preshape", appauthor=False)
    return Path(chosen).expanduser()


@dataclass(frozen=True)
class CacheEntry:
    key: str
    bytes: int
    last_used: datetime
    header: Header


class WeightCache:
    """Entries by key, in `folder`, or `PRESHAPE_CACHE`, or the user's cache folder. Processes may share it."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, max_bytes: int = MAX_BYTES) -> None:
        self.folder = Path(folder).expanduser() if folder else cache_folder()
        self.max_bytes = max_bytes

    def get(self, key: str) -> tuple[Header, Arrays] | None:
        """What was put under the key, or None if it is absent or damaged."""
        path = self._path(key)
        try:
            stored, arrays = read_container(path, _KIND)
        except InputError:
            return None
        if stored.get("key") != key:
            return None
        _mark_used(path)
        return stored["header"], arrays

    def put(self, key: str, header: Header, arrays: Arrays) -> None:
        """Store an entry, then remove the least recently used past the bound. A failure only warns."""
        if sum(array.nbytes for array in arrays.values()) > self.max_bytes:
            warnings.warn(f"the weights are not cached: they are larger than {self.max_bytes:,} bytes", stacklevel=2)
            return
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_container(self._path(key), _KIND, {"key": key, "header": header}, arrays, private=True)
            _mark_used(self._path(key))
            self._trim()
        except OSError as error:
            cause = error.strerror or error
            warnings.warn(
                f"the cache at {self.folder} cannot be written, so weights are not kept: {cause}", stacklevel=2
            )

    def entries(self) -> list[CacheEntry]:
        """The readable entries, the most recently used first."""
        entries = []
        for path, status in self._files():
            with contextlib.suppress(InputError, KeyError):
                stored = read_header(path, _KIND)
                last_used = datetime.fromtimestamp(status.st_mtime).astimezone()
                entries.append(CacheEntry(stored["key"], status.st_size, last_used, stored["header"]))
        return entries

    def clear(self) -> int:
        """Remove every entry, damaged ones too, and return how many there were."""
        files = self._files()
        for path, _ in files:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise OutputError(f"{path}: cannot be removed ({error.strerror})") from None
        return len(files)

    def _path(self, key: str) -> Path:
        return self.folder / f"preshape-{hashlib.sha256(key.encode()).hexdigest()[:32]}.weights"

    def _files(self) -> list[tuple[Path, os.stat_result]]:
        files = []
        for path in self.folder.glob("preshape-*"):
            if _OWN_NAME.fullmatch(path.name):
                with contextlib.suppress(FileNotFoundError):  # Another process may be trimming.
                    files.append((path, path.stat()))
        return sorted(files, key=lambda file: file[1].st_mtime_ns, reverse=True)

    def _trim(self) -> None:
        total = 0
        for path, status in self._files():
            total += status.st_size
            if total > self.max_bytes:
                path.unlink(missing_ok=True)


def _mark_used(path: Path) -> None:
    # The kernel's own stamp is too coarse to order uses that are milliseconds apart.
    now = time.time_ns()
    with contextlib.suppress(OSError):  # A read-only cache still serves.
        os.utime(path, ns=(now, now))
