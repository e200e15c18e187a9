"""Rasters to files."""

import io
import struct
import zlib
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from preshape.errors import InputError
from preshape.io.metadata import EXIF_TAGS, Metadata
from preshape.io.palette import indices_in

FORMATS = {"png": ".png", "tiff": ".tif", "jpeg": ".jpg", "webp": ".webp", "avif": ".avif"}
LOSSY = {"jpeg": 65500, "webp": 16383, "avif": 16384}  # with the longest side that each holds
_ALIASES = {"tif": "tiff", "jpg": "jpeg"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 95, "subsampling": "4:4:4"},
    "webp": {"quality": 95, "method": 2},
    "avif": {"quality": 85, "speed": 8, "subsampling": "4:4:4", "max_threads": 1},
}
_PNG_HEADER = 33  # bytes, of the signature and the first chunk


def format_for(pixels: np.ndarray, alpha: bool, metadata: Metadata, name: str | None) -> str:
    """The format that a name or a suffix stands for. By default PNG, or TIFF where PNG would lose anything."""
    if name is None:
        measured = metadata.nodata is not None or metadata.georeference or metadata.band_units
        own_unit = metadata.resolution and metadata.resolution.unit not in ("", "inch")
        return "tiff" if measured or own_unit or _obstacle(pixels, alpha, metadata, "png") else "png"
    format = name.lower().removeprefix(".")
    format = _ALIASES.get(format, format)
    if format not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {name!r}")
    if obstacle := _obstacle(pixels, alpha, metadata, format):
        raise InputError(f"format {format} cannot hold the picture's {obstacle}; use tiff")
    return format


def encode(pixels: np.ndarray, alpha: bool, metadata: Metadata, format: str) -> bytes:
    """The lossy formats take 8-bit grey or RGB."""
    if format in LOSSY:
        return _lossy(pixels, metadata, format)
    if metadata.palette is not None and pixels.shape[2] > 1:
        fits = len(metadata.palette) <= 256 and (pixels.dtype == np.uint8 if format == "png" else not alpha)
        indices = indices_in(metadata.palette, pixels) if fits else None
        pixels, alpha = (pixels, alpha) if indices is None else (indices, False)
        metadata = replace(metadata, palette=None) if indices is None else metadata
    if format == "png":
        return _png(pixels, metadata)
    from preshape.io.tiff import encode_tiff

    return encode_tiff(pixels, alpha, metadata)


def exif_of(metadata: Metadata) -> bytes:
    exif = Image.Exif()
    for name, text in metadata.credits.items():
        directory = exif.get_ifd(ExifTags.IFD.Exif) if name.endswith("Original") else exif
        directory[EXIF_TAGS[name]] = text if text.isascii() else text.encode()  # Pillow would write "?"
    return exif.tobytes() if metadata.credits else b""


def _obstacle(pixels: np.ndarray, alpha: bool, metadata: Metadata, format: str) -> str | None:
    """What the format cannot hold, if anything."""
    (height, width, bands), dtype = pixels.shape, pixels.dtype
    indexed = metadata.palette is not None and bands == 1
    if format == "tiff":
        return None
    if bands - alpha not in (1, 3):
        return f"{bands} bands"
    if format == "png":
        return None if dtype == np.uint8 or (dtype == np.uint16 and not indexed) else f"{dtype} values"
    if indexed:
        return "exact labels"
    if alpha and format == "jpeg":
        return "alpha band"
    return f"{width}x{height} pixels" if max(width, height) > LOSSY[format] else None


def _lossy(pixels: np.ndarray, metadata: Metadata, format: str) -> bytes:
    image, options = Image.fromarray(pixels if pixels.shape[2] > 1 else pixels[..., 0]), dict(_OPTIONS[format])
    if format == "jpeg" and metadata.dpi and min(metadata.dpi) >= 1 and max(metadata.dpi) <= 65535:  # in 16 bits
        options["dpi"] = metadata.dpi
    buffer = io.BytesIO()
    image.save(buffer, format, icc_profile=metadata.profile, exif=exif_of(metadata), **options)
    return buffer.getvalue()


def _png(pixels: np.ndarray, metadata: Metadata) -> bytes:
    """libpng writes the pixels, since Pillow has no 16-bit colour, and the further chunks go in after its header."""
    if metadata.palette is None:
        # On photos, runs of differences are both quicker to find than zlib's matches and smaller.
        data = imagecodecs.png_encode(
            pixels if pixels.shape[2] > 1 else pixels[..., 0],
            1,
            filter=imagecodecs.PNG.FILTER.UP,
            strategy=imagecodecs.PNG.STRATEGY.RLE,
        )
    else:
        # A short palette makes Pillow store fewer bits, which would cut any index past its end.
        palette = metadata.palette[:256] >> (8 * metadata.palette.itemsize - 8)
        palette = np.pad(palette, ((0, max(int(pixels.max()) + 1 - len(palette), 0)), (0, 0)), "edge").astype(np.uint8)
        image, buffer, mode = (
            Image.fromarray(pixels[..., 0]),
            io.BytesIO(),
            "RGB" + "A" * bool(palette[:, 3].min() < 255),
        )
        image.putpalette(palette[:, : len(mode)].tobytes(), mode)
        image.save(buffer, "png", compress_level=2)
        data = buffer.getvalue()
    chunks = {
        b"cICP": metadata.cicp,
        b"iCCP": metadata.profile and b"ICC\0\0" + zlib.compress(metadata.profile),
        b"pHYs": _physical_size(metadata),
        b"eXIf": exif_of(metadata).removeprefix(b"Exif\0\0"),
    }
    further = io.BytesIO()
    for name, content in chunks.items():
        if content:
            PngImagePlugin.putchunk(further, name, content)
    return b"".join([data[:_PNG_HEADER], further.getvalue(), memoryview(data)[_PNG_HEADER:]])


def _physical_size(metadata: Metadata) -> bytes | None:
    """Whole pixels in a metre, or else only their aspect."""
    if metadata.resolution is None:
        return None
    if metadata.dpi and min(metadata.dpi) >= 1 and max(metadata.dpi) < 5e7:
        return struct.pack(">IIB", *(round(each / 0.0254) for each in metadata.dpi), 1)
    across, down, _ = metadata.resolution
    scale = 1 if across % 1 == down % 1 == 0 and max(across, down) < 1e9 else 1e6 / max(across, down)
    return None if across == down else struct.pack(">IIB", round(across * scale), round(down * scale), 0)
