"""Arrays of shape (H, W, ...) at several scales. Each level has half the sides of the one before."""

import numpy as np
from PIL import Image

Shape = tuple[int, int]


def halve(values: np.ndarray) -> np.ndarray:
    """Float32 means of 2x2 blocks. An odd last row or column makes a block of its own."""
    for axis in (0, 1):
        lines = np.moveaxis(values, axis, 0)
        sums = lines[::2].astype(np.float32)
        sums[: len(lines) // 2] += lines[1::2]
        sums[len(lines) // 2 :] *= 2
        values = np.moveaxis(sums, 0, axis)
    return np.multiply(values, 0.25, order="C")


def pyramid_of(colours: np.ndarray) -> list[np.ndarray]:
    levels = [colours]
    while min(levels[-1].shape[:2]) > 4:
        levels.append(halve(levels[-1]))
    return levels


def reduced(values: np.ndarray, level: int) -> np.ndarray:
    """Halved `level` times."""
    for _ in range(level):
        values = halve(values)
    return values


def enlarged(values: np.ndarray, shape: Shape, level: int) -> np.ndarray:
    """From `level` halvings back to `shape`, by repeating each value."""
    return np.ascontiguousarray(values.repeat(1 << level, 1)[:, : shape[1]].repeat(1 << level, 0)[: shape[0]])


def resized(values: np.ndarray, shape: Shape, filter: Image.Resampling = Image.Resampling.BILINEAR) -> np.ndarray:
    """Float32 (H, W, C) at any shape, averaged where it shrinks."""
    bands = (Image.fromarray(band.astype(np.float32)) for band in np.moveaxis(values, 2, 0))
    return np.dstack([np.asarray(band.resize(shape[::-1], filter)) for band in bands])


def resized_mask(mask: np.ndarray, shape: Shape) -> np.ndarray:
    """A mask that spans the picture, on another grid."""
    if mask.shape == shape:
        return mask
    return np.asarray(Image.fromarray(mask * np.uint8(255)).resize(shape[::-1], Image.Resampling.BILINEAR)) > 100


def shrink_mask(mask: np.ndarray) -> np.ndarray:
    """The largest value in each 2x2 block: whether it holds any of a mask, or the number of a part in it."""
    rows = mask[::2].copy()
    np.maximum(rows[: len(mask) // 2], mask[1::2], out=rows[: len(mask) // 2])
    blocks = rows[:, ::2].copy()
    np.maximum(blocks[:, : mask.shape[1] // 2], rows[:, 1::2], out=blocks[:, : mask.shape[1] // 2])
    return blocks


def reduced_mask(mask: np.ndarray, level: int) -> np.ndarray:
    for _ in range(level):
        mask = shrink_mask(mask)
    return mask


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """The places within a square of that radius round the mask."""
    result, done = mask.copy(), 0
    while done < radius:
        step = min(done + 1, radius - done)
        result[step:] |= result[:-step]
        result[:-step] |= result[step:]
        result[:, step:] |= result[:, :-step]
        result[:, :-step] |= result[:, step:]
        done += step
    return result


def shape_at(shape: Shape, level: int) -> Shape:
    """The shape after `level` halvings."""
    return -(-shape[0] >> level), -(-shape[1] >> level)
