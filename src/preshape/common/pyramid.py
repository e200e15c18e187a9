"""Pictures at several scales, as arrays (H, W, C) in 0..1 and as tensors (N, C, H, W) in -1..1."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

Shape = tuple[int, int]


def halve(values: np.ndarray) -> np.ndarray:
    """Means of 2x2 blocks of an (H, W, C) array. An odd last row or column makes a block of its own."""
    grid = torch.from_numpy(values.astype(np.float32, copy=False))[None].permute(0, 3, 1, 2)
    return np.ascontiguousarray(F.avg_pool2d(grid, 2, ceil_mode=True)[0].permute(1, 2, 0).numpy())


def reduced(values: np.ndarray, level: int) -> np.ndarray:
    """Halved `level` times."""
    for _ in range(level):
        values = halve(values)
    return values


def enlarged(values: np.ndarray, shape: Shape, level: int) -> np.ndarray:
    """From `level` halvings back to `shape`, by repeating each value."""
    return np.ascontiguousarray(values.repeat(1 << level, 1)[:, : shape[1]].repeat(1 << level, 0)[: shape[0]])


def shrink_mask(mask: np.ndarray) -> np.ndarray:
    """Whether each 2x2 block holds any of the mask."""
    rows = mask[::2].copy()
    rows[: len(mask) // 2] |= mask[1::2]
    blocks = rows[:, ::2].copy()
    blocks[:, : mask.shape[1] // 2] |= rows[:, 1::2]
    return blocks


def shape_at(shape: Shape, level: int) -> Shape:
    """The shape after `level` halvings."""
    return -(-shape[0] >> level), -(-shape[1] >> level)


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


def to_tensor(colours: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """From (H, W, C) or (N, H, W, C). The channels stay last in memory, where CPU convolutions are quickest."""
    batch = torch.from_numpy(colours).reshape(-1, *colours.shape[-3:])
    return batch.to(device, torch.float32).permute(0, 3, 1, 2) * 2 - 1


def to_colours(picture: Tensor) -> np.ndarray:
    """From (1, C, H, W)."""
    return ((picture[0].detach().float().permute(1, 2, 0).clamp(-1, 1) + 1) / 2).contiguous().cpu().numpy()
