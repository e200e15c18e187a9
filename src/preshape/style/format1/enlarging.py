"""From the working size to the picture's own, with strokes that stay in proportion and crisp.

Where the source's detail came through the style, the source supplies it at full size. The rest is paint, which is
doubled in size step by step. Each time it is smoothed along its strokes, sharpened across them and given bristles.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.networks import pad
from preshape.papers.tensors import grey, resize
from preshape.style.format1.flow import along, blur, strokes, tangents

MOST_PAINTED_PIXELS = 7_000_000  # bounds the time and the memory; past it, paint is only resampled
SHARPENING, BRISTLES = 1.8, 0.8


def surviving_detail(styled: Tensor, real: Tensor, photographic: bool) -> Tensor:
    """(1, 1, h, w) in 0..1: how much of the source's finest detail to keep near each place.

    A photograph keeps what came through, which is the local slope of new detail on old. A painting keeps it only where
    nothing else was added, by a high power of their correlation. Places that are flat in both count as kept.
    """
    new, old = (tones - blur(tones, 1) for tones in (grey(styled), grey(real)))
    shared, new_power, old_power = (blur(torch.cat([new * old, new * new, old * old], 1), 4) + 1e-5).split(1, 1)
    if photographic:
        return (shared / old_power).clamp(0, 1)
    return (shared / (new_power * old_power).sqrt()).clamp(0, 1) ** 8


def enlarged_change(styled: Tensor, real: Tensor, original: Tensor, photographic: bool, rng: torch.Generator) -> Tensor:
    """What to add to `original`, given that `real`, the same picture at the working size, became `styled`."""
    shape = original.shape[-2], original.shape[-1]
    if shape == real.shape[-2:]:
        return styled - real
    kept = surviving_detail(styled, real, photographic)
    paint = styled - kept * real
    most = 0 if photographic else min(2 * math.prod(shape), MOST_PAINTED_PIXELS)  # a photograph takes no bristles
    while 4 * paint[0, 0].numel() <= most:
        paint = _doubled(paint, rng)
    change = F.interpolate(paint.contiguous(memory_format=torch.channels_last), shape, mode="bicubic")
    return change.addcmul_(resize(kept - 1, shape), original)


def _doubled(paint: Tensor, rng: torch.Generator) -> Tensor:
    tones = grey(paint)
    roughness = blur((tones - blur(tones, 1)).abs(), 2)
    paint = F.interpolate(paint.contiguous(), scale_factor=2, mode="bicubic")
    flow = tangents(grey(paint), 2.5)
    paint = along(paint, flow, (2, 1))
    # Held between its neighbours' extremes, an edge gets steeper and gains no halo.
    around = pad(paint, 1).contiguous()
    paint = (paint + SHARPENING * (paint - blur(paint, 1.5))).clamp(-_largest(-around), _largest(around))
    bristles = strokes(blur(torch.randn(1, 1, *paint.shape[-2:], generator=rng), 0.6), flow)
    return paint + BRISTLES * F.interpolate(roughness, scale_factor=2, mode="bilinear") * bristles


def _largest(values: Tensor) -> Tensor:
    """In each 3x3 window. Torch's pooling is much slower, since it also finds where."""
    rows = values[..., :-2, :].maximum(values[..., 1:-1, :]).maximum(values[..., 2:, :])
    return rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])
