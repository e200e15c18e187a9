"""What is asked of a layout. Every task that rearranges the source states one of these."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from preshape.settings import USUAL_VARIETY, Kind

if TYPE_CHECKING:
    from preshape.synthesis.rectifying import Lattice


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
    outpaints: bool = False  # the held part is the picture and the rest goes on from it, so nothing rare repeats
    floating: bool = False  # the origin of an outpainting is free to choose
    rearranges: bool = True  # or the picture is only cropped, squeezed and stretched to the shape
    labels: np.ndarray | None = None  # integers on the source; cuts go round what they mark
    heights: np.ndarray | None = None  # on the source; cuts follow its valleys
    lattice: Lattice | None = None  # the only shifts that a piece may have
    effort: float = 1.0  # the share of the usual search that is made
    views: int = 1  # how many pictures lie side by side in the source, if it is an atlas
    guide: np.ndarray | None = None  # (h, w, C) colours that the layout follows, on any grid that spans the canvas
    trust: np.ndarray | None = (
        None  # on that grid, how closely. With none it is a sketch, whose colours stand for textures
    )
