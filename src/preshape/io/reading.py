"""Paths, PIL images and arrays to checked pictures."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from preshape.errors import InputError
from preshape.io.decoding import decode_file, decode_pil, explained
from preshape.io.metadata import Raster, Resolution, check_size
from preshape.io.picture import Picture, PictureLike

PICTURE_SUFFIXES = frozenset({
    ".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif", ".gif", ".bmp", ".exr",
    ".hdr", ".jp2", ".j2k", ".dds", ".tga", ".ppm", ".pgm", ".pbm", ".pnm", ".pfm",
})  # fmt: skip
_MAX_ARRAY_BANDS, _PLAINLY_BANDS = 64, 16


def read_picture(source: PictureLike, keep_metadata: bool = False, nan: bool = False) -> Picture:
    """An upright picture. CMYK and palettes become RGB. Its date and copyright stay only with `keep_metadata`.

    NaN is refused unless the file tags it as no-data, or `nan` says that the caller will see to it.
    """
    picture = _read(source, as_stored=False, keep_metadata=keep_metadata).expanded()
    if not nan:
        check_finite(picture, describe(source))
    return _narrowed(picture, np.uint8, np.uint16, np.float32, np.int32, np.uint32, np.float64)


def read_map(source: PictureLike) -> Picture:
    """As `read_picture`, but with the values as they are stored: a palette file keeps its indices."""
    picture = _read(source, as_stored=True, keep_metadata=False)
    check_finite(picture, describe(source))
    if picture.pixels.itemsize < 8 or picture.pixels.dtype.kind == "f":
        return _narrowed(picture, np.float32) if picture.pixels.dtype.kind == "f" else picture
    # Few programs read 64-bit integers, which are NumPy's default.
    picture = _narrowed(picture, np.uint8, np.uint16, np.int32, np.uint32)
    if picture.pixels.itemsize == 8:
        raise InputError(f"{describe(source)}: labels must fit in 32 bits, but reach {np.abs(picture.pixels).max()}")
    return picture


def check_finite(picture: Picture, subject: str, replaced: np.ndarray | None = None) -> None:
    """Refuse NaN and infinity, but where the file tags NaN as no-data, or where pixels will be `replaced`."""
    if picture.pixels.dtype.kind != "f" or picture.missing is None:
        return
    tagged = picture.metadata.nodata is not None  # GDAL takes NaN for no-data whatever the tag's value
    unusable = np.isinf(picture.pixels) if tagged else ~np.isfinite(picture.pixels)
    if count := np.count_nonzero(unusable if replaced is None else unusable[~replaced]):
        where = "" if replaced is None else " outside the mask"
        raise InputError(f"{subject}: {count} of its values{where} are NaN or infinite; `fill` can replace them first")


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


def _read(source: PictureLike, as_stored: bool, keep_metadata: bool) -> Picture:
    if not isinstance(source, str | os.PathLike | Image.Image | np.ndarray | Picture):
        raise InputError(f"a picture must be a path, a PIL image or a NumPy array, not {type(source).__name__}")
    label = describe(source)
    try:
        if isinstance(source, Picture):
            picture = source
        elif isinstance(source, np.ndarray):
            picture = _from_array(source)
        elif isinstance(source, Image.Image):
            name = Path(label).stem if getattr(source, "filename", "") else "picture"
            picture = _upright(explained("picture", lambda: decode_pil(source)), name)
        else:
            raster = decode_file(Path(source), as_stored)
            if raster.pages > 1:
                warnings.warn(f"{label} has {raster.pages} pages or frames; the first is used", stacklevel=3)
            picture = _upright(raster, Path(source).stem)
        pixels = _standard_numbers(picture.pixels)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    picture = picture if pixels is picture.pixels else picture.with_pixels(pixels)
    return picture if keep_metadata or not picture.metadata.credits else picture.with_metadata(credits={})


def _upright(raster: Raster, name: str) -> Picture:
    pixels, metadata, orientation = raster.pixels, raster.metadata, raster.orientation
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
        if resolution := metadata.resolution:
            metadata = replace(metadata, resolution=Resolution(resolution.down, resolution.across, resolution.unit))
    pixels = pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    return Picture(pixels, raster.alpha, metadata, name)


def _from_array(array: np.ndarray) -> Picture:
    if array.ndim not in (2, 3):
        raise InputError(f"shape {array.shape} is not (height, width) or (height, width, bands)")
    height, width, bands = np.atleast_3d(array).shape
    if bands > _MAX_ARRAY_BANDS or bands > max(_PLAINLY_BANDS, min(height, width) / 2):
        raise InputError(
            f"shape {array.shape} looks like a stack of pictures, or has its bands first; give one picture, or if it "
            f"has {bands} bands, say so with preshape.Picture(array)"
        )
    check_size(width, height)
    # A copy, so that the caller's later edits do not reach a model.
    return Picture(np.array(array, order="C"), alpha=bands in (2, 4))


def _standard_numbers(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim != 3 or not pixels.size:
        raise InputError(f"shape {pixels.shape} is not (height, width, bands)")
    if pixels.dtype.kind == "b":
        return pixels.astype(np.uint8) * np.uint8(255)
    if pixels.dtype.kind not in "uif":
        raise InputError(f"pixels must be integers or real numbers, not {pixels.dtype}")
    size = min(max(pixels.itemsize, 4), 8) if pixels.dtype.kind == "f" else pixels.itemsize
    return pixels.astype(f"={pixels.dtype.kind}{size}", copy=False)


def _narrowed(picture: Picture, *choices: type[np.number]) -> Picture:
    """In the first of the types that loses nothing. A map's layer keeps its type, which its tags depend on."""
    pixels, metadata = picture.pixels, picture.metadata
    if pixels.dtype in choices[:3] or (
        (metadata.nodata is not None or metadata.georeference) and pixels.dtype.name != "int64"
    ):
        return picture
    for choice in choices:
        if pixels.dtype.kind != "f" or np.dtype(choice).kind == "f":
            with np.errstate(over="ignore"):
                narrow = pixels.astype(choice, copy=False)
            if np.array_equal(narrow, pixels, equal_nan=pixels.dtype.kind == "f"):
                return picture.with_pixels(narrow)
    return picture
