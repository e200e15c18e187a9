"""The six augmentations, phi: two flips, rotation, an affine and a perspective transform, and erasing."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.synthesis.pose import Pose, rates

PAPER_LEVELS = np.array([np.pi / 4, 0.4, 0.4, 0.2, 0.1, 0.2, 0.2, 0.2])  # the largest, for a picture 2 wide


def transform(pictures: Tensor, pose: Pose) -> Tensor:
    """Rotation, affine and perspective about the middle. What comes from outside is mid grey."""
    height, width = pictures.shape[-2:]
    extent = torch.tensor([width, height]) / max(width, height)
    points = F.affine_grid(torch.eye(2, 3)[None], [1, 1, height, width], align_corners=False) * extent
    inverse = torch.linalg.matrix_exp(-torch.from_numpy(rates(pose)).float())
    origins = F.pad(points, (0, 1), value=1.0) @ inverse.T
    grid = origins[..., :2] / origins[..., 2:].clamp_min(1e-3) / extent
    return F.grid_sample(pictures, grid.to(pictures.device).expand(len(pictures), -1, -1, -1), align_corners=False)


def flip(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    """Vertically and horizontally, each half the time."""
    return pictures.flip([axis for axis in (-2, -1) if rng.random() < 0.5])


def erase(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    """Half the time, a rectangle of a tenth to four tenths of each side becomes mid grey."""
    if rng.random() < 0.5:
        return pictures
    sides = np.array(pictures.shape[-2:])
    height, width = np.ceil(sides * rng.uniform(0.1, 0.4, 2)).astype(int)
    top, left = rng.integers(sides - (height, width) + 1)
    erased = pictures.clone()
    erased[..., top : top + height, left : left + width] = 0
    return erased


def paper_pose(rng: np.random.Generator) -> Pose:
    return rng.uniform(-PAPER_LEVELS, PAPER_LEVELS)


def augment(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    """All six at random."""
    return erase(transform(flip(pictures, rng), paper_pose(rng)), rng)
