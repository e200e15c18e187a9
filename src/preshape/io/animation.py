"""A loop of frames, and its files: WebP, GIF and MP4."""

import importlib.util
import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from preshape.errors import InputError, MissingExtraError, OutputError
from preshape.io.atomic import write_atomically
from preshape.io.destination import signature
from preshape.io.encoding import exif_of
from preshape.io.picture import Picture

FRAME_RATE = 25  # a GIF counts in hundredths of a second
_LONGEST_SIDES = {".webp": 16383, ".gif": 65535, ".mp4": 16384}
_CLEAR = 255  # a GIF's transparent index


def animation_suffix(picture: Picture, format: str | None) -> str:
    """Of the format, by default WebP, if it can hold an animation of this picture."""
    suffix = "." + ("webp" if format is None else format).lower().removeprefix(".")
    if suffix not in _LONGEST_SIDES:
        raise InputError(f"an animation's name must end in one of {', '.join(_LONGEST_SIDES)}")
    if max(picture.size) > _LONGEST_SIDES[suffix]:
        raise InputError(f"{suffix} holds at most {_LONGEST_SIDES[suffix]:,} pixels a side")
    if suffix == ".mp4" and picture.alpha and picture.opacity().min() < 1:
        raise InputError(f"MP4 cannot hold the transparency of {picture.name}; use .webp")
    if suffix == ".mp4" and importlib.util.find_spec("av") is None:
        raise MissingExtraError("MP4 needs an extra: pip install '.[video]' in a clone")
    return suffix


class Animation:
    """8-bit frames of one size: index it, iterate over it, or `save` it.

    The frames wait on the disk, since 48 frames of a 12-megapixel photo come to 1.7 GB. Their file has no name, so
    it goes with this object or with the process, however that ends.
    """

    def __init__(self, frames: Iterable[Picture], mark: str = "") -> None:
        self.mark, count = mark, 0
        try:
            with tempfile.TemporaryFile() as spool:
                for frame in frames:
                    self._last = frame.eight_bit()
                    spool.write(self._last.pixels.data)
                    count += 1
                if not count:
                    raise InputError("an animation needs at least one frame")
                spool.flush()
                self._frames = np.memmap(spool, np.uint8, "r", shape=(count, *self._last.pixels.shape))
        except OSError as error:
            raise OutputError(f"{tempfile.gettempdir()}: the frames cannot be kept here ({error.strerror})") from None

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Picture:
        return self._last.with_pixels(np.array(self._frames[index]))

    def __iter__(self) -> Iterator[Picture]:
        return (self[index] for index in range(len(self)))

    def encode(self, suffix: str) -> bytes:
        """The bytes of a file. WebP keeps the profile; the rest are sRGB."""
        buffer = io.BytesIO()
        {".mp4": self._mp4, ".webp": self._webp, ".gif": self._gif}[animation_suffix(self._last, suffix)](buffer)
        return buffer.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write atomically, in the format that the path's suffix names."""
        write_atomically(path, self.encode(Path(path).suffix))

    def _webp(self, file: io.BytesIO) -> None:
        # WebP has no grey, so a grey profile would not describe it.
        profile = self._last.profile if self._last.colour_bands == 3 else None
        credits = {**self._last.metadata.credits, "Software": signature(self.mark)}
        exif = exif_of(self._last.with_metadata(credits=credits).metadata)
        # With no key frames, what stands still is coded once and cannot shimmer.
        _Frames(self, srgb=profile is None).save(
            file, "webp", save_all=True, duration=1000 // FRAME_RATE, loop=0, quality=92, method=1, kmin=0, kmax=0,
            icc_profile=profile, exif=exif,
        )  # fmt: skip

    def _gif(self, file: io.BytesIO) -> None:
        """One palette, and unchanged pixels left as they were dithered, so that nothing flickers."""
        some = (self[index].to_pil().convert("RGB") for index in range(0, len(self), len(self) // 4 + 1))
        colours = Image.fromarray(np.vstack([np.asarray(each) for each in some])).quantize(_CLEAR)
        palette = (colours.getpalette() or [])[: 3 * _CLEAR]
        frames, shown, indices = [], None, None
        for frame in map(Picture.to_pil, self):
            pixels = np.array(frame)
            fresh = np.array(frame.convert("RGB").quantize(palette=colours))
            if shown is not None and indices is not None:
                fresh = np.where((pixels == shown).all(2), indices, fresh)
            shown, indices = pixels, np.where(pixels[..., -1] < 128, _CLEAR, fresh) if self._last.alpha else fresh
            frames.append(Image.fromarray(indices))
            frames[-1].putpalette(bytes(palette).ljust(768, b"\0"))
        clear = {"transparency": _CLEAR, "disposal": 2} if self._last.alpha else {}
        frames[0].save(
            file, "gif", save_all=True, append_images=frames[1:], duration=1000 // FRAME_RATE, loop=0, optimize=False,
            comment=signature(self.mark), **clear,
        )  # fmt: skip

    def _mp4(self, file: io.BytesIO) -> None:
        import av
        from av.video.reformatter import Colorspace

        width, height = self._last.size
        with av.open(file, "w", format="mp4") as container:
            container.metadata["comment"] = signature(self.mark)
            options = {"crf": "16", "preset": "veryfast", "colorspace": "bt709", "rc-lookahead": "0"}
            video = container.add_stream("libx264", FRAME_RATE, options)
            # Players need 4:2:0, which needs even sides.
            codec = video.codec_context
            codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            for frame in self:
                pixels = np.pad(np.array(frame.to_pil())[..., :3], ((0, height % 2), (0, width % 2), (0, 0)), "edge")
                coded = av.VideoFrame.from_ndarray(pixels, "rgb24")
                container.mux(video.encode(coded.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709)))
            container.mux(video.encode())


class _Frames(Image.Image):
    """An animation as one PIL image that loads a frame at a time. A list of images would hold them all."""

    def __init__(self, animation: Animation, srgb: bool) -> None:
        super().__init__()
        self._animation, self._srgb, self.n_frames = animation, srgb, len(animation)
        self.seek(0)

    def seek(self, frame: int) -> None:
        if frame >= self.n_frames:
            raise EOFError
        picture = self._animation[frame]
        image = picture.to_pil() if self._srgb else Image.fromarray(picture.pixels)
        image.load()
        self.im, self._mode, self._size, self._index = image.im, image.mode, image.size, frame

    def tell(self) -> int:
        return self._index
