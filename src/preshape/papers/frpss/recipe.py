"""FRPSS's settings. The paper gives no widths or schedule, so they are our choice, after HP-VAE-GAN."""

from dataclasses import dataclass, replace

from preshape.papers.training import AdversarialWeights, Schedule
from preshape.settings import Settings


@dataclass(frozen=True)
class Recipe:
    channels: int
    depth: int
    latent: int
    vae: Schedule
    gan: Schedule
    adversarial: AdversarialWeights
    reconstruction: float  # lambda_r
    kl: float  # beta
    batch: int
    crop: int | None  # None trains on whole pictures
    alpha: int | None = None  # None makes each cell a group
    q: int = 0
    noise: float = 0.1  # in a painted picture, as a share of the reconstruction's error at that scale

    def with_settings(self, settings: Settings) -> Recipe:
        chosen = {name: getattr(settings, name) for name in ("channels", "latent", "alpha", "q")}
        if settings.steps is not None:
            chosen |= {name: replace(getattr(self, name), steps=settings.steps) for name in ("vae", "gan")}
        return replace(self, **{name: value for name, value in chosen.items() if value is not None})


ON_A_LAYOUT = Recipe(
    channels=32, depth=5, latent=8, reconstruction=10, kl=0.01, batch=4, crop=40, noise=0.4,
    vae=Schedule(600, 4e-3, (0.8, 0.99)), gan=Schedule(1000, 2e-3), adversarial=AdversarialWeights(0.3, 0.1),
)  # fmt: skip
_PAPER_SCHEDULE = Schedule(5000, 5e-4, (0.5, 0.999), decay=False, clip=5)
PAPER = Recipe(
    channels=64, depth=5, latent=128, reconstruction=10, kl=1, batch=2, crop=None, alpha=16, q=2,
    vae=_PAPER_SCHEDULE, gan=_PAPER_SCHEDULE, adversarial=AdversarialWeights(1, 0.1),
)  # fmt: skip
