"""The files of one workspace. The browser knows each only by a random key, and never names a path."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path, PurePath

from preshape.errors import InputError
from preshape.io.atomic import write_atomically
from preshape.io.picture import Picture
from preshape.io.sheet import contact_sheet

LONGEST_STEM = 220  # bytes, which any file system holds


@dataclass(frozen=True)
class File:
    key: str
    path: Path
    name: str  # as the user knows it. A result's may start with a folder
    made: bool  # here, where an upload is not. Only these are served


class FileStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self._files = folder, dict[str, File]()

    def new(self, name: str, made: bool = True) -> File:
        """Where to write a file."""
        key = secrets.token_hex(8)
        (self.folder / key).mkdir(parents=True)
        self._files[key] = file = File(key, self.folder / key / plain_name(PurePath(name).name), name, made)
        return file

    def put(self, name: str, data: bytes) -> File:
        write_atomically((file := self.new(name)).path, data)
        return file

    def put_view(self, picture: Picture, side: int | None = None) -> File:
        """What any browser can show, whatever the picture's depth and colour space. With no `side` nothing is lost."""
        if side is None:
            return self.put("view.png", picture.eight_bit(srgb=True).with_metadata(palette=None).encode(".png"))
        return self.put("preview.jpg", contact_sheet([picture], cell=side).encode(".jpg"))

    def __getitem__(self, key: object) -> File:
        if not isinstance(key, str) or key not in self._files:
            raise InputError("that file is not here any more; choose it again")
        return self._files[key]


def plain_name(name: str) -> str:
    """One that names a file in a folder, and nothing else."""
    name = re.sub(r"[\x00-\x1f/\\\ud800-\udfff]", "_", name)
    stem, dot, suffix = name.rpartition(".") if "." in name[-12:] else (name, "", "")
    while len(stem.encode()) > LONGEST_STEM:
        stem = stem[:-1]
    return name if (name := stem + dot + suffix).strip(".") else "file"
