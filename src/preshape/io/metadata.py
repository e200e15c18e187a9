"""What a file says about its pixels: colour space, scale, place on the map, and credits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from preshape.errors import InputError

MAX_PIXELS = 100_000_000
# The EXIF fields that `keep_metadata` keeps. The rest can give away a place, or a thumbnail of what was removed.
CREDITS = {"Artist": 315, "Copyright": 33432, "DateTime": 306, "DateTimeOriginal": 36867, "OffsetTimeOriginal": 36881}
EXIF_TAGS = CREDITS | {"Software": 305}
_UNITS_IN_A_METRE = {"inch": 1 / 0.0254, "m": 1, "cm": 100, "mm": 1e3, "micron": 1e6, "microns": 1e6, "um": 1e6}
_UNITS_IN_A_METRE |= {"\\u00B5m": 1e6, "nm": 1e9}  # the first is how ImageJ spells micrometres
_METRE = 9001  # in a GeoTIFF's keys


class Resolution(NamedTuple):
    """Pixels in one `unit`. With an empty unit, only their ratio means anything."""

    across: float
    down: float
    unit: str = "inch"


@dataclass(frozen=True, eq=False, kw_only=True)
class Metadata:
    profile: bytes | None = None
    """The ICC profile that the values are in."""
    cicp: bytes | None = None
    """The same colour space in the four codes of ITU-T H.273, which can describe HDR where a profile cannot."""
    palette: np.ndarray | None = None
    """(n, 4) RGBA. One band indexes it. Colours that all come from it are written as indices."""
    white: int | None = None
    """The value of white, where the file states its depth."""
    resolution: Resolution | None = None
    nodata: float | None = None
    """The value that stands where nothing was measured."""
    georeference: Mapping[str, Any] = field(default_factory=dict)
    """A GeoTIFF's tags, by tifffile's names."""
    band_units: str = ""
    """GDAL's XML items for the bands' scale, offset, unit and name."""
    credits: Mapping[str, str] = field(default_factory=dict)
    """By the names in EXIF_TAGS."""

    @property
    def dpi(self) -> tuple[float, float] | None:
        if self.resolution is None or self.resolution.unit not in _UNITS_IN_A_METRE:
            return None
        inch = _UNITS_IN_A_METRE[self.resolution.unit] / _UNITS_IN_A_METRE["inch"]
        return self.resolution.across * inch, self.resolution.down * inch

    def placed(self, origin: tuple[int, int] | None) -> Metadata:
        """For a picture in which this one's corner lies at `origin` (top, left), or with None nowhere on the map."""
        if not self.georeference or origin == (0, 0):
            return self
        if origin is None:
            return replace(self, georeference={}, resolution=_ground_resolution(self.georeference))
        return replace(self, georeference=_shifted(self.georeference, *origin))

    def scaled(self, zoom: float) -> Metadata:
        """For a rearranged picture whose pixels are 1 / `zoom` as large."""
        loose = self.placed(None)
        if loose.resolution is None:
            return loose
        across, down, unit = loose.resolution
        return replace(loose, resolution=Resolution(across * zoom, down * zoom, unit))


class Raster(NamedTuple):
    """What a decoder gives and an encoder takes."""

    pixels: np.ndarray
    alpha: bool = False
    metadata: Metadata = Metadata()
    orientation: int = 1  # EXIF's
    pages: int = 1


def check_size(width: int, height: int) -> None:
    """Decoders call this on a file's header, before they allocate anything."""
    if width * height > MAX_PIXELS:
        raise InputError(f"{width}x{height} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if width * height <= 0:
        raise InputError(f"{width}x{height} has no pixels")


def stated_resolution(across: float, down: float, unit: str) -> Resolution | None:
    """None for what writers put where they know no resolution."""
    if not (0 < across < 1e15 and 0 < down < 1e15):
        return None
    if unit == "inch":  # PNG and BMP store whole pixels per metre, so 300 comes back as 299.9994
        across, down = (
            round(each) if each >= 1 and abs(each - round(each)) < 0.02 else each for each in (across, down)
        )
    if across == down and (not unit or (unit, across) in (("inch", 72), ("inch", 1))):
        return None
    return Resolution(float(across), float(down), unit)


def unpremultiplied(pixels: np.ndarray) -> np.ndarray:
    """Colours that were stored multiplied by the last band, as plain colours."""
    full = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    colours, opacity = pixels[..., :-1], pixels[..., -1:] / np.float32(full)
    plain = colours / np.where(opacity > 0, opacity, 1)
    return np.dstack([(plain if full == 1 else np.rint(plain).clip(0, full)).astype(pixels.dtype), pixels[..., -1]])


def credit_text(stored: str | bytes) -> str:
    """EXIF's text is ASCII by its standard, and UTF-8 or Latin-1 in practice."""
    try:
        return (stored if isinstance(stored, bytes) else stored.encode("latin-1")).decode().strip("\0 ")
    except UnicodeError:
        return (stored.decode("latin-1") if isinstance(stored, bytes) else stored).strip("\0 ")


def _ground_resolution(tags: Mapping[str, Any]) -> Resolution | None:
    keys = np.reshape(tags.get("GeoKeyDirectoryTag", ()), (-1, 4))
    values = dict(zip(keys[:, 0].tolist(), keys[:, 3].tolist(), strict=True))
    unit = {_METRE: "m", 9002: "ft", 9003: "ft"}.get(values.get(3076, _METRE if values.get(1024) == 1 else 0), "")
    if "ModelTransformationTag" in tags:
        across, down = np.hypot(*np.reshape(tags["ModelTransformationTag"], (4, 4))[:2, :2])
    else:
        across, down = np.abs(tags.get("ModelPixelScaleTag", (0, 0))[:2])
    unit = "degree" if values.get(1024) == 2 else unit
    return stated_resolution(1 / across, 1 / down, unit) if across and down else None


def _shifted(tags: Mapping[str, Any], top: int, left: int) -> dict[str, Any]:
    moved = dict(tags)
    if "ModelTransformationTag" in tags:
        matrix = np.array(tags["ModelTransformationTag"], float).reshape(4, 4)
        matrix[:, 3] -= matrix[:, :2] @ (left, top)
        moved["ModelTransformationTag"] = matrix.ravel().tolist()
    if "ModelTiepointTag" in tags:
        points = np.array(tags["ModelTiepointTag"], float).reshape(-1, 6)
        if "ModelPixelScaleTag" in tags:
            points[:, 3:5] += np.multiply(tags["ModelPixelScaleTag"][:2], (-left, top))
        else:
            points[:, :2] += (left, top)
        moved["ModelTiepointTag"] = points.ravel().tolist()
    return moved
