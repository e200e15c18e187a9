"""What each preset means for MOGAN. The paper gives no widths or step counts, so its preset takes SinGAN's."""

from dataclasses import dataclass, replace

from preshape.common.pyramid import Shape, scale_shapes
from preshape.common.training import Contest, Schedule
from preshape.settings import Settings

CRITIC_DEPTH = 5
SMALLEST_SIDE = 16  # of a scale: the critic sees 11 pixels
REGION_PARTS, BACKGROUND_PARTS = ("attention", "deformable", "injector"), ("attention", "gated")


@dataclass(frozen=True)
class Recipe:
    channels: int
    narrowing: int  # inside a block and the injector
    schedule: Schedule
    contest: Contest
    alpha: float
    betas: tuple[float, float]  # at the two coarsest scales of a region, and at the rest
    drift: float  # this weight and the next are of terms that the paper lacks
    texture: float
    noise: float  # added to a generator's input, where there is a coarser picture
    ratio: float
    most_scales: int
    crop: int | None  # None trains on whole pictures
    batch: int
    carries: bool  # whether each scale starts from the guide's own detail
    working_size: int = 256
    background: bool = False
    without: tuple[str, ...] = ()

    @property
    def hidden(self) -> int:
        return self.channels // self.narrowing

    def beta(self, scale: int) -> float:
        return self.betas[scale >= 2 and not self.background]

    def shapes(self, shape: Shape) -> list[Shape]:
        """The pyramid of a crop, coarsest first."""
        zoom = min(1.0, self.working_size / max(shape))
        finest = round(shape[0] * zoom), round(shape[1] * zoom)
        shapes = scale_shapes(finest, self.ratio, 20)[-self.most_scales :]
        return [(max(height, SMALLEST_SIDE), max(width, SMALLEST_SIDE)) for height, width in shapes]


CARRYING = Recipe(
    channels=16, narrowing=2, schedule=Schedule(200, 2e-3), contest=Contest(0.1, 0.1), alpha=2, betas=(10, 5),
    drift=20, texture=3, noise=0.02, ratio=0.5, most_scales=2, crop=32, batch=4, carries=True,
)  # fmt: skip
PAPER = Recipe(
    channels=32, narrowing=1, schedule=Schedule(2000, 3e-4, (0.0, 0.99), decay=False),
    contest=Contest(1, 1, penalty_at_fake=True), alpha=50, betas=(10, 5),
    drift=0, texture=0, noise=0.1, ratio=0.65, most_scales=16, crop=None, batch=1, carries=False,
)  # fmt: skip


def recipe_for(settings: Settings, background: bool) -> Recipe:
    recipe = PAPER if settings.preset == "paper" else CARRYING
    parts = BACKGROUND_PARTS if background else REGION_PARTS
    return replace(
        recipe,
        channels=settings.channels or recipe.channels,
        schedule=replace(recipe.schedule, steps=settings.steps or recipe.schedule.steps),
        working_size=settings.working_size or recipe.working_size,
        background=background,
        without=tuple(part for part in settings.without if part in parts),
    )
