"""Pre-Shape projection (Eq. 1), PRE-MSR (Algorithm 1) and MSR-FAGS (Algorithm 2)."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.papers.frpss.geodesic import fags, nearest


def project(values: Tensor, dims: tuple[int, ...]) -> Tensor:
    """Eq. 1 for each group that `dims` spans: lift u to (u, u) along dimension 1, centre, and scale to norm 1.

    A flat group has no shape, and the equation is 0/0 there; it projects to 0.
    """
    centred = values - values.mean(dims, keepdim=True)
    half = centred * (2 * centred.square().sum(dims, keepdim=True) + 1e-20).rsqrt()
    return torch.cat([half, half], 1)


def pre_msr(latent: Tensor, alpha: int | None) -> Tensor:
    """Algorithm 1: (N, C, H, W) to (N, 2C, H, W), with each group of `alpha` columns a Pre-Shape.

    With `alpha` None each cell is a group of its own. A layout moves cells freely, so a cell's Pre-Shape
    must not depend on where it stands.
    """
    if alpha is None:
        return project(latent, (1,))
    return project(latent.unflatten(3, (-1, alpha)), (1, 2, 4)).flatten(3)


def msr_fags(latent: Tensor, alpha: int, q: int, rng: np.random.Generator) -> Tensor:
    """Algorithm 2: (1, C, H, W) to (1, 2C, H, W)."""
    (_, channels, height, width), device, latent = latent.shape, latent.device, latent.cpu()

    def groups(features: Tensor) -> np.ndarray:
        return torch.stack(pre_msr(features, alpha)[0].split(alpha, 2)).flatten(1).numpy()

    anchors = groups(latent)
    shuffled = groups(latent[..., rng.permutation(width).tolist()])
    interpolated = [fags(shuffled, rng.dirichlet(np.ones(len(shuffled)))) for _ in range(q)]
    matched = nearest(anchors, np.stack([*shuffled, *interpolated]))
    columns = torch.from_numpy(matched).view(-1, 2 * channels, height, alpha)
    return torch.cat(list(columns), 2)[None].to(device, non_blocking=True)


def unit_scale(preshapes: Tensor, alpha: int | None) -> Tensor:
    """A Pre-Shape's values are tiny. The first generator gets them with a mean square of 1."""
    return preshapes * math.sqrt(preshapes.shape[1] * (1 if alpha is None else alpha * preshapes.shape[2]))


def cell_preshapes(latent: Tensor) -> np.ndarray:
    """(H, W, C) unit vectors. The lift only repeats each value, so one half has the same geodesics as the whole."""
    half = pre_msr(latent, None)[0, : latent.shape[1]]
    return F.normalize(half, dim=0).permute(1, 2, 0).contiguous().cpu().numpy()


def lift(cells: np.ndarray, device: str) -> Tensor:
    """The inverse of `cell_preshapes`' halving: (1, 2C, H, W)."""
    return torch.from_numpy(np.tile(cells, 2) / math.sqrt(2)).permute(2, 0, 1)[None].to(device)
