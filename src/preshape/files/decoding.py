"""Picture files and PIL images to pixels. libvips decodes, since Pillow cuts 16-bit colour to 8 bits."""

import os
import struct
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from PIL import BmpImagePlugin, GifImagePlugin, Image, ImageOps, PngImagePlugin, TiffImagePlugin

from preshape.errors import InputError
from preshape.files.picture import MAX_PIXELS, Picture

_DECODER_ERRORS = (OSError, SyntaxError, ValueError, EOFError, struct.error, zlib.error)
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypheim", b"ftypheis")
# What decoders report for a file that states no resolution.
_PLACEHOLDER_DPI = ((72.0, 72.0), (25.4, 25.4), (1.0, 1.0))


def decode_file(path: Path, keep_indices: bool) -> Picture:
    """Decode the first page, whatever the suffix says. `keep_indices` leaves a palette file indexed."""
    try:
        with path.open("rb") as file:
            start = file.read(32)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    if not start:
        raise InputError(f"{path}: the file is empty")
    try:
        if start.startswith(b"BM"):
            # Opening by class skips Pillow's own pixel limit, which is lower than ours.
            with BmpImagePlugin.BmpImageFile(path) as bitmap:
                return decode_pil(bitmap, str(path), keep_indices)
        return _decode_with_vips(path, keep_indices)
    except InputError:
        raise
    except (pyvips.Error, *_DECODER_ERRORS) as error:
        raise InputError(f"{path}: {_cause(error, start)}") from None


def decode_pil(image: Image.Image, label: str, keep_indices: bool) -> Picture:
    """The upright pixels of a PIL image's current frame. `label` names it in errors."""
    check_size(image.size, label)
    try:
        turned = image.getexif().get(0x0112, 1) in (5, 6, 7, 8)
        upright = ImageOps.exif_transpose(image)
    except _DECODER_ERRORS as error:
        raise InputError(f"{label}: {_cause(error, b'')}") from None
    profile = image.info.get("icc_profile") or None
    across, down = image.info.get("dpi", (0, 0))
    dpi = _stated_dpi(across, down, turned)
    if upright.mode == "P" and keep_indices:
        return Picture(np.array(upright), False, profile, dpi, bytes(upright.getpalette() or b"") or None)
    if upright.mode == "CMYK":
        return Picture(_cmyk_to_srgb(np.array(upright), profile), dpi=dpi)
    if upright.mode.startswith(("I", "F")):
        return Picture(np.array(upright), False, profile, dpi)
    alpha = upright.has_transparency_data
    shown = "L" if upright.mode in ("1", "L", "LA", "La") else "RGB"
    profile = None if upright.mode == "LAB" else profile
    return Picture(np.array(upright.convert(shown + "A" * alpha)), alpha, profile, dpi)


def check_size(size: tuple[int, int], label: str) -> None:
    width, height = size
    if width * height > MAX_PIXELS:
        raise InputError(f"{label}: {width}x{height} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if width * height == 0:
        raise InputError(f"{label}: {width}x{height} has no pixels")


def _decode_with_vips(path: Path, keep_indices: bool) -> Picture:
    pyvips.vips_lib.vips_error_clear()  # Or what an earlier file left there becomes this file's cause.
    # A source, because libvips takes `[...]` in a plain file name for options.
    source = pyvips.Source.new_from_file(os.fsencode(path))
    try:
        image = pyvips.Image.new_from_source(source, "", access="sequential", fail_on="error")
    except pyvips.Error as error:
        if "tiff2vips: samples out of range" in str(error):
            return _decode_64_bit_tiff(path)
        raise
    check_size((image.width, image.height), str(path))
    loader = image.get("vips-loader")
    _warn_of_pages(path, _png_frames(path) if loader.startswith("png") else _field(image, "n-pages") or 1)
    tags = _tiff_tags(path) if loader.startswith("tiff") else {}
    if keep_indices and (indexed := _open_indexed(path, image, tags)):
        with indexed:
            return decode_pil(indexed, str(path), keep_indices)

    profile = _field(image, "icc-profile-data") or None
    orientation = _field(image, "orientation") or 1
    dpi = _stated_dpi(image.xres * 25.4, image.yres * 25.4, turned=orientation >= 5)
    if orientation > 1:
        image = image.copy_memory().autorot()
    if image.interpretation in ("lab", "labq", "labs"):
        image, profile = image.colourspace("srgb"), None
    if image.coding == "rad":
        image = image.rad2float()
    pixels = image.numpy().reshape(image.height, image.width, image.bands)
    if image.interpretation == "cmyk":
        pixels, profile = _cmyk_to_srgb(pixels, profile), None
    # A TIFF can say that its last band is data, such as near infrared, and not opacity.
    alpha = pixels.shape[2] in (2, 4) and tags.get(TiffImagePlugin.EXTRASAMPLES, (2,))[-1] != 0
    return Picture(pixels, alpha, profile, dpi)


def _decode_64_bit_tiff(path: Path) -> Picture:
    """libvips refuses 64-bit values, and NumPy users save them by default."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        check_size((page.imagewidth, page.imagelength), str(path))
        _warn_of_pages(path, len(file.pages))
        pixels = page.asarray()
        dpi = _stated_dpi(*page.get_resolution(tifffile.RESUNIT.INCH), False) if page.resolutionunit > 1 else None
    return Picture(np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels, any(page.extrasamples[-1:]), dpi=dpi)


def _warn_of_pages(path: Path, pages: int) -> None:
    if pages > 1:
        warnings.warn(f"{path} has {pages} pages or frames; the first is used", stacklevel=2)


def _field(image: pyvips.Image, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None


def _png_frames(path: Path) -> int:
    """libvips does not know animated PNG, whose frame count opens an `acTL` chunk before the pixels."""
    with path.open("rb") as file:
        chunks = file.read(1 << 16).partition(b"IDAT")[0]
    return int.from_bytes(chunks.partition(b"\0\0\0\x08acTL")[2][:4], "big")


def _tiff_tags(path: Path) -> dict[int, Any]:
    """The two tags of the first page that libvips does not pass on."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        tags = file.pages.first.tags
        return {tag: tags[tag].value for tag in (TiffImagePlugin.EXTRASAMPLES, TiffImagePlugin.COLORMAP) if tag in tags}


def _open_indexed(path: Path, image: pyvips.Image, tags: dict[int, Any]) -> Image.Image | None:
    """A palette file opened by Pillow, since libvips always replaces indices by their colours."""
    loader = image.get("vips-loader")
    if loader.startswith("gif"):
        return GifImagePlugin.GifImageFile(path)
    if loader.startswith("png") and _field(image, "palette"):
        return PngImagePlugin.PngImageFile(path)
    return TiffImagePlugin.TiffImageFile(path) if TiffImagePlugin.COLORMAP in tags else None


def _cmyk_to_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    if profile:
        image = pyvips.Image.new_from_array(pixels, interpretation="cmyk").copy()
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
        return image.icc_transform("srgb", embedded=True, depth=8 if pixels.dtype == np.uint8 else 16).numpy()
    # With no profile, inks are plain complements, as in browsers and in the tools that write such files.
    full = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    light = (full - pixels[..., :3]) * (1 - pixels[..., 3:4].astype(np.float32) / full)
    return np.dstack([(light if full == 1 else np.rint(light)).astype(pixels.dtype), pixels[..., 4:]])


def _stated_dpi(across: float, down: float, turned: bool) -> tuple[float, float] | None:
    # PNG stores whole pixels per metre, so 300 comes back as 299.9994 and 72 as 71.98.
    across, down = (
        float(round(value) if value >= 1 and abs(value - round(value)) < 0.02 else value)
        for value in (np.nan_to_num(float(across)), np.nan_to_num(float(down)))
    )
    if min(across, down) <= 0 or (across, down) in _PLACEHOLDER_DPI:
        return None
    return (down, across) if turned else (across, down)


def _cause(error: Exception, start: bytes) -> str:
    if start[4:12] in _HEIC_BRANDS:
        return "this libvips cannot decode HEIC; install libheif's tools and run `heif-convert`, or export a JPEG"
    if "unable to load from source" in str(error):
        return "not a picture in a known format (PNG, JPEG, TIFF, WebP, AVIF, GIF or BMP)"
    lines = [line.strip() for line in (getattr(error, "detail", "") or str(error)).splitlines() if line.strip()]
    return "the picture is truncated or damaged" + (f" ({lines[0]})" if lines else "")
