"""Single-image Frechet Inception distance (FRPSS Eq. 24)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from preshape.papers.pretrained import hub_weights

MIN_SIDE = 16
_STRIP_PIXELS = 500_000
_LAYERS = {"Conv2d_1a_3x3": (3, 32, 2, 0), "Conv2d_2a_3x3": (32, 32, 1, 0), "Conv2d_2b_3x3": (32, 64, 1, 1)}


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: np.ndarray
    covariance: np.ndarray


def frechet_distance(a: Gaussian, b: Gaussian) -> float:
    """|mu_a - mu_b|^2 + Tr(S_a + S_b - 2 (S_a S_b)^(1/2)).

    The last trace is the nuclear norm of S_a^(1/2) S_b^(1/2), which stays real for the singular
    covariances of flat and grey pictures.
    """
    overlap = np.linalg.norm(_root(a.covariance) @ _root(b.covariance), "nuc")
    spread = np.trace(a.covariance) + np.trace(b.covariance) - 2 * overlap
    return max(0.0, float(np.square(a.mean - b.mean).sum() + spread))


def inception_stem() -> nn.Sequential:
    """Inception-v3 up to its first pooling: 64 features at half the resolution."""
    stem = nn.Sequential()
    for name, (inputs, outputs, stride, padding) in _LAYERS.items():
        block = nn.Sequential()
        block.add_module("conv", nn.Conv2d(inputs, outputs, 3, stride, padding, bias=False, device="meta"))
        block.add_module("bn", nn.BatchNorm2d(outputs, eps=1e-3))
        block.add_module("relu", nn.ReLU(inplace=True))
        stem.add_module(name, block)
    stem.load_state_dict(hub_weights("timm/inception_v3.tv_in1k", tuple(_LAYERS)), assign=True)
    return stem.eval().requires_grad_(False)


def feature_gaussian(stem: nn.Module, image: torch.Tensor) -> Gaussian:
    """The mean and covariance of the features over all places of a (1, 3, H, W) image in -1..1."""
    count, total, products = 0, torch.zeros(64, dtype=torch.float64), torch.zeros(64, 64, dtype=torch.float64)
    for strip in _feature_strips(stem, image):
        features = strip.flatten(1).cpu().double()
        count += features.shape[1]
        total += features.sum(1)
        products += features @ features.T
    mean = total / count
    return Gaussian(mean.numpy(), ((products - count * mean.outer(mean)) / (count - 1)).numpy())


def _feature_strips(stem: nn.Module, image: torch.Tensor) -> Iterator[torch.Tensor]:
    """The stem's output a few rows at a time, so that memory is bounded and nothing is resized."""
    height, width = image.shape[-2:]
    rows, step = (height - 5) // 2, max(8, _STRIP_PIXELS // (2 * width))
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        # The last layer pads with zeros, so one more row is computed on each side and dropped.
        first, last = max(start - 1, 0), min(stop + 1, rows)
        yield stem(image[..., 2 * first : 2 * last + 5, :])[0, :, start - first : stop - first]


def _root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0)) @ vectors.T
