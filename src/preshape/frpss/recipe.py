"""What each preset means for FRPSS. The paper gives no widths or schedule, so its preset takes HP-VAE-GAN's."""

from dataclasses import dataclass, replace

from preshape.common.training import Contest, Schedule
from preshape.settings import Settings


@dataclass(frozen=True)
class Recipe:
    channels: int
    depth: int
    latent: int
    vae: Schedule
    gan: Schedule
    contest: Contest
    reconstruction: float  # lambda_r
    kl: float  # beta
    batch: int
    crop: int | None  # None trains on whole pictures
    alpha: int | None = None  # None makes each cell a group
    q: int = 0
    noise: float = 0.1  # in a painted picture, as a share of the reconstruction's error at that scale


MENDING = Recipe(
    channels=24, depth=4, latent=8, reconstruction=10, kl=0.01, batch=6, crop=40,
    vae=Schedule(100, 6e-3, (0.8, 0.99)), gan=Schedule(200, 2e-3), contest=Contest(0.15, 0.1),
)  # fmt: skip
PAINTING = replace(
    MENDING, channels=32, depth=5, batch=4, noise=0.4,
    vae=Schedule(600, 4e-3, (0.8, 0.99)), gan=Schedule(1000, 2e-3), contest=Contest(0.3, 0.1),
)  # fmt: skip
_PAPER_SCHEDULE = Schedule(5000, 5e-4, (0.5, 0.999), decay=False, clip=5)
PAPER = Recipe(
    channels=64, depth=5, latent=128, reconstruction=10, kl=1, batch=2, crop=None, alpha=16, q=2,
    vae=_PAPER_SCHEDULE, gan=_PAPER_SCHEDULE, contest=Contest(1, 0.1),
)  # fmt: skip


def recipe_for(settings: Settings) -> Recipe:
    recipe = PAPER if settings.preset == "paper" else MENDING if settings.carry_detail else PAINTING
    chosen = {name: getattr(settings, name) for name in ("channels", "latent", "alpha", "q")}
    if settings.steps is not None:
        chosen |= {name: replace(getattr(recipe, name), steps=settings.steps) for name in ("vae", "gan")}
    return replace(recipe, **{name: value for name, value in chosen.items() if value is not None})
