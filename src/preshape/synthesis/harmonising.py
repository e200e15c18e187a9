"""Set a paste into a picture. One from elsewhere is given the picture's tones and grain."""

import numpy as np
from scipy import ndimage

from preshape.io.picture import Picture
from preshape.synthesis.kernel import Array
from preshape.synthesis.pyramid import resized
from preshape.synthesis.rendering import render
from preshape.synthesis.source_map import SourceMap

LOOK = 0.3  # how far its tones move toward the picture's


def harmonised(
    picture: Picture, edited: Array, pasted: Array, grain_size: int, seed: int, foreign: bool = True
) -> Picture:
    """`picture` with the `pasted` part of `edited` set into it. Only a `foreign` one takes its look."""
    colours, (height, width) = picture.colours(), pasted.shape
    inside, everywhere = edited[pasted], colours[::grain_size, ::grain_size].reshape(-1, colours.shape[2])
    spread = ((everywhere.std(0) + 0.02) / (inside.std(0) + 0.02)).clip(0.5, 1.5)
    matched = (inside - inside.mean(0)) * spread + everywhere.mean(0)
    grain = colours - ndimage.gaussian_filter(colours, (1, 1, 0))
    usual = 2 * np.median(np.abs(grain[::grain_size, ::grain_size]))  # more than that is an edge, and not grain
    shift = np.random.default_rng(seed).integers(height * width)
    grain = grain.reshape(height * width, -1).take(np.flatnonzero(pasted) + shift, 0, mode="wrap").clip(-usual, usual)
    both = np.concatenate([colours, edited])
    both[height:][pasted] = inside + foreign * (LOOK * (matched - inside) + grain)
    # As two pieces of one map, so that a faint border round the paste is blended as any seam is.
    two_pieces = SourceMap(
        pasted.astype(np.int32), np.array([[0, 0, 0, 0], [0, 0, height, 0]]), ~pasted, (2 * height, width)
    )
    blended = render(two_pieces, both, np.concatenate([np.ones_like(pasted), pasted]))
    depth = ndimage.distance_transform_edt(pasted[::grain_size, ::grain_size]).astype(np.float32)
    depth = resized(depth[..., None], (height, width))
    # The middle keeps its own colours, and the outline is softened.
    blended += (1 - np.exp(-((2 * depth / depth.max()) ** 2))) * (both[height:] - blended)
    blended += (1 - depth / 3).clip(0) * (colours - blended)
    pixels = picture.pixels.copy()
    pixels[..., : picture.colour_bands][pasted] = picture.from_colours(blended).pixels[pasted]
    return picture.with_pixels(pixels)
