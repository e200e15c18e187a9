"""Normal maps: a unit vector at each pixel, with x to the right, z toward the viewer, and y either up or down."""

from collections.abc import Callable

import numpy as np

from preshape.io.picture import Picture
from preshape.synthesis.atlas import View
from preshape.synthesis.kernel import Array
from preshape.synthesis.warping import stored


def normalised(picture: Picture) -> Picture:
    """Blending two unit vectors gives a shorter one."""
    (middle, radius), pixels = _encoding(picture.pixels), picture.pixels.copy()
    vectors = pixels[..., :3] - np.float32(middle)
    vectors *= radius / np.sqrt(np.einsum("yxc,yxc->yx", vectors, vectors)).clip(1e-6)[..., None]
    pixels[..., :3] = stored(vectors + np.float32(middle), pixels.dtype)
    return picture.with_pixels(pixels)


def turning(picture: Picture) -> Callable[[Array, View], Array]:
    """What turns the vectors of this map as a view turns its pixels."""
    twice = np.array(2 * _encoding(picture.pixels)[0]).astype(picture.pixels.dtype)
    upward = points_up(picture.pixels)

    def turned(pixels: Array, view: View) -> Array:
        x, y = twice - pixels[..., 0] if view.mirrored else pixels[..., 0], pixels[..., 1]
        for _ in range(view.turns):
            x, y = (twice - y, x) if upward else (y, twice - x)
        return np.dstack([x, y, pixels[..., 2:]])

    return turned


def points_up(pixels: Array) -> bool:
    """Whether y is up, as in OpenGL, and not down, as in DirectX. Only one of them gives slopes with no curl."""
    x, y = np.moveaxis(pixels[:512, :512, :2].astype(np.float32), 2, 0)
    return bool((np.gradient(x, axis=0) * np.gradient(y, axis=1)).sum() <= 0)


def _encoding(pixels: Array) -> tuple[float, float]:
    """The stored value of 0, and how far 1 lies from it."""
    if pixels.dtype.kind == "u":
        return (half := np.iinfo(pixels.dtype).max / 2), half
    return (0, np.iinfo(pixels.dtype).max if pixels.dtype.kind == "i" else 1) if pixels.min() < -0.05 else (0.5, 0.5)
