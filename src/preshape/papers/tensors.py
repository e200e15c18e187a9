"""Pictures as tensors (N, C, H, W) in -1..1, at several scales."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from preshape.synthesis.pyramid import Shape, shape_at

LUMA = 0.299, 0.587, 0.114


def scale_shapes(finest: Shape, ratio: float, coarsest_side: int) -> list[Shape]:
    """Shapes from coarse to fine, `ratio` apart, starting with a short side near `coarsest_side`. At least two."""
    count = max(1, round(np.log(coarsest_side / min(finest)) / np.log(ratio)))
    return [(round(finest[0] * ratio**k), round(finest[1] * ratio**k)) for k in range(count, -1, -1)]


def resize(pictures: Tensor, shape: Shape) -> Tensor:
    shrinks = shape[0] < pictures.shape[-2] or shape[1] < pictures.shape[-1]
    return F.interpolate(pictures, shape, mode="bilinear", antialias=shrinks)


def enlarge(pictures: Tensor, shape: Shape) -> Tensor:
    """The papers' bilinear upsampling. Where it undoes `halve`, it keeps to the same grid."""
    if shape_at(shape, 1) == pictures.shape[-2:]:
        return F.interpolate(pictures, scale_factor=2, mode="bilinear")[..., : shape[0], : shape[1]]
    return resize(pictures, shape)


def grey(pictures: Tensor) -> Tensor:
    return (pictures * pictures.new_tensor(LUMA)[:, None, None]).sum(1, keepdim=True)


def own_places(shape: Shape) -> Tensor:
    """(1, H, W, 2): the x and y of each pixel's centre, in -1..1."""
    return F.affine_grid(torch.eye(2, 3)[None], [1, 1, *shape], align_corners=False)


def fetch(pictures: Tensor, places: Tensor) -> Tensor:
    return F.grid_sample(pictures, places, padding_mode="border", align_corners=False)


def to_tensor(colours: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """From (H, W, C) or (N, H, W, C). The channels stay last in memory, where CPU convolutions are quickest."""
    batch = torch.from_numpy(colours).reshape(-1, *colours.shape[-3:])
    return batch.to(device, torch.float32).permute(0, 3, 1, 2) * 2 - 1


def to_colours(picture: Tensor) -> np.ndarray:
    """From (1, C, H, W)."""
    return ((picture[0].detach().float().permute(1, 2, 0).clamp(-1, 1) + 1) / 2).contiguous().cpu().numpy()
