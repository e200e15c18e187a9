"""Measures of a picture that need no network: its layout, its colours and its patches."""

import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.networks import pad
from preshape.papers.patches import sliced_wasserstein
from preshape.papers.tensors import resize
from preshape.style.adapter import to_rgb
from preshape.style.flow import grey

PATCH, PROJECTIONS = 5, 48
STRIDES = 4, 2, 1  # between the patches compared, at full, half and quarter size


def layout_correlation(first: Tensor, second: Tensor, width: int) -> Tensor:
    """Pearson's correlation of the grey levels, at `width` pixels wide."""
    shape = max(1, round(width * first.shape[-2] / first.shape[-1])), width
    a, b = (resize(grey(each), shape).flatten() for each in (first, second))
    return F.cosine_similarity(a - a.mean(), b - b.mean(), 0, eps=1e-2)


def colour_match(picture: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
    """A and b such that Ax + b has the reference's mean and covariance. A floor keeps flat pictures finite."""

    def mean_and_root(pixels: Tensor) -> tuple[Tensor, Tensor]:
        variances, axes = torch.linalg.eigh(pixels.cov(correction=0) + 1e-3 * torch.eye(3))
        return pixels.mean(1), axes * variances.sqrt() @ axes.T

    (mean, root), (wanted_mean, wanted_root) = (mean_and_root(p[0].flatten(1).cpu()) for p in (picture, reference))
    matrix = wanted_root @ root.inverse()
    return matrix, wanted_mean - matrix @ mean


def patch_distance(picture: Tensor, reference: Tensor, rng: torch.Generator) -> Tensor:
    """The sliced Wasserstein distance between two pictures' patches, at three scales."""
    distances = []
    for stride in STRIDES:
        textures = torch.randn(PROJECTIONS * 2 // 3, 3, PATCH, PATCH, generator=rng)
        textures = to_rgb(textures - textures.mean((2, 3), keepdim=True))
        colours = torch.randn(PROJECTIONS // 3, 3, 1, 1, generator=rng).expand(-1, -1, PATCH, PATCH)
        slices = F.normalize(torch.cat([textures, colours]).flatten(1)).view(-1, 3, PATCH, PATCH)
        slices[len(textures) :] /= 2  # a flat slice answers far more strongly, and would drown the textures
        skip = int(torch.randint(stride, (), generator=rng))
        first, second = (pad(each, PATCH)[..., skip:, skip:] for each in (picture, reference))
        distances.append(sliced_wasserstein(first, second, slices, stride))
        picture, reference = (F.avg_pool2d(each, 2, ceil_mode=True) for each in (picture, reference))
    return torch.stack(distances).mean()
