"""What is asked of a layout. Every task that rearranges the source states one of these."""

from dataclasses import dataclass

import numpy as np

from preshape.settings import USUAL_VARIETY, Kind

__all__ = ["USUAL_VARIETY", "Constraints"]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Sizes and masks are at the source's full resolution."""

    shape: tuple[int, int]
    wrap: tuple[bool, bool] = (False, False)
    variety: float = USUAL_VARIETY
    kind: Kind = "auto"
    held: np.ndarray | None = None  # the source's pixels that come back unchanged
    origin: tuple[int, int] = (0, 0)  # where the source's corner lies on the canvas, for those pixels
    parts: np.ndarray | None = None  # numbers from 1 on the held pixels, where these move independently
    offsets: tuple[tuple[int, int], ...] = ()  # for each part: how much further it moves, in whole cells' pixels
    avoid: np.ndarray | None = None  # the source's pixels that are never copied
    completes: bool = False  # the held part is the picture and the rest goes on from it, so nothing rare repeats
    rearranges: bool = True  # or the picture is only cropped, squeezed and stretched to the shape
    labels: np.ndarray | None = None  # integers on the source; cuts go round what they mark
    guide: np.ndarray | None = None  # (H, W, C) colours on the canvas that the layout follows
    trust: np.ndarray | None = None  # (H, W), 0 to 1: how closely, where that differs from place to place
    flat_guide: bool = False  # the guide is a sketch: its colours stand for whole textures

    @property
    def outpaints(self) -> bool:
        return self.held is not None and self.completes and self.shape != self.held.shape
