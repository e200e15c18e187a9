"""The picture type: exact pixels as they were stored, and the 0..1 view that the networks see."""

import contextlib
import hashlib
import io
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image, ImageCms

MAX_PIXELS = 100_000_000
_SENSOR_MAXIMA = (255, 1023, 4095, 16383, 65535)
_BACKDROP = 0.5


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels of shape (height, width, bands), with what is needed to write them back faithfully."""

    pixels: np.ndarray
    alpha: bool = False
    """Whether the last band is opacity."""
    profile: bytes | None = None
    """The ICC profile that the values are in."""
    dpi: tuple[float, float] | None = None
    palette: bytes | None = None
    """RGB triples, for a label map whose pixels are indices."""
    name: str = "picture"

    def __post_init__(self) -> None:
        pixels = self.pixels[..., None] if self.pixels.ndim == 2 else self.pixels
        object.__setattr__(self, "pixels", np.ascontiguousarray(pixels))

    def __repr__(self) -> str:
        height, width, bands = self.pixels.shape
        return f"<Picture {self.name!r}, {width}x{height}, {bands} x {self.pixels.dtype}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype=dtype, copy=copy)

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def colour_bands(self) -> int:
        """How many of the first bands are shown: 1 for grey, 3 for colour."""
        return 3 if self.pixels.shape[2] - self.alpha >= 3 else 1

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The stored values that stand for black and for white."""
        return _value_range(self.pixels[..., : self.colour_bands])

    def with_pixels(self, pixels: np.ndarray) -> "Picture":
        """The same kind of picture with other pixels. A palette stays only while they can index it."""
        return replace(self, pixels=pixels, palette=self.palette if pixels.dtype == np.uint8 else None)

    def colours(self, value_range: tuple[float, float] | None = None) -> np.ndarray:
        """Float32 (height, width, 1 or 3) in 0..1, with transparent pixels shown over mid grey.

        Pass the source's `value_range` to put a crop or a sample of it on the source's scale.
        """
        colours = self._opaque_colours(value_range or self.value_range)
        if self.alpha:
            transparency = 1 - self.opacity()
            colours += transparency * (_BACKDROP - colours)
        return colours

    def opacity(self) -> np.ndarray:
        """Float32 (height, width, 1) in 0..1; all ones without alpha."""
        if not self.alpha:
            return np.ones((*self.pixels.shape[:2], 1), np.float32)
        band = self.pixels[..., -1:]
        return _to_unit(band, _value_range(band) if band.max() > 1 else (0, 255 if band.dtype.kind == "u" else 1))

    def from_colours(self, array: np.ndarray) -> "Picture":
        """The inverse of `colours`, for an array of any size. Alpha and extra bands are dropped."""
        black, white = self.value_range
        values = np.clip(array, 0, 1, dtype=np.float32)
        values *= white - black
        values += black
        if self.pixels.dtype.kind != "f":
            np.rint(values, out=values)
        return replace(self, pixels=values.astype(self.pixels.dtype, copy=False), alpha=False, palette=None)

    def eight_bit(self) -> "Picture":
        """The shown bands and alpha as uint8, still in the picture's own colour space."""
        if (
            self.pixels.dtype == np.uint8
            and not self.palette
            and self.pixels.shape[2] == self.colour_bands + self.alpha
        ):
            return self
        values = self._opaque_colours(self.value_range)
        if self.alpha:
            values = np.concatenate([values, self.opacity()], axis=2)
        values *= 255
        return replace(self, pixels=np.rint(values, out=values).astype(np.uint8), palette=None)

    def digest(self) -> str:
        """A hash of the content. The name, the profile and the DPI do not enter it."""
        digest = hashlib.sha256(f"{self.pixels.shape} {self.pixels.dtype} {bool(self.alpha)}".encode())
        digest.update(self.pixels.data)
        return digest.hexdigest()

    def to_pil(self) -> Image.Image:
        """An 8-bit sRGB image for viewing: RGB, or RGBA if the picture has alpha."""
        shown = self.eight_bit()
        image = Image.fromarray(shown.pixels[..., :3] if shown.colour_bands == 3 else shown.pixels[..., 0])
        if self.profile:
            # Viewers show the plain values when a profile is damaged or is for other bands.
            with contextlib.suppress(ImageCms.PyCMSError):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, io.BytesIO(self.profile), srgb, outputMode="RGB") or image
        image = image.convert("RGB")
        image.info.clear()
        if self.alpha:
            image.putalpha(Image.fromarray(shown.pixels[..., -1]))
        return image

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture in the format that the path's suffix names."""
        from preshape.files.writing import write_picture  # Imported late, as that module needs this one.

        write_picture(self, path)

    def _opaque_colours(self, value_range: tuple[float, float]) -> np.ndarray:
        if self.palette:
            table = np.frombuffer(self.palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3)
            return _to_unit(table, (0, 255))[self.pixels[..., 0]]
        return _to_unit(self.pixels[..., : self.colour_bands], value_range)


PictureLike = str | os.PathLike[str] | Image.Image | np.ndarray | Picture


def _to_unit(values: np.ndarray, value_range: tuple[float, float]) -> np.ndarray:
    black, white = value_range
    unit = values.astype(np.float32, order="C")
    if black:
        unit -= black
    unit /= white - black
    return unit if values.dtype == np.uint8 else np.clip(unit, 0, 1, out=unit)


def _value_range(values: np.ndarray) -> tuple[float, float]:
    """Files do not say how much of their type they use, so it is read from the values."""
    if values.dtype == np.uint8:
        return 0, 255
    low, high = float(values.min()), float(values.max())
    if values.dtype == np.uint16:
        # Multiples of 257 are 8-bit values widened, however dark they are.
        if high > _SENSOR_MAXIMA[-2] or not (values % 257).any():
            return 0, 65535
        return 0, next(maximum for maximum in _SENSOR_MAXIMA if high <= maximum)
    # A tiny span is a measurement, such as heights in metres, and not a dark picture.
    if low >= 0 and high <= 1 and not 0 < high - low < 0.02:
        return 0, 1
    if low >= 0 and 1 < high <= 255 and (values == np.rint(values)).all():
        return 0, 255
    return (low, high) if low < high else (min(low, 0), max(high, 0))
