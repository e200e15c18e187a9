"""MOGAN's settings. The paper gives no widths or step counts, so these are SinGAN's."""

from dataclasses import dataclass, replace

from preshape.papers.tensors import scale_shapes
from preshape.papers.training import AdversarialWeights, Schedule
from preshape.settings import Settings
from preshape.synthesis.pyramid import Shape

CRITIC_DEPTH = 5
SMALLEST_SIDE = 16  # of a scale: the critic sees 11 pixels
REGION_PARTS, BACKGROUND_PARTS = ("attention", "deformable", "injector"), ("attention", "gated")
SCHEDULE = Schedule(2000, 3e-4, (0.0, 0.99), decay=False)
ADVERSARIAL = AdversarialWeights(1, 1, penalty_at_fake=True)


@dataclass(frozen=True)
class MoganRecipe:
    channels: int = 32
    schedule: Schedule = SCHEDULE
    adversarial: AdversarialWeights = ADVERSARIAL
    alpha: float = 50
    betas: tuple[float, float] = (10, 5)  # at the two coarsest scales of a region, and at the rest
    noise: float = 0.1  # added to a generator's input, where there is a coarser picture
    ratio: float = 0.65
    working_size: int = 256
    background: bool = False
    without: tuple[str, ...] = ()

    def beta(self, scale: int) -> float:
        return self.betas[scale >= 2 and not self.background]

    def shapes(self, shape: Shape) -> list[Shape]:
        """The pyramid of a crop, coarsest first."""
        zoom = min(1.0, self.working_size / max(shape))
        shapes = scale_shapes((round(shape[0] * zoom), round(shape[1] * zoom)), self.ratio, 20)
        return [(max(height, SMALLEST_SIDE), max(width, SMALLEST_SIDE)) for height, width in shapes]


def recipe_for(settings: Settings, background: bool) -> MoganRecipe:
    parts = BACKGROUND_PARTS if background else REGION_PARTS
    return MoganRecipe(
        channels=settings.channels or MoganRecipe.channels,
        schedule=replace(SCHEDULE, steps=settings.steps or SCHEDULE.steps),
        working_size=settings.working_size or MoganRecipe.working_size,
        background=background,
        without=tuple(part for part in settings.without if part in parts),
    )
