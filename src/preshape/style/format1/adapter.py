"""The network of a 0.1.0 style: a small residual generator for each scale, over drawn marks or latent planes."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.networks import Stack
from preshape.papers.tensors import Shape, enlarge, fetch, shape_at
from preshape.style.format1.marks import PATTERNS, REDRAWINGS, Marks, draw_marks

WIDTHS = 12, 24, 32, 32  # from the finest scale to the coarsest
REACHES = 0.3, 0.4, 0.35, 0.35  # the most that each scale can add
HINTS, HANDED_ON = len(PATTERNS), 8
# From lightness and two weaker hues to RGB.
OPPONENTS = (1, 0.55, 0.25), (1, 0, -0.25), (1, -0.65, 0.2)


def to_rgb(opponents: Tensor) -> Tensor:
    return F.conv2d(opponents, opponents.new_tensor(OPPONENTS)[..., None, None])


class Brush(nn.Module):
    """Lays marks on the picture."""

    PACE = 60

    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.Parameter(torch.zeros(len(REDRAWINGS) + len(PATTERNS)))
        self.colours = nn.Parameter(torch.zeros(3, len(PATTERNS)))

    def forward(self, picture: Tensor, marks: Marks) -> tuple[Tensor, Tensor]:
        redrawn, shown = (self.PACE * self.gates).sigmoid()[:, None, None].split([len(REDRAWINGS), len(PATTERNS)])
        patterns = shown * marks.patterns
        picture = picture + (redrawn[:, None] * marks.redrawings).sum(1)
        return picture + to_rgb(F.conv2d(patterns, 3 * self.colours[..., None, None])), patterns / 2


class LatentPlanes(nn.Module):
    """What forms at each place of the source: a latent plane for each scale, and a coarse wash of colour."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.planes = nn.ParameterList(torch.zeros(1, HINTS, *shape_at(shape, k + 1)) for k in range(len(WIDTHS)))
        self.washes = nn.ParameterList(torch.zeros(1, 3, *shape_at(shape, level)) for level in (3, 4, 5))

    def forward(self, picture: Tensor, places: Tensor) -> tuple[Tensor, list[Tensor]]:
        shape = picture.shape[-2], picture.shape[-1]

        def at(plane: Tensor, level: int) -> Tensor:
            coarse = F.interpolate(places.movedim(3, 1), shape_at(shape, level), mode="nearest-exact")
            return fetch(plane, coarse.movedim(1, 3))

        wash = enlarge(torch.stack([at(each, 3) for each in self.washes]).sum(0), shape)
        return picture + 3 * to_rgb(wash), [15 * at(plane, level) for level, plane in enumerate(self.planes)]


class Adapter(nn.Module):
    """With a `canvas` of the working picture's shape it forms content. Without one it paints, alike everywhere."""

    def __init__(self, canvas: Shape | None = None) -> None:
        super().__init__()
        self.canvas_shape = canvas
        self.front = LatentPlanes(canvas) if canvas else Brush()
        self.stacks = [
            Stack(3 + HINTS + HANDED_ON * (level < len(WIDTHS) - 1), 3 + HANDED_ON * (level > 0), width, 3)
            for level, width in enumerate(WIDTHS)
        ]
        self.generators = nn.ModuleList(self.stacks)
        self.recolouring = nn.Parameter(torch.zeros(3, 4))

    def forward(self, picture: Tensor, places: Tensor, rng: torch.Generator) -> Tensor:
        """`places` says where in the source each pixel came from."""
        if self.canvas_shape:
            picture, hints = self.front(picture, places)
        else:
            picture, patterns = self.front(picture, draw_marks(picture, rng))
            hints = _halvings(patterns)
        change = torch.zeros_like(picture[..., :1, :1])
        features: list[Tensor] = []
        scales = list(zip(self.stacks, REACHES, _halvings(picture), hints, strict=True))
        for stack, reach, real, hint in reversed(scales):
            change, *features = (enlarge(each, real.shape[-2:]) for each in (change, *features))
            output = stack.whole(torch.cat([2 * (real + change), hint, *features], 1)).tanh()
            change, features = change + reach * to_rgb(output[:, :3]), [output[:, 3:]]
        return picture + change + 2 * F.conv2d(picture, self.recolouring[:, :3, None, None], self.recolouring[:, 3])


def _halvings(values: Tensor) -> list[Tensor]:
    levels = [values.contiguous(memory_format=torch.channels_last)]
    for _ in WIDTHS[1:]:
        levels.append(F.avg_pool2d(levels[-1], 2, ceil_mode=True))
    return levels
