"""Keep a picture of few colours to those colours."""

import numpy as np

from preshape.parallel import in_bands
from preshape.synthesis.kernel import Array, kernel


def snapped(pixels: Array, colours: Array | None) -> Array:
    """Each 8-bit pixel as the nearest of the (n, bands) colours, if any are given. There are at most 256."""
    if colours is None:
        return pixels
    pixels, nearest = np.ascontiguousarray(pixels), np.empty(pixels.shape[:2], np.uint8)
    bands = np.ascontiguousarray(colours.T, np.int32)
    in_bands(lambda top, bottom: _nearest(pixels[top:bottom], bands, nearest[top:bottom]), *nearest.shape)
    return colours.take(nearest, axis=0)


@kernel
def _nearest(pixels: Array, bands: Array, nearest: Array) -> None:
    # A remembered answer is a colour's bytes and then its number.
    remembered = np.full(1 << 16, -1, np.int64)
    keys = np.empty(bands.shape[1], np.int32)  # a squared distance, and then a number
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            code = 0
            for band in range(len(bands)):
                code = code << 8 | pixels[y, x, band]
            slot = code % 65521
            if remembered[slot] >> 8 != code:
                for k in range(len(keys)):
                    keys[k] = k
                for band in range(len(bands)):
                    value = np.int32(pixels[y, x, band])
                    for k in range(len(keys)):
                        step = np.int32(bands[band, k] - value)
                        keys[k] += np.int32(step * step) << 8
                least = keys[0]
                for k in range(len(keys)):
                    least = min(least, keys[k])
                remembered[slot] = code << 8 | least & 255
            nearest[y, x] = remembered[slot] & 255
