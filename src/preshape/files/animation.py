"""A loop of frames, and its files: WebP, GIF and MP4."""

import importlib.util
import io
import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyvips

from preshape.errors import InputError, MissingExtraError, OutputError
from preshape.files.atomic import ensure_writable, write_atomically
from preshape.files.picture import Picture

FRAME_RATE = 25  # a GIF counts in hundredths of a second
_LONGEST_SIDES = {".webp": 16383, ".gif": 65535, ".mp4": 16384}


def check_animation_path(path: str | os.PathLike[str], picture: Picture) -> None:
    """Stop now if an animation of this picture could not be saved there."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in _LONGEST_SIDES:
        raise InputError(f"{path}: an animation's name must end in one of {', '.join(_LONGEST_SIDES)}")
    if max(picture.size) > _LONGEST_SIDES[suffix]:
        raise InputError(f"{path}: this format holds at most {_LONGEST_SIDES[suffix]:,} pixels a side")
    if suffix == ".mp4" and picture.alpha and picture.opacity().min() < 1:
        raise InputError(f"{path}: MP4 cannot hold the transparency of {picture.name}; use .webp")
    if suffix == ".mp4" and importlib.util.find_spec("av") is None:
        raise MissingExtraError(f"{path}: MP4 needs an extra: pip install '.[video]' in a clone")
    if path.is_dir():
        raise OutputError(f"{path}: cannot be written (it is a folder)")
    ensure_writable(path.parent)


class Animation:
    """8-bit frames of one size: index it, iterate over it, or `save` it.

    The frames wait in a temporary file, since 48 frames of a 12-megapixel photo come to 1.7 GB.
    """

    def __init__(self, frames: Iterable[Picture]) -> None:
        self._spool, self._count = Path(tempfile.mkdtemp(prefix="preshape-"), "frames"), 0
        weakref.finalize(self, shutil.rmtree, self._spool.parent, ignore_errors=True)
        try:
            with self._spool.open("wb") as file:
                for frame in frames:
                    self._last = frame.eight_bit()
                    file.write(self._last.pixels.data)
                    self._count += 1
        except OSError as error:
            raise OutputError(f"{self._spool.parent}: the frames cannot be kept here ({error.strerror})") from None
        if not self._count:
            raise InputError("an animation needs at least one frame")

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Picture:
        shape = self._last.pixels.shape
        size = math.prod(shape)
        pixels = np.fromfile(self._spool, np.uint8, size, offset=range(self._count)[index] * size)
        return self._last.with_pixels(pixels.reshape(shape))

    def __iter__(self) -> Iterator[Picture]:
        return (self[index] for index in range(self._count))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write atomically, in the format that the path's suffix names. WebP keeps the profile; the rest are sRGB."""
        check_animation_path(path, self._last)
        suffix = Path(path).suffix.lower()
        try:
            data = self._mp4() if suffix == ".mp4" else self._webp() if suffix == ".webp" else self._gif()
        except pyvips.Error as error:
            raise OutputError(f"{path}: cannot be written: {' '.join(str(error).split())}") from None
        write_atomically(path, data)

    def _pages(self) -> pyvips.Image:
        height, width, bands = self._last.pixels.shape
        image = pyvips.Image.rawload(str(self._spool), width, height * self._count, bands)
        image = image.copy(interpretation="srgb" if bands > 2 else "b-w")
        image.set_type(pyvips.GValue.gint_type, "page-height", height)
        image.set_type(pyvips.GValue.gint_type, "loop", 0)
        image.set_type(pyvips.GValue.array_int_type, "delay", [1000 // FRAME_RATE] * self._count)
        if self._last.profile:
            image.set_type(pyvips.GValue.blob_type, "icc-profile-data", self._last.profile)
        return image

    def _in_srgb(self) -> "Animation":
        return Animation(Picture(np.array(frame.to_pil()), frame.alpha) for frame in self)

    def _webp(self) -> bytes:
        # WebP has no grey, so a grey profile would not describe it.
        fitting = self._in_srgb() if self._last.profile and self._last.colour_bands == 1 else self
        # With no key frames, what stands still is coded once and cannot shimmer.
        return fitting._pages().webpsave_buffer(Q=92, effort=1, kmin=0, kmax=0, keep="icc")

    def _gif(self) -> bytes:
        fitting = self._in_srgb() if self._last.profile else self
        # One palette for as long as it fits, and unchanged pixels left as they were dithered, so nothing flickers.
        return fitting._pages().gifsave_buffer(effort=4, dither=0.5, interpalette_maxerror=8, interframe_maxerror=1)

    def _mp4(self) -> bytes:
        import av
        from av.video.reformatter import Colorspace

        width, height = self._last.size
        buffer = io.BytesIO()
        with av.open(buffer, "w", format="mp4") as container:
            options = {"crf": "16", "preset": "veryfast", "colorspace": "bt709", "rc-lookahead": "0"}
            video = container.add_stream("libx264", FRAME_RATE, options)
            # Players need 4:2:0, which needs even sides.
            video.width, video.height, video.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            for frame in self:
                pixels = np.pad(np.array(frame.to_pil())[..., :3], ((0, height % 2), (0, width % 2), (0, 0)), "edge")
                coded = av.VideoFrame.from_ndarray(pixels, "rgb24")
                container.mux(video.encode(coded.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709)))
            container.mux(video.encode())
        return buffer.getvalue()
