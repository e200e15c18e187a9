"""Complete a canvas of which a part is known, by guided patch synthesis. The guide is that part, run on smoothly."""

import numpy as np
from scipy import ndimage

from preshape.synthesis.interpolation import interpolated
from preshape.synthesis.kernel import Array
from preshape.synthesis.patch_synthesis import Scale, with_grain
from preshape.synthesis.poisson import membrane
from preshape.synthesis.pyramid import grown, halve, resized
from preshape.synthesis.repetition import repeated

GUIDE = 1.0, 1.0, 1.0, 3.0  # the weights of its colours and its grain
TRUST = 1.5, 8.0  # in a smooth guide, and in a pattern
# The cost of a source that is a whole picture away, down and across.
DISTANCES = {"auto": (0.03, 0.01), "scene": (0.08, 0.01), "texture": (0.01, 0.01)}
PATTERN_PLACES = 40_000  # at most, on the scale where a pattern is looked for
MOST_PLACES = 300_000  # that are synthesised. Where there are more, a coarser field is enlarged


def finest_level(places: int, most: int = MOST_PLACES) -> int:
    return max(int(np.ceil(np.log(max(places, 1) / most) / np.log(4))), 0)


def scales_of(
    colours: Array, known: Array, usable: Array, halvings: int, distance: Array, *,
    trust: Array | float = 1, blur: float = 1, prices: Array | float = 0, patterns: bool = False,
) -> list[Scale]:  # fmt: skip
    """From that many halvings up to the arrays' own scale.

    `distance` is for one pixel of that scale, and `blur` is the guide's, in pixels of the two coarsest. With
    `patterns`, a regular one is looked for, and run on.
    """
    values = with_grain(colours, known)
    values[..., 3:] = membrane(values[..., 3:], ~grown(~known, 1))
    planes = (np.broadcast_to(each, known.shape).astype(np.float32) for each in (known, usable, trust, prices))
    layers = [[values * known[..., None], *planes]]
    pattern = None
    for _ in range(halvings):
        sums, share, allowed = layers[-1][:3]
        if patterns and share.size <= PATTERN_PLACES:  # coarser scales would blur a pattern away, so it starts here
            patterns, there = False, share > share.max() / 2
            if pattern := repeated(membrane(sums / share.clip(1e-6)[..., None], there), there, allowed > 0.99):
                break
        layers.append([halve(each) for each in layers[-1]])
    scales: list[Scale] = []
    for level, (sums, share, allowed, weights, costs) in reversed(list(enumerate(layers))):
        values, there = sums / share.clip(1e-6)[..., None], share > share.max() / 2
        if len(scales) < 2 - bool(pattern):
            values = interpolated(*pattern or (values, there))
            guide = ndimage.gaussian_filter(values, (blur, blur, 0)) * np.array(GUIDE, np.float32)
        else:
            values, guide = membrane(values, there), resized(guide, there.shape)
        away = distance[0] * 2**level, distance[1] * 2**level
        scales.append(Scale(values, guide, allowed, costs, values, guide, TRUST[bool(pattern)] * weights, there, away))
    return scales
