"""A task's other files, such as masks and maps: found for each picture by name, and read so that they can travel."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from preshape.apps.batch.sources import MODEL_SUFFIX
from preshape.errors import InputError
from preshape.io.reading import PICTURE_SUFFIXES, pictures_in, read_map, read_picture
from preshape.tasks.carrying import Carry
from preshape.tasks.task import Task

_MASKS = "mask", "keep", "avoid"


class Pairing:
    """A task in which a folder stands for that folder's file of each picture's name."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def task_for(self, picture: Path) -> Task:
        if picture.suffix == MODEL_SUFFIX and Path(picture.stem).suffix.lower() in PICTURE_SUFFIXES:
            picture = picture.with_suffix("")  # a.jpg.safetensors pairs up as a.jpg does

        def paired(_: str, file: Path | Carry) -> Path | Carry:
            if isinstance(file, Path):
                return self._partner(file, picture) if file.is_dir() else file
            if isinstance(file.source, Path) and file.source.is_dir():
                name = file.name or file.source.resolve().name
                return replace(file, source=self._partner(file.source, picture), name=name)
            return file

        return _with_files(self.task, paired)

    def _partner(self, folder: Path, picture: Path) -> Path:
        if folder not in self._folders:
            self._folders[folder] = defaultdict(list)
            for path in pictures_in(folder):
                self._folders[folder][path.stem].append(path)
        namesakes = self._folders[folder].get(picture.stem, [])
        partners = [path for path in namesakes if path.name == picture.name] or namesakes
        if not partners:
            raise InputError(f"{folder} has no picture named {picture.stem}")
        if len(partners) > 1:
            raise InputError(f"{folder} has {' and '.join(path.name for path in partners)}, and either could be meant")
        return partners[0]


def files_of(task: Task) -> list[Path]:
    """Those that it reads."""
    found: list[object] = []
    _with_files(task, lambda _, file: found.append(file.source if isinstance(file, Carry) else file))
    return [each for each in found if isinstance(each, Path)]


def self_contained(task: Task) -> Task:
    """The task with its files read, for a worker that cannot see this machine's disk."""
    return _with_files(task, _read)


def _read(option: str, file: Path | Carry) -> object:
    if isinstance(file, Carry):
        return replace(file, source=read_map(file.source))
    if option == "style":
        from preshape import load_style

        return load_style(file)
    # CLIP's weights are too large to send with every job.
    return file if option == "clip_weights" else (read_map if option in _MASKS else read_picture)(file)


def _with_files(value: Any, change: Callable[[str, Path | Carry], object], option: str = "") -> Any:
    """A copy of a task, or of one of its options, with `change(option, file)` in place of each file."""
    if isinstance(value, Path | Carry):
        return change(option, value)
    if type(value) in (tuple, list):
        return type(value)(_with_files(item, change, option) for item in value)
    if hasattr(value, "plan") and is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _with_files(getattr(value, f.name), change, f.name) for f in fields(value)})
    return value
