"""Measures of a picture that need no network: its colours and its structure."""

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.tensors import grey
from preshape.style.smoothing import smoothed

FAINT = 0.04  # the contrast, in -1..1, below which there is no structure to keep


def colours_of(picture: Tensor) -> Tensor:
    """(pixels, 3)."""
    return picture[0].flatten(1).T


def covariance_root(colours: Tensor) -> Tensor:
    """A floor keeps it invertible for flat and grey pictures."""
    variances, axes = torch.linalg.eigh(colours.T.cov(correction=0).cpu() + 1e-3 * torch.eye(3))
    return (axes * variances.sqrt() @ axes.T).to(colours.device)


def mixed(picture: Tensor, matrix: Tensor, offset: Tensor | None = None) -> Tensor:
    """Ax + b for each pixel."""
    return F.conv2d(picture, matrix[..., None, None], offset)


def colour_matched(picture: Tensor, colours: Tensor) -> Tensor:
    """With the mean and covariance of the colours."""
    own = colours_of(picture)
    matrix = covariance_root(colours) @ covariance_root(own).inverse()
    return mixed(picture, matrix, colours.mean(0) - matrix @ own.mean(0))


def detail_of(picture: Tensor) -> Tensor:
    """(1, 1, h, w): 0 where the picture is flat, and near 1 where it has fine structure."""
    tones = grey(picture)
    power = smoothed((tones - smoothed(tones, 6)).square(), 8).clamp(min=0)
    return power / (power + FAINT**2)


def lost_structure(picture: Tensor, source: Tensor, share: float) -> Tensor:
    """0 if all of the source's local contrast is still there at that `share` of its strength, and `share` if none is.

    It is the structure term of SSIM without the picture's own variance, so marks and new tones cost nothing.
    """
    new, old = (tones - smoothed(tones, 4) for tones in (grey(picture), grey(source)))
    shared, power = F.avg_pool2d(torch.cat([new * old, old * old], 1), 8, 4, 4, count_include_pad=False).unbind(1)
    weights = power / (power + FAINT**2)
    return (weights * F.relu(share - shared / (power + 1e-6))).sum() / (weights.sum() + 1e-3)
