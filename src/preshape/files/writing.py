"""Pictures to files. Depth, alpha, profile, DPI and palette go in; EXIF, GPS and XMP never do."""

import io
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from PIL import Image, TiffImagePlugin

from preshape.errors import InputError, OutputError
from preshape.files.atomic import write_atomically
from preshape.files.picture import Picture

FORMATS = {"png": ".png", "tiff": ".tif", "jpeg": ".jpg", "webp": ".webp", "avif": ".avif"}
_ALIASES = {"tif": "tiff", "jpg": "jpeg"}
_LOSSY_SIDE_LIMITS = {"jpeg": 65500, "webp": 16383, "avif": 16384}
_OPTIONS: dict[str, dict[str, Any]] = {
    # On a 12-megapixel photo, level 1 is half as large again, and higher levels only take longer.
    "png": {"compression": 2, "filter": "sub"},
    "tiff": {"compression": "deflate", "level": 1, "resunit": "inch"},
    "webp": {"Q": 95, "effort": 2},
    "avif": {"Q": 85, "effort": 1},
}


def suffix_for(picture: Picture, format: str | None = None) -> str:
    """The suffix of the named format, or by default ".png", or ".tif" where PNG cannot hold the picture."""
    if format is None:
        return ".tif" if _obstacle(picture, "png") else ".png"
    return FORMATS[_checked_format(picture, format)]


def encode_picture(picture: Picture, suffix: str) -> bytes:
    """The bytes of a file. PNG and TIFF are exact; JPEG, WebP and AVIF are lossy and 8-bit."""
    format = _checked_format(picture, suffix)
    if picture.palette:
        return _encode_indexed(picture, picture.palette, format)
    if format == "jpeg":
        return _encode_jpeg(picture.eight_bit())
    image = _to_vips(picture.eight_bit() if format in _LOSSY_SIDE_LIMITS else picture)
    try:
        data = image.write_to_buffer(FORMATS[format], keep="icc", **_OPTIONS[format])
    except pyvips.Error as error:
        raise OutputError(f"{picture.name} cannot be written as {format}: {' '.join(str(error).split())}") from None
    has_data_bands = picture.pixels.shape[2] > picture.colour_bands and not picture.alpha
    return _without_alpha_tag(data) if has_data_bands else data


def write_picture(picture: Picture, path: str | os.PathLike[str]) -> None:
    """Write atomically, in the format that the path's suffix names."""
    try:
        data = encode_picture(picture, Path(path).suffix)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    write_atomically(path, data)


def _checked_format(picture: Picture, name: str) -> str:
    format = name.lower().removeprefix(".")
    format = _ALIASES.get(format, format)
    if format not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {name!r}")
    if obstacle := _obstacle(picture, format):
        raise InputError(f"format {format} cannot hold the {obstacle} of {picture.name}; use tiff")
    return format


def _obstacle(picture: Picture, format: str) -> str | None:
    """What the format cannot hold, if anything."""
    bands, dtype = picture.pixels.shape[2], picture.pixels.dtype
    if format == "tiff":
        return None
    if bands != picture.colour_bands + picture.alpha:
        return f"{bands} bands"
    if format == "png":
        return None if dtype in (np.uint8, np.uint16) else f"{dtype} values"
    if picture.palette or dtype not in (np.uint8, np.uint16, np.float32):
        return "exact labels"
    if picture.alpha and format == "jpeg":
        return "alpha band"
    if max(picture.size) > _LOSSY_SIDE_LIMITS[format]:
        return f"{picture.size[0]}x{picture.size[1]} pixels"
    return None


def _to_vips(picture: Picture) -> pyvips.Image:
    # The savers scale values by the interpretation, so it has to match the depth.
    grey, colour = ("grey16", "rgb16") if picture.pixels.dtype == np.uint16 else ("b-w", "srgb")
    across, down = picture.dpi or (72, 72)
    image = pyvips.Image.new_from_array(picture.pixels).copy(
        interpretation=colour if picture.colour_bands == 3 else grey, xres=across / 25.4, yres=down / 25.4
    )
    if picture.profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", picture.profile)
    return image


def _without_alpha_tag(tiff: bytes) -> bytes:
    """libvips tags the first extra band as opacity, which would make viewers fade a picture by its infrared."""
    order = "<" if tiff.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(f"{order}I", tiff, 4)
    (entries,) = struct.unpack_from(f"{order}H", tiff, directory)
    for entry in range(directory + 2, directory + 2 + 12 * entries, 12):
        tag, _, count, offset = struct.unpack_from(f"{order}HHII", tiff, entry)
        if tag == TiffImagePlugin.EXTRASAMPLES:
            start = offset if count > 2 else entry + 8  # Up to two values are stored in the entry itself.
            return tiff[:start] + bytes(2 * count) + tiff[start + 2 * count :]
    return tiff


def _encode_jpeg(picture: Picture) -> bytes:
    """By Pillow, since libvips stores a JPEG's DPI only inside EXIF."""
    image = Image.fromarray(picture.pixels if picture.colour_bands == 3 else picture.pixels[..., 0])
    dpi = picture.dpi if picture.dpi and max(picture.dpi) <= 65535 else (0, 0)  # The field has 16 bits.
    buffer = io.BytesIO()
    image.save(buffer, "jpeg", quality=95, subsampling="4:4:4", icc_profile=picture.profile, dpi=dpi)
    return buffer.getvalue()


def _encode_indexed(picture: Picture, palette: bytes, format: str) -> bytes:
    """By Pillow, since libvips would choose its own palette and renumber the labels."""
    image = Image.fromarray(picture.pixels[..., 0])
    # A short palette makes Pillow store fewer bits, which would cut any index past its end.
    image.putpalette(palette.ljust(3 * (int(picture.pixels.max()) + 1), b"\0"))
    buffer = io.BytesIO()
    compression = {"compress_level": 2} if format == "png" else {"compression": "tiff_adobe_deflate"}
    image.save(buffer, format, icc_profile=picture.profile, dpi=picture.dpi or (72, 72), **compression)
    return buffer.getvalue()
