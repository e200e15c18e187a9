"""A task's other files, such as masks and maps: found for each picture by name, and read so that they can travel."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from preshape.apps.batch.sources import MODEL_SUFFIX
from preshape.errors import InputError
from preshape.io.annotations.files import AnnotationFile, file_for
from preshape.io.reading import PICTURE_SUFFIXES, pictures_in, read_map, read_picture
from preshape.tasks.carrying import Carry
from preshape.tasks.task import Task

_MASKS = "mask", "keep", "avoid"


def task_for(task: Task, picture: Path) -> Task:
    """The task, in which a folder stands for that folder's file of the picture's name."""

    def paired(option: str, file: Path | Carry) -> Path | Carry:
        if isinstance(file, Path) and option == "annotations":
            return file_for(file, picture.stem)
        if isinstance(file, Path):
            return partner_in(file, picture) if file.is_dir() else file
        if isinstance(file.source, Path) and file.source.is_dir():
            name = file.name or file.source.resolve().name
            return replace(file, source=partner_in(file.source, picture), name=name)
        return file

    return _with_files(task, paired)


def partner_in(folder: Path, picture: Path) -> Path:
    """The folder's file of the picture's name, or else of its stem."""
    if picture.suffix == MODEL_SUFFIX and Path(picture.stem).suffix.lower() in PICTURE_SUFFIXES:
        picture = picture.with_suffix("")  # a.jpg.safetensors pairs up as a.jpg does
    namesakes = _by_stem(folder.resolve(), folder.stat().st_mtime_ns).get(picture.stem, [])
    partners = [name for name in namesakes if name == picture.name] or namesakes
    if not partners:
        raise InputError(f"{folder} has no picture named {picture.stem}")
    if len(partners) > 1:
        raise InputError(f"{folder} has {' and '.join(partners)}, and either could be meant")
    return folder / partners[0]


@lru_cache(32)
def _by_stem(folder: Path, _modified: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for path in pictures_in(folder):
        names[path.stem].append(path.name)
    return names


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
    if option == "annotations":
        return AnnotationFile.at(file)
    if option == "style":
        from preshape import load_style

        return load_style(file)
    # A network's weights are too large to send with every job.
    return file if option.endswith("_weights") else (read_map if option in _MASKS else read_picture)(file)


def _with_files(value: Any, change: Callable[[str, Path | Carry], object], option: str = "") -> Any:
    """A copy of a task, or of one of its options, with `change(option, file)` in place of each file."""
    if isinstance(value, Path | Carry):
        return change(option, value)
    if type(value) in (tuple, list):
        return type(value)(_with_files(item, change, option) for item in value)
    if hasattr(value, "plan") and is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _with_files(getattr(value, f.name), change, f.name) for f in fields(value)})
    return value
