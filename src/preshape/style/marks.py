"""Painters' marks, drawn from a picture and a seed: strokes, dabs, facets and ink.

In the hundred steps that a CPU can afford, a network cannot invent a brush stroke from noise. Given these, it has
only to choose among them and colour them. Lengths are in working pixels.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from preshape.common.networks import pad
from preshape.style.flow import along, blur, fetch, grey, own_places, strokes, tangents

REDRAWINGS = ("flat", "dabs", "facets")
PATTERNS = ("stroke", "stroke hue", "broad stroke", "ink", "dab", "dab hue", "shade", "facet", "facet hue", "rule")
DAB_SIDE, FACET_SPACING = 4, 60
FACET_ANGLES = 0, 90, 35, 62, 118, 145


class Marks(NamedTuple):
    redrawings: Tensor  # (1, 3, 3, H, W): what to add to the picture to get each of REDRAWINGS
    patterns: Tensor  # (1, 10, H, W), of about unit size

    def to(self, device: torch.device) -> "Marks":
        return Marks(self.redrawings.to(device), self.patterns.to(device))


def draw_marks(picture: Tensor, rng: torch.Generator) -> Marks:
    picture = picture.cpu().contiguous()
    noise = torch.randn(1, 4, *picture.shape[-2:], generator=rng)
    swirls = 2 * blur(noise[:, :1], 9)  # faint, so they steer the strokes only where the picture is flat
    flow = tangents(torch.cat([blur(picture, 1), swirls], 1), 3)
    streaks = strokes(torch.cat([blur(noise[:, 1:3], 0.8), blur(noise[:, 3:], 1.6)], 1), flow)
    flat = _flattened(picture, flow)
    dabbed, dabs = _dabs(picture, rng)
    broken, facets = _facets(flat, rng)
    redrawings = torch.stack([flat - picture, dabbed - picture, broken - flat], 1)
    return Marks(redrawings, torch.cat([streaks, _ink(picture, flow), dabs, facets], 1))


def _flattened(picture: Tensor, flow: Tensor) -> Tensor:
    """Even areas with clean edges: a bilateral filter across and down, then smoothing along the flow."""
    for _ in range(2):
        for axis in (2, 3):
            near = pad(picture, 2).contiguous().narrow(5 - axis, 2, picture.shape[5 - axis])
            near = torch.stack([near.narrow(axis, k, picture.shape[axis]) for k in range(5)])
            likeness = (-(near - picture).square().sum(2, keepdim=True) / 0.12).exp()
            picture = (near * likeness).sum(0) / likeness.sum(0)
        picture = along(picture, flow, (1,))
    return picture + 0.8 * (picture - blur(picture, 1.2))


def _ink(picture: Tensor, flow: Tensor) -> Tensor:
    """Dark lines on the dark side of edges: a difference of Gaussians, smoothed along the flow."""
    tones = grey(picture)
    return -2 * (35 * F.relu(along(blur(tones, 1.3) - blur(tones, 0.7), flow, (1, 2)) - 0.006)).tanh()


def _dabs(picture: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """The picture in small wide cells of one colour each, and two random values for each cell."""
    draws = torch.rand(picture.shape[-2:], generator=rng)
    between = draws > max(DAB_SIDE**-2, float(draws.min()))
    rows, columns = torch.from_numpy(ndimage.distance_transform_edt(between.numpy(), (1.8, 1), False, True))
    values = torch.cat([picture, 0.6 * torch.randn(1, 2, *draws.shape, generator=rng)], 1)
    dabbed, shades = blur(values[..., rows, columns], 0.5).split(3, 1)
    return dabbed, shades


def _facets(picture: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """The picture broken along straight lines; and the shade beside them, two values for each facet, and the lines."""
    height, width = picture.shape[-2:]
    y, x = torch.arange(height)[:, None], torch.arange(width)
    span, codes = height + width, torch.zeros(height, width, dtype=torch.long)
    shade, rules = torch.zeros(2, height, width)
    for angle in map(math.radians, FACET_ANGLES):
        # Each family of parallel lines is drawn in one dimension, at quarter pixels, and then spread.
        cuts = (FACET_SPACING * (0.3 + 1.4 * torch.rand(8 * span // FACET_SPACING + 2, generator=rng))).cumsum(0)
        axis = torch.arange(8 * span) / 4 + cuts[0]
        strip = torch.bucketize(axis, cuts, right=True) - 1
        depth = axis - cuts[strip]
        where = (4 * (x * math.cos(angle) + y * math.sin(angle) + span)).long()
        codes = 31 * codes + strip[where]
        shade += ((-depth / 9).exp() * torch.randn(len(cuts), generator=rng).sign()[strip])[where]
        rules = rules.maximum((1.5 - (depth - 1).abs()).clamp(0, 1)[where])
    values = torch.randn(997, 5, generator=rng)[codes % 997]
    shifted = fetch(picture, own_places((height, width)) + values[..., :2] * torch.tensor([7 / width, 7 / height]))
    ruled = rules * (values[..., 4] > 0)  # lines that stop and start look drawn
    patterns = torch.stack([shade, 0.6 * values[..., 2], 0.6 * values[..., 3], -2 * ruled])
    return shifted, blur(patterns[None], 0.5)
