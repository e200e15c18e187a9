"""Paths, PIL images and arrays to checked pictures."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from preshape.errors import InputError
from preshape.files.decoding import check_size, decode_file, decode_pil
from preshape.files.picture import MAX_PIXELS, Picture, PictureLike

__all__ = ["MAX_PIXELS", "PICTURE_SUFFIXES", "PictureLike", "describe", "pictures_in", "read_map", "read_picture"]

PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif", ".heic", ".heif"}
)
_MAX_ARRAY_BANDS = 64


def read_picture(source: PictureLike) -> Picture:
    """An upright picture of uint8, uint16 or float32 values. CMYK and palettes become RGB."""
    picture = _read(source, keep_indices=False)
    if picture.palette:
        return picture.eight_bit()
    if picture.pixels.dtype in (np.uint8, np.uint16, np.float32):
        return picture
    return picture.with_pixels(_narrowed(picture.pixels, (np.uint8, np.uint16), np.float32))


def read_map(source: PictureLike) -> Picture:
    """As `read_picture`, but integers keep their type, and a palette file keeps its indices and palette."""
    picture = _read(source, keep_indices=True)
    if picture.pixels.dtype.itemsize < 8:
        return picture
    # No picture format holds 64-bit integers, which are NumPy's default.
    pixels = _narrowed(picture.pixels, (np.uint8, np.uint16, np.int32, np.uint32), picture.pixels.dtype.type)
    if pixels.dtype.itemsize == 8:
        raise InputError(f"{describe(source)}: labels must fit in 32 bits, but reach {np.abs(pixels).max()}")
    return picture.with_pixels(pixels)


def pictures_in(folder: str | os.PathLike[str]) -> list[Path]:
    """The visible files directly in a folder that have a picture's suffix, in order of name."""
    try:
        paths = sorted(Path(folder).iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror})") from None
    return [p for p in paths if p.suffix.lower() in PICTURE_SUFFIXES and not p.name.startswith(".") and p.is_file()]


def describe(source: PictureLike) -> str:
    """What to call a source in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, Image.Image):
        return os.fsdecode(getattr(source, "filename", "")) or "the PIL image"
    return source.name if isinstance(source, Picture) else "the array"


def _read(source: PictureLike, keep_indices: bool) -> Picture:
    label = describe(source)
    if isinstance(source, Picture):
        picture = source
    elif isinstance(source, str | os.PathLike):
        picture = replace(decode_file(Path(source), keep_indices), name=Path(source).stem)
    elif isinstance(source, Image.Image):
        name = Path(label).stem if getattr(source, "filename", "") else "picture"
        picture = replace(decode_pil(source, label, keep_indices), name=name)
    elif isinstance(source, np.ndarray):
        picture = _from_array(source)
    else:
        raise InputError(f"a picture must be a path, a PIL image or a NumPy array, not {type(source).__name__}")
    pixels = _standard_numbers(picture.pixels, label)
    return picture if pixels is picture.pixels else picture.with_pixels(pixels)


def _from_array(array: np.ndarray) -> Picture:
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= _MAX_ARRAY_BANDS):
        raise InputError(
            f"the array: shape {array.shape} is not (height, width) or (height, width, 1 to {_MAX_ARRAY_BANDS} bands)"
        )
    check_size((array.shape[1], array.shape[0]), "the array")
    # A copy, so that the caller's later edits do not reach a model.
    return Picture(np.array(array, order="C"), alpha=array.ndim == 3 and array.shape[2] in (2, 4))


def _standard_numbers(pixels: np.ndarray, label: str) -> np.ndarray:
    if pixels.dtype.kind == "b":
        return pixels.astype(np.uint8) * np.uint8(255)
    if pixels.dtype.kind in "ui":
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.dtype.kind != "f":
        raise InputError(f"{label}: pixels must be integers or real numbers, not {pixels.dtype}")
    with np.errstate(over="ignore"):
        pixels = pixels.astype(np.float32, copy=False)
    if unusable := pixels.size - np.count_nonzero(np.isfinite(pixels)):
        raise InputError(f"{label}: {unusable} of its values are NaN or infinite; replace them first")
    return pixels


def _narrowed(pixels: np.ndarray, choices: tuple[type[np.integer], ...], otherwise: type[np.number]) -> np.ndarray:
    """Integers in the first of the types that holds them all."""
    low, high = int(pixels.min()), int(pixels.max())
    fitting = [choice for choice in choices if np.iinfo(choice).min <= low and high <= np.iinfo(choice).max]
    return pixels.astype(fitting[0] if fitting else otherwise)
