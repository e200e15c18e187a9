"""Files to rasters. A file's first bytes name its format, and the format names the library."""

import logging
import re
import struct
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from preshape.errors import InputError
from preshape.io.colour import cicp_profile, cmyk_to_srgb, gamma_profile, lab_to_srgb
from preshape.io.metadata import CREDITS, Metadata, Raster, check_size, credit_text, stated_resolution, unpremultiplied

# These log what they then either raise or rightly pass over.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

# libjpeg paints over lost data and only warns, as it also does of harmless quirks that many cameras have.
_JPEG_DATA_LOST = re.compile("premature end|instead of RST|bad (Huffman|arithmetic) code", re.IGNORECASE)
_UNSUPPORTED = re.compile("unsupported|not supported|cannot handle|not implemented|unimplemented", re.IGNORECASE)
_BMP_HEADER = struct.Struct("<14xIii2xHI4xii8x4I")
_PNG_CREDITS = {"Author": "Artist", "Copyright": "Copyright"}


def decode_file(path: Path, as_stored: bool) -> Raster:
    """The first page, whatever the suffix says. With `as_stored`, a TIFF's values are not turned into tones."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
            if not start:
                raise InputError("the file is empty")
            format = next((name for name, sign in _SIGNATURES.items() if re.match(sign, start, re.DOTALL)), None)
            if format is None:
                raise InputError(f"not a picture in a known format ({', '.join(_SIGNATURES)})")
            file.seek(0)
            return explained(format, lambda: _tiff(file, as_stored) if format == "TIFF" else _DECODERS[format](file))
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None


def explained(format: str, decode: Callable[[], Raster]) -> Raster:
    """Each library has errors of its own, and damaged files reach the ones that it never meant to raise."""
    try:
        return decode()
    except InputError, MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())
        if isinstance(error, NotImplementedError) or _UNSUPPORTED.search(cause):
            raise InputError(f"this kind of {format} is not supported ({cause})") from None
        raise InputError(f"the {format} is truncated or damaged ({cause})") from None


def decode_pil(image: Image.Image) -> Raster:
    """The current frame."""
    check_size(*image.size)
    image.load()
    header = _header(image)
    metadata = header.metadata
    if image.mode == "P":
        colours = image.crop((0, 0, 256, 1))
        colours.frombytes(bytes(range(256)))
        count = max(len(image.getpalette() or ()) // 3, 1)
        pixels, metadata = np.array(image), replace(metadata, palette=np.array(colours.convert("RGBA"))[0, :count])
    elif image.mode in ("CMYK", "LAB"):
        stored = np.array(image)
        pixels = cmyk_to_srgb(stored, metadata.profile) if image.mode == "CMYK" else lab_to_srgb(stored)
        metadata = replace(metadata, profile=None)
    elif image.mode.startswith(("I", "F")):
        pixels = np.array(image)
    else:
        mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
        pixels = np.array(image if image.mode == mode else image.convert(mode))
    return _with_pixels(header._replace(metadata=metadata), pixels)


def _header(image: Image.Image) -> Raster:
    """All but the pixels."""
    exif, info = Image.Image.getexif(image), image.info  # PNG's own method would decode the picture
    fields = {**exif.get_ifd(ExifTags.IFD.Exif), **exif}
    credits = {name: fields.get(code) for name, code in CREDITS.items()}
    credits |= {name: info[key] for key, name in _PNG_CREDITS.items() if key in info}
    across, down = map(float, info.get("dpi") or info.get("aspect") or (0, 0))
    profile = info.get("icc_profile") or None
    if profile is None and "srgb" not in info and image.format == "PNG":
        gamma, grey = info.get("gamma"), image.mode.startswith(("1", "L", "I"))
        profile = gamma_profile(gamma and 1 / gamma, info.get("chromaticity"), grey)
    metadata = Metadata(
        profile=profile,
        resolution=stated_resolution(across, down, "inch" if "dpi" in info else ""),
        credits={name: credit_text(text) for name, text in credits.items() if isinstance(text, str | bytes)},
    )
    # A phone's JPEG holds a depth map or a preview as a further frame, which is no page.
    pages = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    return Raster(np.empty(0), False, metadata, exif.get(ExifTags.Base.Orientation, 1), pages)


def _with_pixels(header: Raster, pixels: np.ndarray) -> Raster:
    return header._replace(pixels=pixels, alpha=pixels.ndim == 3 and pixels.shape[2] in (2, 4))


def _with_cicp(raster: Raster, cicp: bytes) -> Raster:
    profile = cicp_profile(cicp, np.atleast_3d(raster.pixels).shape[2] < 3 and raster.metadata.palette is None)
    return raster._replace(metadata=replace(raster.metadata, profile=profile, cicp=cicp if profile else None))


def _widened(raster: Raster, white: int) -> Raster:
    """A photo of 9 to 15 bits, on the scale of 16."""
    if white <= 255:
        return raster
    pixels = np.rint(raster.pixels * np.float32(65535 / white)).astype(np.uint16)
    return raster._replace(pixels=pixels, metadata=replace(raster.metadata, white=65535))


def _open(plugin: str, file: BinaryIO) -> Image.Image:
    """By its class, since `Image.open` has a pixel limit of its own that is lower than ours."""
    image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)
    check_size(*image.size)
    return image


def _bytes_of(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _pillow(plugin: str) -> Callable[[BinaryIO], Raster]:
    return lambda file: decode_pil(_open(plugin, file))


def _tiff(file: BinaryIO, as_stored: bool) -> Raster:
    from preshape.io.tiff import decode_tiff

    return decode_tiff(file, as_stored)


def _png(file: BinaryIO) -> Raster:
    image, data = _open("Png", file), _bytes_of(file)
    # Pillow would cut 16-bit colour to 8 bits.
    raster = _with_pixels(_header(image), imagecodecs.png_decode(data)) if data[24] == 16 else decode_pil(image)
    cicp = data[: data.find(b"IDAT")].partition(b"\0\0\0\4cICP")[2][:4]
    return _with_cicp(raster, cicp) if cicp else raster


def _jpeg(file: BinaryIO) -> Raster:
    import simplejpeg

    raster = decode_pil(_open("Jpeg", file))
    try:
        simplejpeg.decode_jpeg(_bytes_of(file), min_height=1, min_width=1, min_factor=8, strict=True)
    except ValueError as warning:
        if _JPEG_DATA_LOST.search(str(warning)):
            raise
    return raster


def _avif(file: BinaryIO) -> Raster:
    """Neither library passes on the depth or the colour codes, which stand in two boxes before the pixels."""
    header, data = _header(_open("Avif", file)), _bytes_of(file)
    flags = data.partition(b"av1C")[2][2]
    white = 255 if not flags & 0x40 else 4095 if flags & 0x20 else 1023
    raster = _widened(_with_pixels(header, imagecodecs.avif_decode(data, 0)), white)
    codes = data.partition(b"colrnclx")[2][:4]
    return _with_cicp(raster, bytes([codes[1], codes[3], 0, 1])) if codes and not header.metadata.profile else raster


def _heic(file: BinaryIO) -> Raster:
    import pillow_heif

    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_size(*heif.size)
    described = Image.Image()
    described.info = heif.info
    header = _header(described)._replace(orientation=1, pages=len(heif))  # libheif has turned it
    raster = _widened(_with_pixels(header, np.array(heif)), (1 << heif.info["bit_depth"]) - 1)
    if (codes := heif.info.get("nclx_profile")) and not header.metadata.profile:
        return _with_cicp(raster, bytes([codes["color_primaries"], codes["transfer_characteristics"], 0, 1]))
    return raster


def _bmp(file: BinaryIO) -> Raster:
    """Pillow knows only a few orders of 32-bit fields, and imagecodecs no compression."""
    size, width, height, bits, compression, across, down, *masks, alpha = _BMP_HEADER.unpack(file.read(70).ljust(70))
    file.seek(0)
    if (bits, compression) != (32, 3) or any(mask.bit_count() != 8 for mask in masks):
        return decode_pil(_open("Bmp", file))
    check_size(width, abs(height))
    pixels = imagecodecs.bmp_decode(file.read())[..., : 4 if size >= 56 and alpha else 3]
    resolution = stated_resolution(across * 0.0254, down * 0.0254, "inch")
    return Raster(pixels, pixels.shape[2] == 4, Metadata(resolution=resolution))


def _jpeg_2000(file: BinaryIO) -> Raster:
    image = _open("Jpeg2K", file)
    if image.mode in ("P", "PA", "CMYK"):
        return decode_pil(image)
    return _with_pixels(_header(image), imagecodecs.jpeg2k_decode(_bytes_of(file)))


def _netpbm(file: BinaryIO) -> Raster:
    import netpbmfile

    with netpbmfile.NetpbmFile(file) as stored:
        if stored.maxval <= 255:
            file.seek(0)
            return decode_pil(_open("Ppm", file))
        check_size(stored.width, stored.height)
        return Raster(stored.asarray(), metadata=Metadata(white=stored.maxval))


def _linear_light(pixels: np.ndarray, chromaticity: tuple[float, ...] | None = None) -> Metadata:
    """One band is a height or the like, and has no colour."""
    return Metadata(profile=gamma_profile(1, chromaticity, False) if pixels.shape[2] >= 3 else None)


def _radiance(file: BinaryIO) -> Raster:
    data = file.read()
    if not (size := re.search(rb"\n\n-Y (\d+) \+X (\d+)\n", data[:65536])):
        raise NotImplementedError("its rows do not run from the top down")
    check_size(int(size[2]), int(size[1]))
    pixels = imagecodecs.rgbe_decode(data)
    return Raster(pixels, metadata=_linear_light(pixels))


def _exr(file: BinaryIO) -> Raster:
    import OpenEXR

    first, last = OpenEXR.File(file, header_only=True).header()["dataWindow"]
    check_size(*(last - first + 1).tolist())
    file.seek(0)
    exr = OpenEXR.File(file, separate_channels=True)
    if not exr.parts:
        raise EOFError("its pixels cannot be decoded")
    channels = exr.channels()
    if "RY" in channels:
        raise NotImplementedError("luminance and chroma channels")
    # Of a render's layers, the first that has colour.
    layer = next((name[:-1] for name in sorted(channels, key=len) if name.rpartition(".")[2] == "R"), "")
    names = [layer + band for band in "RGBYA" if layer + band in channels] or sorted(channels)
    pixels = np.dstack([channels[name].pixels for name in names])
    alpha = len(names) in (2, 4) and names[-1] == f"{layer}A"
    corners = exr.header().get("chromaticities")
    metadata = _linear_light(pixels, corners and (*corners[6:], *corners[:6]))
    return Raster(
        unpremultiplied(pixels.astype(np.float32)) if alpha else pixels, alpha, metadata, pages=len(exr.parts)
    )


_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(....)*avi[fs]",
    "HEIC": rb"....ftyp(....)*he[iv][cxms]",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM",
    "EXR": rb"v/1\x01",
    "Radiance HDR": rb"#\?(RADIANCE|RGBE)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "DDS": rb"DDS ",
    "PPM": rb"P[1-6f]\s",
    "TGA": rb".[\0\1][\1-\3\x09-\x0b].{13}[\1\x08\x0f\x10\x18\x20]",  # it has no signature, only a plausible header
}
_DECODERS: dict[str, Callable[[BinaryIO], Raster]] = {
    "PNG": _png, "JPEG": _jpeg, "WebP": _pillow("WebP"), "AVIF": _avif, "HEIC": _heic, "GIF": _pillow("Gif"),
    "BMP": _bmp, "EXR": _exr, "Radiance HDR": _radiance, "JPEG 2000": _jpeg_2000, "DDS": _pillow("Dds"),
    "PPM": _netpbm, "TGA": _pillow("Tga"),
}  # fmt: skip
