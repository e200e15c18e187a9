"""Which file holds a picture's annotations, and which files a sample's go to."""

import json
import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath

from preshape.errors import InputError
from preshape.io.annotations.things import Annotations
from preshape.io.atomic import write_atomically
from preshape.io.destination import needs_writing

SUFFIXES = ".json", ".txt", ".xml"
CLASS_FILES = "classes.txt", "obj.names"
# For each format, the files of one sample. YOLO and VOC tools look for them beside the picture.
NAMES = {"coco": ["annotations/{}.json"], "yolo": ["{}.txt", "visible/{}.txt"], "voc": ["{}.xml"]}
ALL_SAMPLES = "annotations.json"


@dataclass(frozen=True)
class AnnotationFile:
    """Read but not yet parsed, so that it can travel to a worker."""

    path: str
    data: bytes
    classes: bytes = b""

    @classmethod
    def at(cls, path: Path) -> AnnotationFile:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{path}: annotations must be COCO's .json, YOLO's .txt or Pascal VOC's .xml")
        beside = (folder / name for folder in (path.parent, path.absolute().parent.parent) for name in CLASS_FILES)
        try:
            return cls(
                str(path), path.read_bytes(), next((each.read_bytes() for each in beside if each.is_file()), b"")
            )
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror})") from None


AnnotationsLike = str | os.PathLike[str] | AnnotationFile


def file_for(path: Path, picture: str) -> Path:
    """A folder stands for its file of the picture's name."""
    if not path.is_dir():
        return path
    found = [each for suffix in SUFFIXES if (each := path / f"{picture}{suffix}").is_file()]
    if len(found) != 1:
        raise InputError(f"{path} has {len(found) or 'no'} annotation files named {picture}")
    return found[0]


def read_annotations(source: AnnotationsLike, picture: str, size: tuple[int, int]) -> Annotations:
    """Those of the picture of that name and size."""
    from preshape.io.annotations import coco, voc, yolo

    file = source if isinstance(source, AnnotationFile) else AnnotationFile.at(file_for(Path(source), picture))
    try:
        match Path(file.path).suffix.lower():
            case ".json":
                return coco.read(file.data, size, picture)
            case ".xml":
                return voc.read(file.data, size)
        return yolo.read(file.data, size, file.classes.decode("utf-8-sig").rstrip().splitlines())
    except KeyError as error:
        raise InputError(f"{file.path}: an entry lacks {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file.path}: it, or its list of classes, is not UTF-8 text; save it so") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{file.path}: it is not JSON ({error})") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{file.path}: {error}") from None


def names_of(annotations: Annotations, stem: str) -> list[PurePath]:
    return [PurePath(name.format(stem)) for name in NAMES[annotations.format]]


def encoded(annotations: Annotations, picture: str) -> list[bytes]:
    """In the order of `names_of`. `picture` is the sample's file name."""
    return import_module(f"preshape.io.annotations.{annotations.format}").written(annotations, picture)


def check_folder(annotations: Annotations, folder: Path) -> None:
    """Stop if the file that all samples share would replace another."""
    from preshape.io.annotations.coco import MARK

    if annotations.format == "coco":
        needs_writing(folder / ALL_SAMPLES, MARK, [], force=False, advice="choose another --out")
    classes, path = _classes(annotations), folder / CLASS_FILES[0]
    if classes and path.exists() and path.read_bytes().split() != classes.split():
        raise InputError(f"{path}: names other classes, so it is left alone; choose another --out")


def finish_folder(annotations: Annotations, folder: Path) -> None:
    """Write the file that all samples share."""
    from preshape.io.annotations.coco import merged

    if annotations.format == "coco":
        files = sorted(folder.glob(NAMES["coco"][0].format("*-????????-[0-9][0-9][0-9][0-9]*")))
        write_atomically(folder / ALL_SAMPLES, merged(each.read_bytes() for each in files))
    elif (classes := _classes(annotations)) and not (folder / CLASS_FILES[0]).exists():
        write_atomically(folder / CLASS_FILES[0], classes)


def _classes(annotations: Annotations) -> bytes:
    return "".join(f"{name}\n" for name in annotations.names.values()).encode() if annotations.format == "yolo" else b""
