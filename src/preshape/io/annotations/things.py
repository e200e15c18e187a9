"""What the three formats have in common."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Box = tuple[float, float, float, float]  # left, top, right, bottom, in pixels


@dataclass(frozen=True, eq=False)
class Thing:
    category: int
    box: Box
    mask: np.ndarray | None = None
    """Its pixels within `window`, if it has an outline and not only a box."""
    visible: float = 1.0
    """The share of it that a sample shows."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What else its format said of it."""

    @property
    def window(self) -> tuple[slice, slice]:
        """The box in whole pixels."""
        left, top, right, bottom = self.box
        rows, columns = (slice(round(a), max(round(b), round(a) + 1)) for a, b in ((top, bottom), (left, right)))
        return rows, columns


@dataclass(frozen=True, eq=False)
class Annotations:
    """The things in one picture."""

    format: Literal["coco", "yolo", "voc"]
    size: tuple[int, int]
    things: tuple[Thing, ...]
    names: Mapping[int, str]
    """Of the categories. A YOLO file may come without."""

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4): left, top, right, bottom."""
        return np.array([thing.box for thing in self.things], np.float32).reshape(-1, 4)

    @property
    def categories(self) -> np.ndarray:
        return np.array([thing.category for thing in self.things], np.int64)


def within(box: Box, size: tuple[int, int]) -> Box:
    """Tools let a box be dragged a little past the edge, or from its far corner."""
    if not all(map(math.isfinite, box)):
        raise ValueError(f"the box {box} is not finite")
    (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
    if right <= 0 or bottom <= 0 or left >= size[0] or top >= size[1]:
        shown = ",".join(f"{each:g}" for each in box)
        raise ValueError(f"the box {shown} lies outside the picture, which is {size[0]}x{size[1]}")
    return min(max(left, 0), size[0] - 1), min(max(top, 0), size[1] - 1), min(right, size[0]), min(bottom, size[1])


def check_size(width: Any, height: Any, size: tuple[int, int]) -> None:
    """Some tools write 0, or nothing."""
    if (stated := (round(float(width or 0)), round(float(height or 0)))) not in (size, (0, 0)):
        raise ValueError(f"it is for a picture of {stated[0]}x{stated[1]}, but this one is {size[0]}x{size[1]}")
