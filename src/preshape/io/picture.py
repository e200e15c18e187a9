"""The picture type: exact pixels as they were stored, and the view from 0 to 1 that analysis works on."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from preshape.errors import InputError
from preshape.io.atomic import write_atomically
from preshape.io.colour import to_srgb
from preshape.io.encoding import FORMATS, LOSSY, encode, format_for
from preshape.io.metadata import Metadata
from preshape.io.palette import few_colours
from preshape.io.scaling import missing_values, to_unit, value_range

_BACKDROP = 0.5


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels of shape (height, width, bands), with what is needed to write them back faithfully."""

    pixels: np.ndarray
    alpha: bool = False
    """Whether the last band is opacity."""
    metadata: Metadata = field(default_factory=Metadata)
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
    def profile(self) -> bytes | None:
        return self.metadata.profile

    @property
    def dpi(self) -> tuple[float, float] | None:
        return self.metadata.dpi

    @property
    def indexed(self) -> bool:
        """Whether the pixels are indices into a palette, as a label map's are."""
        return self.metadata.palette is not None and self.pixels.shape[2] == 1

    @property
    def colour_bands(self) -> int:
        """How many of the first bands are shown: 1 for grey, 3 for colour."""
        return 3 if self.pixels.shape[2] - self.alpha >= 3 else 1

    @cached_property
    def missing(self) -> np.ndarray | None:
        """Of each value, whether nothing was measured there. None if nothing is missing."""
        return missing_values(self.pixels, self.metadata.nodata)

    @cached_property
    def swatches(self) -> np.ndarray | None:
        """(n, bands): all the colours, if there are so few that a sample must have no others."""
        return few_colours(self.pixels)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The stored values that stand for black and for white."""
        shown = np.s_[..., : self.colour_bands]
        if self.pixels.dtype == np.uint16 and (self.metadata.white or self.profile):
            return 0, self.metadata.white or 65535
        black, white = value_range(
            self.pixels[shown] if self.missing is None else self.pixels[shown][~self.missing[shown]]
        )
        return (0, 1) if self.profile and self.pixels.dtype.kind == "f" and white < 1 else (black, white)

    @cached_property
    def _bridged(self) -> np.ndarray:
        from scipy import ndimage

        pixels = self.pixels.copy()
        for band, missing in enumerate(np.moveaxis(np.asarray(self.missing), 2, 0)):
            nearest = ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)
            pixels[..., band] = 0 if missing.all() else pixels[..., band][tuple(nearest)]
        return pixels

    def measured(self) -> np.ndarray:
        """The pixels with each missing value replaced by the nearest measured one, so that they can be mixed."""
        return self.pixels if self.missing is None else self._bridged

    def with_pixels(self, pixels: np.ndarray) -> Picture:
        return replace(self, pixels=pixels)

    def with_metadata(self, **changes: Any) -> Picture:
        return replace(self, metadata=replace(self.metadata, **changes))

    def placed(self, origin: tuple[int, int] | None) -> Picture:
        """See `Metadata.placed`."""
        return replace(self, metadata=self.metadata.placed(origin))

    def with_mixed(self, mixed: np.ndarray, copy: Callable[[np.ndarray], np.ndarray]) -> Picture:
        """With values `mixed` from `measured()`, but no-data wherever `copy` moves it, and nowhere else."""
        if self.missing is None:
            return self.with_pixels(mixed)
        exact = copy(self.missing) | (mixed == self.metadata.nodata)
        return self.with_pixels(np.where(exact, copy(self.pixels), mixed))

    def blank(self) -> np.ndarray:
        """(H, W): the pixels that are transparent, even partly, or hold no data."""
        blank = self.opacity()[..., 0] < 1
        if self.missing is not None:  # in an 8-bit photo, one band may hit the no-data value by chance
            blank |= self.missing.any(2) if self.pixels.dtype.kind == "f" else self.missing.all(2)
        return blank

    def colours(self, value_range: tuple[float, float] | None = None) -> np.ndarray:
        """Float32 (height, width, 1 or 3) in 0..1. What is transparent or missing is shown as mid grey.

        Pass the source's `value_range` to put a crop or a sample of it on the source's scale.
        """
        if self.indexed:
            return self.expanded().colours()
        colours = self._opaque_colours(value_range or self.value_range)
        if self.alpha:
            colours += (1 - self.opacity()) * (_BACKDROP - colours)
        return colours

    def opacity(self) -> np.ndarray:
        """Float32 (height, width, 1) in 0..1; all ones without alpha."""
        if not self.alpha:
            return np.ones((*self.pixels.shape[:2], 1), np.float32)
        band = np.nan_to_num(self.pixels[..., -1:])
        return to_unit(band, *value_range(band) if band.max() > 1 else (0, 255 if band.dtype.kind == "u" else 1))

    def from_colours(self, array: np.ndarray) -> Picture:
        """The inverse of `colours`, for an array of any size. Alpha and extra bands are dropped."""
        black, white = self.value_range
        values = np.clip(array, 0, 1, dtype=np.result_type(np.float32, self.pixels.dtype))
        values *= white - black
        values += black
        if self.pixels.dtype.kind != "f":
            np.rint(values, out=values)
        pixels = values.astype(self.pixels.dtype, copy=False)
        return Picture(pixels, False, replace(self.metadata, palette=None), self.name)

    def expanded(self) -> Picture:
        """With colours in place of indices."""
        if (palette := self.metadata.palette) is None or not self.indexed:
            return self
        pixels = palette.take(self.pixels[..., 0], 0, mode="clip")
        alpha = bool(pixels[..., 3].min() < np.iinfo(palette.dtype).max)
        return replace(self, pixels=pixels[..., : 3 + alpha], alpha=alpha).with_metadata(nodata=None)

    def eight_bit(self, srgb: bool = False) -> Picture:
        """The shown bands and alpha as uint8, in the picture's own colour space unless `srgb`.

        A float picture's space is linear light, which 8 bits are too few for, so it becomes sRGB in any case.
        """
        if self.indexed:
            return self.expanded().eight_bit(srgb)
        pixels, profile = self.pixels, self.profile
        shown = pixels[..., : self.colour_bands] if pixels.dtype == np.uint8 else self._opaque_colours(self.value_range)
        if profile and (srgb or pixels.dtype.kind == "f"):
            # Viewers show the plain values when a profile is damaged or is for other bands.
            with contextlib.suppress(imagecodecs.CmsError):
                shown = to_srgb(shown, profile)
            profile = None
        if shown.dtype != np.uint8:
            shown = np.rint(shown * 255).astype(np.uint8)
        if self.alpha:
            shown = np.dstack([shown, np.rint(self.opacity() * 255).astype(np.uint8)])
        metadata = Metadata(profile=profile, resolution=self.metadata.resolution, credits=self.metadata.credits)
        return Picture(shown, self.alpha, metadata, self.name)

    def digest(self) -> str:
        """A hash of the content. The name and the metadata do not enter it, but for what changes the view."""
        digest = hashlib.sha256(f"{self.pixels.shape} {self.pixels.dtype} {bool(self.alpha)}".encode())
        if self.pixels.dtype != np.uint8 or self.missing is not None:
            digest.update(f"{self.value_range} {self.metadata.nodata}".encode())
        digest.update(self.pixels.data)
        return digest.hexdigest()

    def to_pil(self) -> Image.Image:
        """An 8-bit sRGB image for viewing: RGB, or RGBA if the picture has alpha."""
        shown = self.eight_bit(srgb=True)
        image = Image.fromarray(shown.pixels if shown.pixels.shape[2] > 1 else shown.pixels[..., 0])
        return image.convert("RGB" + "A" * shown.alpha)

    def suffix(self, format: str | None = None) -> str:
        """Of the format, if it can hold the picture. By default ".png", or ".tif" where PNG would lose anything."""
        return FORMATS[format_for(self.pixels, self.alpha, self.metadata, format)]

    def encode(self, suffix: str) -> bytes:
        """The bytes of a file. PNG and TIFF are exact; JPEG, WebP and AVIF are lossy and 8-bit."""
        format = format_for(self.pixels, self.alpha, self.metadata, suffix)
        # WebP and AVIF are written in colour, which a grey profile would not describe.
        fitting = self.eight_bit(srgb=format != "jpeg" and self.colour_bands == 1) if format in LOSSY else self
        return encode(fitting.pixels, fitting.alpha, fitting.metadata, format)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write atomically, in the format that the path's suffix names."""
        try:
            data = self.encode(Path(path).suffix)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        write_atomically(path, data)

    def _opaque_colours(self, value_range: tuple[float, float]) -> np.ndarray:
        shown = np.s_[..., : self.colour_bands]
        if self.missing is None:
            return to_unit(self.pixels[shown], *value_range)
        colours = to_unit(np.where(self.missing[shown], 0, self.pixels[shown]), *value_range)
        colours[self.missing[shown] if colours.shape[2] == 1 else self.blank()] = _BACKDROP
        return colours


PictureLike = str | os.PathLike[str] | Image.Image | np.ndarray | Picture
