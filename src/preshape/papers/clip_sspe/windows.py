"""The scale-adaptive sliding windows of SSPE (Eq. 17 to 19)."""

from typing import NamedTuple

from torch import Tensor

from preshape.papers.tensors import Shape

SMALLEST_WINDOW, LARGEST_WINDOW = 64, 128


class Window(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    def of(self, pictures: Tensor) -> Tensor:
        return pictures[..., self.top : self.top + self.height, self.left : self.left + self.width]


def window_side(shape: Shape) -> int:
    """Eq. 17."""
    return max(SMALLEST_WINDOW, min(min(shape) // 2, LARGEST_WINDOW))


def stride(side: int) -> int:
    """Eq. 18, in whole pixels."""
    return side // 2


def sliding_windows(shape: Shape) -> list[Window]:
    """The D windows of Eq. 19, or the whole picture where no window fits.

    Eq. 19 counts windows that overhang the edge. They are moved inside, so that CLIP sees no padding.
    """
    (height, width), side = shape, window_side(shape)
    if min(shape) < side:
        return [Window(0, 0, height, width)]
    step = stride(side)
    return [
        Window(min(row * step, height - side), min(column * step, width - side), side, side)
        for row in range(height // step)
        for column in range(width // step)
    ]
