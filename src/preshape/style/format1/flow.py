"""The way a picture's edges run, and smoothing along it. Pictures are (1, C, H, W), on the CPU."""

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from preshape.papers.networks import pad
from preshape.papers.tensors import fetch, own_places


def blur(pictures: Tensor, sigma: float) -> Tensor:
    return torch.from_numpy(ndimage.gaussian_filter(pictures.numpy(), sigma, truncate=3, axes=(2, 3)))


def tangents(picture: Tensor, reach: float) -> Tensor:
    """(1, H, W, 2): the unit vector (x, y) along the edges within `reach` pixels, from the structure tensor."""
    padded = pad(picture, 1)
    across, down = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2], padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    doubled = blur(torch.stack([(across**2 - down**2).sum(1), 2 * (across * down).sum(1)], 1), reach)
    normal = torch.atan2(doubled[:, 1], doubled[:, 0]) / 2
    return torch.stack([-normal.sin(), normal.cos()], -1)


def along(values: Tensor, flow: Tensor, distances: tuple[float, ...]) -> Tensor:
    """Average each pixel with the two that lie each distance up and down the flow. Noise turns into strokes."""
    height, width = values.shape[-2:]
    places, step = own_places((height, width)), flow * torch.tensor([2 / width, 2 / height])
    for distance in distances:
        values = (values + fetch(values, places + distance * step) + fetch(values, places - distance * step)) / 3
    return values


def strokes(noise: Tensor, flow: Tensor) -> Tensor:
    """Streaks in -1..1 that follow the flow, as wide as the noise's grain."""
    streaks = along(noise, flow, (4, 2, 1, 3))
    streaks = streaks - blur(streaks, 2.5)
    return (1.2 * F.normalize(streaks, dim=(2, 3)) * streaks[0, 0].numel() ** 0.5).tanh()
