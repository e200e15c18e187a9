"""The pictures of a folder, and the names that their results go by."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from preshape.errors import InputError
from preshape.io.reading import pictures_in

MODEL_SUFFIX = ".safetensors"


class SourceFile(NamedTuple):
    path: Path
    name: str
    """The file's stem, or its whole name where the stem would stand for two files, as with a.jpg and a.png."""


def sources_in(folder: Path) -> list[SourceFile]:
    """The folder's pictures, or its model files if it has no pictures."""
    paths = pictures_in(folder) or sorted(folder.glob(f"[!.]*{MODEL_SUFFIX}"))
    if not paths:
        raise InputError(f"{folder}: there are no pictures or model files directly in this folder")
    # Without regard to case, since the output may be on a disk that has none.
    uses = Counter(name.casefold() for path in paths for name in (path.stem, path.name))
    return [SourceFile(path, path.stem if uses[path.stem.casefold()] == 1 else path.name) for path in paths]
