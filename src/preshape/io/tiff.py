"""TIFF, with what ImageJ, OME and GeoTIFF add to it."""

import io
import math
import re
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from preshape.errors import InputError
from preshape.io.colour import cmyk_to_srgb, lab_to_srgb
from preshape.io.metadata import (
    CREDITS,
    EXIF_TAGS,
    Metadata,
    Raster,
    Resolution,
    check_size,
    credit_text,
    stated_resolution,
    unpremultiplied,
)

GEO_TAGS = {
    "ModelPixelScaleTag": "d", "ModelTiepointTag": "d", "ModelTransformationTag": "d", "GeoKeyDirectoryTag": "H",
    "GeoDoubleParamsTag": "d", "GeoAsciiParamsTag": "s",
}  # fmt: skip
_UNITS = {1: "", 2: "inch", 3: "cm", 4: "mm", 5: "um"}
_COLOUR_MODELS = (
    PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.MASK,
    PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB,
)  # fmt: skip
_OVERVIEW_OR_MASK = 5  # bits of a page's subfile type
_FAXES = (COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4)
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)


def decode_tiff(file: BinaryIO, as_stored: bool) -> Raster:
    """With `as_stored`, values are not turned into the tones that a viewer would show."""
    with tifffile.TiffFile(file, name="picture.tif") as tiff:
        page = tiff.pages.first
        _check_readable(page, tiff.filehandle.size)
        pages = len(tiff.pages)  # first, since only this finds a chain of pages that runs in a circle
        later = (tiff.pages.get(number).aspage() for number in range(1, min(pages, 40)))
        pages -= sum(bool(each.subfiletype & _OVERVIEW_OR_MASK) for each in later)
        if pages > 1 and (tiff.is_imagej or tiff.is_ome) and tiff.series[0].axes == "CYX":
            pixels, pages = np.moveaxis(tiff.series[0].asarray(), 0, -1), 1
        elif _needs_libtiff(page):
            file.seek(0)
            pixels = np.atleast_3d(imagecodecs.tiff_decode(file.read(), 0))[..., : page.samplesperpixel]
        else:  # planes, depth, rows, columns, samples
            planes = page.asarray(squeeze=False)
            pixels = np.moveaxis(planes[:, 0], 0, -1).reshape(*planes.shape[2:4], -1)
            pages *= planes.shape[1]
        metadata = _metadata(tiff, page, pixels.dtype)
        orientation = 1 if metadata["georeference"] else page.tags.valueof("Orientation", 1)  # as GDAL has it

    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8
    pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
    if page.photometric == PHOTOMETRIC.PALETTE:
        return Raster(
            pixels[..., :1],
            False,
            Metadata(palette=_palette(np.asarray(page.colormap)), **metadata),
            orientation,
            pages,
        )
    if not as_stored:
        pixels = _as_shown(pixels, page.photometric, bits)
    if page.photometric == PHOTOMETRIC.SEPARATED and pixels.shape[2] >= 4:
        pixels = cmyk_to_srgb(pixels, metadata.pop("profile"))
    elif page.photometric == PHOTOMETRIC.CIELAB and pixels.shape[2] >= 3:
        pixels, metadata["profile"] = lab_to_srgb(pixels), None
    elif page.photometric == PHOTOMETRIC.YCBCR and (page.compression not in _JPEGS or page.planarconfig == 2):
        pixels = np.array(Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
    # A TIFF can say that its last band is data, such as near infrared, and not opacity.
    extra = (EXTRASAMPLE.UNASSALPHA, *page.extrasamples)[-1]
    alpha = pixels.shape[2] in (2, 4) and page.samplesperpixel > 1 and extra != EXTRASAMPLE.UNSPECIFIED
    if alpha and extra == EXTRASAMPLE.ASSOCALPHA:
        pixels = unpremultiplied(pixels)
    white = (1 << bits) - 1 if 8 < bits < 16 else None
    return Raster(pixels, alpha, Metadata(white=white, **metadata), orientation, pages)


def encode_tiff(pixels: np.ndarray, alpha: bool, metadata: Metadata) -> bytes:
    bands, palette, options = pixels.shape[2], metadata.palette, dict[str, Any]()
    colours = 3 if bands - alpha >= 3 else 1
    if palette is not None:
        table = np.zeros((3, 1 << 8 * pixels.itemsize), np.uint16)
        table[:, : len(palette)] = palette[:, :3].T.astype(np.uint16) * (257 if palette.dtype == np.uint8 else 1)
        options["colormap"] = table
    if bands > colours:
        options["extrasamples"] = ["unspecified"] * (bands - colours - alpha) + ["unassalpha"] * alpha
    if metadata.resolution:
        across, down, unit = metadata.resolution
        options |= {"resolution": (across, down), "resolutionunit": {"inch": 2, "cm": 3}.get(unit, 1)}
        if unit not in ("", "inch", "cm"):  # TIFF has no other units, so ImageJ's way is the one that is read
            options["description"] = f"ImageJ=1.11a\nunit={unit}\n"
    credits = dict(metadata.credits)
    software = credits.pop("Software", False)
    texts = {EXIF_TAGS[name]: text for name, text in credits.items()}
    if metadata.nodata is not None:
        texts[42113] = f"{metadata.nodata:.17g}"
    if metadata.band_units:
        texts[42112] = f"<GDALMetadata>{metadata.band_units}</GDALMetadata>"
    tags: list[Any] = [(code, "s", 0, text.encode(), True) for code, text in texts.items()]
    for name, value in metadata.georeference.items():
        tags.append((name, GEO_TAGS[name], len(value), value.encode() if isinstance(value, str) else value, True))
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer, pixels if bands > 1 else pixels[..., 0], planarconfig="contig" if bands > 1 else None,
        photometric="palette" if palette is not None else "rgb" if colours == 3 else "minisblack",
        compression="zlib", compressionargs={"level": 1}, predictor=pixels.dtype.kind != "f" and palette is None,
        iccprofile=metadata.profile, extratags=tags, metadata=None, software=software, **options,
    )  # fmt: skip
    return buffer.getvalue()


def _check_readable(page: tifffile.TiffPage, file_size: int) -> None:
    check_size(page.imagewidth, page.imagelength)
    if page.is_dng or (page.is_reduced and page.subifds):
        raise InputError("this is a camera's raw file, whose first picture is only a preview; export a TIFF from it")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.photometric not in _COLOUR_MODELS:
        kind = (getattr(each, "name", each) for each in (page.compression, page.photometric))
        raise NotImplementedError("compression {}, colour model {}".format(*kind))
    if not page.dataoffsets or np.add(page.dataoffsets, page.databytecounts).max() > file_size:
        raise EOFError("it ends before its pixels do")


def _needs_libtiff(page: tifffile.TiffPage) -> bool:
    """tifffile misreads some faxes, and decodes neither the JPEG of 1992 nor a last strip that was padded."""
    deflated = page.compression in (COMPRESSION.DEFLATE, COMPRESSION.ADOBE_DEFLATE) and not page.is_tiled
    plain = page.bitspersample in (8, 16) and page.planarconfig == 1 and page.photometric in (1, 2)
    return page.compression in (COMPRESSION.OJPEG, *_FAXES) or (
        deflated and plain and page.imagelength % page.rowsperstrip > 0
    )


def _as_shown(pixels: np.ndarray, photometric: int, bits: int) -> np.ndarray:
    if photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        pixels[..., 0] = (1 << bits) - 1 - pixels[..., 0]
    return np.rint(pixels * np.float32(255 / ((1 << bits) - 1))).astype(np.uint8) if bits < 8 else pixels


def _palette(colormap: np.ndarray) -> np.ndarray:
    """TIFF stores 16 bits of each colour, though most palettes have only 8."""
    high, low = np.divmod(colormap.T, 256)
    if high.any() and low.any() and (low != high).any():
        return np.pad(colormap.T, ((0, 0), (0, 1)), constant_values=65535)
    return np.pad(high if high.any() else low, ((0, 0), (0, 1)), constant_values=255).astype(np.uint8)


def _metadata(tiff: tifffile.TiffFile, page: tifffile.TiffPage, dtype: np.dtype) -> dict[str, Any]:
    value = page.tags.valueof
    georeference = {name: value(name) for name in GEO_TAGS if name in page.tags}
    for name in georeference:
        if GEO_TAGS[name] != "s":
            georeference[name] = np.ravel(georeference[name]).tolist()
    credits = {name: value(code) or value("ExifTag", {}).get(name) for name, code in CREDITS.items()}
    items = re.findall(r'<Item [^>]*role="(?:scale|offset|unittype|description)".*?</Item>', value(42112, ""))
    return {
        "profile": page.iccprofile,
        "resolution": _resolution(tiff, page),
        "nodata": _nodata(value("GDAL_NODATA"), dtype),
        "georeference": georeference,
        "band_units": "".join(items),
        "credits": {name: credit_text(text) for name, text in credits.items() if isinstance(text, str | bytes)},
    }


def _nodata(text: str | None, dtype: np.dtype) -> float | None:
    if not text:
        return None
    number = float(text.replace(",", "."))
    # Writers round the lowest float32, which is the usual choice, to 6 digits or more.
    lowest = float(np.finfo(np.float32).min)
    return (
        math.copysign(lowest, number)
        if dtype == np.float32 and math.isclose(abs(number), -lowest, rel_tol=1e-5)
        else number
    )


def _resolution(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> Resolution | None:
    if tiff.is_ome and (sizes := dict(re.findall(r'PhysicalSize([XY]|XUnit)="([^"]+)"', page.description)[::-1])):
        unit = re.sub("&#181;|&#xB5;|\u00b5|\u03bc", "u", sizes.get("XUnit", "um")).replace("\u00c5", "angstrom")
        across = float(sizes.get("X", "nan"))
        return stated_resolution(1 / across, 1 / float(sizes.get("Y", across)), unit) if across else None
    if "XResolution" not in page.tags:
        return None
    unit = _UNITS.get(page.resolutionunit, "") or str((tiff.imagej_metadata or {}).get("unit", ""))
    return stated_resolution(*page.resolution, "" if unit in ("pixel", "pixels") else unit.replace("\u00b5", "u"))
