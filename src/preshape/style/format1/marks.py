"""Painters' marks, drawn from a picture and a seed: strokes, dabs, cels, facets and ink. Lengths are in pixels."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.networks import numpy_stream, pad
from preshape.papers.tensors import grey
from preshape.style.format1.dabs import dabbed
from preshape.style.format1.flow import along, blur, strokes, tangents
from preshape.style.format1.planes import planes_of
from preshape.synthesis.clustering import clusters

REDRAWINGS = ("flat", "dabs", "facets", "cels")
PATTERNS = ("stroke", "stroke hue", "broad stroke", "ink", "dab", "dab hue", "shade", "facet", "facet hue", "rule")
CEL_STEP = 0.28  # in lightness, from -1 to 1
TONES, DETAIL_KEPT = 4, 0.5  # of the facets


class Marks(NamedTuple):
    redrawings: Tensor  # (1, 4, 3, H, W): what to add to the picture to get each of REDRAWINGS
    patterns: Tensor  # (1, 10, H, W), of about unit size


def draw_marks(picture: Tensor, rng: torch.Generator) -> Marks:
    picture = picture.cpu().contiguous()
    noise = torch.randn(1, 4, *picture.shape[-2:], generator=rng)
    swirls = 2 * blur(noise[:, :1], 9)  # faint, so they steer the strokes only where the picture is flat
    flow = tangents(torch.cat([blur(picture, 1), swirls], 1), 3)
    streaks = strokes(torch.cat([blur(noise[:, 1:3], 0.8), blur(noise[:, 3:], 1.6)], 1), flow)
    flat = _flattened(picture, flow)
    level = 0.02 * torch.arange(picture.shape[-2])[:, None].expand_as(swirls)  # in a flat sky, touches lie level
    touched, dabs = dabbed(picture, tangents(torch.cat([blur(picture, 1), swirls, level], 1), 3), rng)
    broken, facets = _facets(flat, rng)
    redrawings = torch.stack([flat - picture, touched - picture, broken - flat, _cels(flat).expand_as(flat)], 1)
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


def _cels(flat: Tensor) -> Tensor:
    """What puts lightness in a few flat steps, as cel animation has it."""
    tones = blur(grey(flat), 0.7) / CEL_STEP
    return CEL_STEP * (tones.floor() + 0.5 + 0.5 * (12 * (tones - tones.floor() - 0.5)).tanh()) - grey(flat)


def _facets(picture: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """The scene's shapes in a few tones, cut into planes; and their shade, two values for each, and their outlines."""
    planes = planes_of(picture[0].permute(1, 2, 0).numpy(), numpy_stream(rng))
    plane, depth, shade = map(torch.from_numpy, planes)
    tone = torch.from_numpy(clusters(blur(picture, 2.4)[0].permute(1, 2, 0).numpy(), TONES))
    facet = TONES * plane + tone
    counts = facet.flatten().bincount()
    means = torch.zeros(3, len(counts)).index_add(1, facet.flatten(), picture[0].flatten(1)) / counts
    values = torch.randn(3, len(counts), generator=rng)[:, facet]
    edges = (F.max_pool2d(tone[None].float(), 3, 1, 1) > tone).float()
    outlined = (5 * blur(edges[None], 1)[0, 0] - 0.8).clamp(0, 1)
    ruled = (1.2 + 0.8 * values[2] - depth).clamp(0, 1)  # lines that swell and stop look drawn
    patterns = torch.stack([shade, 0.6 * values[0], 0.6 * values[1], -2 * ruled.maximum(outlined)])
    return blur(torch.lerp(means[None, :, facet], picture, DETAIL_KEPT), 0.5), blur(patterns[None].float(), 0.5)
