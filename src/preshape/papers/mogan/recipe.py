"""MOGAN's settings. The paper gives no widths or step counts, so they are our choice."""

import math
from dataclasses import dataclass, replace

from preshape.papers.tensors import scale_shapes
from preshape.papers.training import AdversarialWeights, Schedule
from preshape.settings import Settings
from preshape.synthesis.pyramid import Shape

CRITIC_DEPTH = 5
SMALLEST_SIDE = 16  # of a scale: the critic sees 11 pixels
REGION_PARTS, BACKGROUND_PARTS = ("attention", "deformable", "injector"), ("attention", "gated")
# The paper's rate of 0.0003 is for a schedule some ten times as long.
SCHEDULE = Schedule(3500, 2e-3, (0.0, 0.99))
ADVERSARIAL = AdversarialWeights(4, 0.1, penalty_at_fake=True)
STEP_OVERHEAD = 1500  # a step takes as long as this many more pixels would


@dataclass(frozen=True)
class MoganRecipe:
    channels: int = 16
    schedule: Schedule = SCHEDULE
    adversarial: AdversarialWeights = ADVERSARIAL
    alpha: float = 50
    betas: tuple[float, float] = (10, 5)  # at the two coarsest scales of a region, and at the rest
    held: float = 0.6  # of the coarsest scale: the size at which a sample is held to its guide
    patches: float = 100  # the weight of the patch distance, which the paper lacks
    noise: tuple[float, float] = (1, 0.05)  # the first generator's input, and what is added to the others'
    # Past this scale the injector is shown no more detail, or the generators would copy a pose's stretched texture.
    sharpest: int = 2
    ratio: float = 0.65
    working_size: int = 256
    background: bool = False
    without: tuple[str, ...] = ()

    @property
    def injects(self) -> bool:
        return not self.background and "injector" not in self.without

    def beta(self, scale: int) -> float:
        return self.betas[scale >= 2 and not self.background]

    def shapes(self, shape: Shape) -> list[Shape]:
        """The pyramid of a crop, coarsest first."""
        zoom = min(1.0, self.working_size / max(shape))
        shapes = scale_shapes((round(shape[0] * zoom), round(shape[1] * zoom)), self.ratio, 20)
        return [(max(height, SMALLEST_SIDE), max(width, SMALLEST_SIDE)) for height, width in shapes]

    def schedules(self, shapes: list[Shape]) -> list[Schedule]:
        """Every scale gets the same time, and a crop of any size as much as four small scales."""
        shares = [4 / len(shapes) * STEP_OVERHEAD / (STEP_OVERHEAD + height * width) for height, width in shapes]
        return [replace(self.schedule, steps=math.ceil(share * self.schedule.steps)) for share in shares]


def recipe_for(settings: Settings, background: bool, edits: bool = False) -> MoganRecipe:
    parts = BACKGROUND_PARTS if background else REGION_PARTS
    return MoganRecipe(
        channels=settings.channels or MoganRecipe.channels,
        schedule=replace(SCHEDULE, steps=settings.steps or SCHEDULE.steps),
        working_size=settings.working_size or MoganRecipe.working_size,
        patches=0 if "patch-distance" in settings.without else 60 if background else MoganRecipe.patches,
        held=1 if background else MoganRecipe.held,
        sharpest=1 if edits else MoganRecipe.sharpest,  # a paste has hard edges at any finer scale
        background=background,
        without=tuple(part for part in settings.without if part in parts),
    )
