"""A style's network: a small residual generator for each scale, over a finished picture.

The paper trains the style into the generators that make the picture. Here they stay frozen, so that one model serves
any number of styles and one style any picture.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from preshape.papers.networks import Stack, initialise
from preshape.papers.tensors import Shape, enlarge, shape_at
from preshape.style.flow import fetch, own_places
from preshape.style.manners import Manner
from preshape.style.marks import PATTERNS, REDRAWINGS, Marks, draw_marks

WIDTHS = 12, 24, 32, 32  # from the finest scale to the coarsest
REACHES = 0.3, 0.4, 0.35, 0.35  # the most that each scale can add
HINTS, HANDED_ON = len(PATTERNS), 8
# From lightness and two weaker hues to RGB. Steps taken in RGB itself give rainbow noise.
OPPONENTS = (1, 0.55, 0.25), (1, 0, -0.25), (1, -0.65, 0.2)


def to_rgb(opponents: Tensor) -> Tensor:
    return F.conv2d(opponents, opponents.new_tensor(OPPONENTS)[..., None, None])


class Brush(nn.Module):
    """Lays marks on the picture. Parameters are scaled up where they are used, so that they move in few steps."""

    PACE = 60

    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.Parameter(torch.zeros(len(REDRAWINGS) + len(PATTERNS)))
        self.colours = nn.Parameter(torch.zeros(3, len(PATTERNS)))

    @torch.no_grad()
    def take_up(self, manner: Manner) -> None:
        _, redrawings, patterns = manner
        in_use = [name in redrawings for name in REDRAWINGS] + [name in patterns for name in PATTERNS]
        self.gates.copy_(torch.where(torch.tensor(in_use), 2.5, -3.5) / self.PACE)
        self.colours.copy_(torch.tensor([patterns.get(name, (0, 0, 0)) for name in PATTERNS]).T / 3)

    def forward(self, picture: Tensor, marks: Marks) -> tuple[Tensor, Tensor]:
        redrawn, shown = (self.PACE * self.gates).sigmoid()[:, None, None].split([len(REDRAWINGS), len(PATTERNS)])
        patterns = shown * marks.patterns
        picture = picture + (redrawn[:, None] * marks.redrawings).sum(1)
        return picture + to_rgb(F.conv2d(patterns, 3 * self.colours[..., None, None])), patterns / 2


class LatentPlanes(nn.Module):
    """What forms at each place of the source: a latent plane for each scale, and a coarse wash of colour.

    Learned as pixels, the same freedom gives noise. The generators turn a latent into things that look alike.
    """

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

    @torch.no_grad()
    def start(self, rng: torch.Generator) -> None:
        initialise(self, rng)
        for stack in self.stacks:
            next(stack[-1].parameters())[:3] *= 0.1

    @torch.no_grad()
    def recolour(self, matrix: Tensor, offset: Tensor) -> None:
        self.recolouring.copy_(torch.cat([matrix - torch.eye(3).to(matrix), offset[:, None]], 1) / 2)

    def marks_for(self, picture: Tensor, rng: torch.Generator) -> Marks | None:
        return None if self.canvas_shape else draw_marks(picture, rng).to(picture.device)

    def forward(self, picture: Tensor, marks: Marks | None, places: Tensor | None = None) -> Tensor:
        """`places` says where in the source each pixel came from. Without it a canvas is stretched over the picture."""
        shape = picture.shape[-2], picture.shape[-1]
        if self.canvas_shape:
            picture, hints = self.front(picture, (own_places(shape) if places is None else places).to(picture.device))
        else:
            picture, patterns = self.front(picture, marks)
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
