"""A picture as a JSON header and arrays, for a container."""

import math
import re
from dataclasses import replace

import numpy as np

from preshape.errors import InputError
from preshape.io.container import Arrays, Header
from preshape.io.metadata import EXIF_TAGS, MAX_PIXELS, Metadata, Resolution
from preshape.io.picture import Picture

_MAX_NAME_BYTES = 150


def pack_picture(picture: Picture) -> tuple[Header, Arrays]:
    """The arrays' names start with "picture."."""
    metadata, arrays = picture.metadata, {"picture.pixels": picture.pixels}
    if metadata.profile:
        arrays["picture.profile"] = np.frombuffer(metadata.profile, np.uint8)
    if metadata.palette is not None:
        arrays["picture.palette"] = metadata.palette
    header = {
        "name": picture.name,
        "alpha": bool(picture.alpha),
        "cicp": metadata.cicp and list(metadata.cicp),
        "white": metadata.white,
        "resolution": metadata.resolution,
        "nodata": None if metadata.nodata is None else repr(float(metadata.nodata)),  # JSON has no NaN
        "georeference": dict(metadata.georeference),
        "band_units": metadata.band_units,
        "credits": dict(metadata.credits),
    }
    return header, arrays


def unpack_picture(header: Header, arrays: Arrays) -> Picture:
    """The inverse of `pack_picture`, trusting nothing. Other keys and arrays are ignored."""
    pixels, palette = arrays.get("picture.pixels"), arrays.get("picture.palette")
    if not isinstance(header, dict) or pixels is None or not _valid_pixels(pixels):
        raise InputError("the stored picture is damaged (its pixels are missing or unusable)")
    name, alpha = header.get("name"), header.get("alpha")
    checks = {
        "name": isinstance(name, str),
        "alpha": alpha is False or (alpha is True and pixels.shape[2] > 1),
        "palette": palette is None or (palette.dtype.kind == "u" and palette.shape[1:] == (4,) and palette.size > 0),
    }
    for field, valid in checks.items():
        if not valid:
            raise InputError(f"the stored picture is damaged (its {field} is unusable)")
    try:
        metadata = _metadata(header)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"the stored picture is damaged (its metadata is unusable: {error})") from None
    profile = arrays["picture.profile"].tobytes() if "picture.profile" in arrays else None
    return Picture(pixels, bool(alpha), replace(metadata, profile=profile, palette=palette), _safe_name(str(name)))


def _metadata(header: Header) -> Metadata:
    stated = [*header["dpi"], "inch"] if header.get("dpi") else header.get("resolution")  # format 1 has only the first
    resolution = stated and Resolution(float(stated[0]), float(stated[1]), str(stated[2]))
    if resolution and not (0 < resolution.across < 1e15 and 0 < resolution.down < 1e15):
        raise ValueError(f"resolution {stated}")
    places = header.get("georeference", {})
    return Metadata(
        cicp=bytes(header["cicp"][:4]) if header.get("cicp") else None,
        white=max(int(header["white"]), 1) if header.get("white") else None,
        resolution=resolution or None,
        nodata=float(header["nodata"]) if header.get("nodata") else None,
        georeference={key: tag if isinstance(tag, str) else [+each for each in tag] for key, tag in places.items()},
        band_units=str(header.get("band_units", "")),
        credits={key: str(text) for key, text in header.get("credits", {}).items() if key in EXIF_TAGS},
    )


def _valid_pixels(pixels: np.ndarray) -> bool:
    shaped = pixels.ndim == 3 and pixels.size > 0 and math.prod(pixels.shape[:2]) <= MAX_PIXELS
    return shaped and pixels.dtype.kind in "uif" and pixels.dtype != np.float16


def _safe_name(name: str) -> str:
    """A name that cannot leave the output folder, hide a file, steer a terminal or overflow a file name."""
    name = re.sub(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|\ud800-\udfff]', "_", name)
    return name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").lstrip(". ") or "picture"
