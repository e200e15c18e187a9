"""FRPSS's settings. The paper gives no widths or schedule, so they are our choice."""

import math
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
    patches: float  # the weight of the patch distance, which the paper lacks
    noise: float  # in a painted picture, as a share of the reconstruction's error at that scale
    whole_scales: int = 0  # the first Patch-GAN scales learn from whole pictures, and the rest from parts
    alpha: int | None = None  # None makes each cell a group
    q: int = 0

    def with_settings(self, settings: Settings) -> Recipe:
        chosen = {name: getattr(settings, name) for name in ("channels", "latent", "alpha", "q")}
        if settings.steps is not None:
            chosen["gan"] = replace(self.gan, steps=settings.steps)
            chosen["vae"] = replace(self.vae, steps=min(settings.steps, self.vae.steps))
        if "patch-distance" in settings.without:
            chosen["patches"] = 0
        return replace(self, **{name: value for name, value in chosen.items() if value is not None})


ON_A_LAYOUT = Recipe(
    channels=32, depth=5, latent=8, reconstruction=10, kl=0.01, patches=30, noise=0.4,
    vae=Schedule(600, 4e-3, (0.8, 0.99)), gan=Schedule(1000, 2e-3), adversarial=AdversarialWeights(0.3, 0.1),
)  # fmt: skip
# A KL weight near 1 leaves mu almost empty. Sampling decodes mu alone, and the projection amplifies its noise.
PAPER = replace(
    ON_A_LAYOUT, patches=3, noise=0.5, whole_scales=3, alpha=16, q=2,
    vae=Schedule(300, 4e-3, (0.8, 0.99)), gan=Schedule(1800, 2e-3), adversarial=AdversarialWeights(1, 0.1),
)  # fmt: skip
GUIDED_SHARE, GUIDED_RATE = 0.1, 3e-3


def guided(recipe: Recipe, loose: bool) -> Recipe:
    """For going on with CLIP-SSPE. Its gradients are large, so the rest count for more, unless things are to form."""
    schedule = Schedule(math.ceil(GUIDED_SHARE * recipe.gan.steps), GUIDED_RATE, (0.8, 0.99))
    patches, reconstruction = (0, 2) if loose else (4, 6)
    return replace(
        recipe, vae=schedule, gan=schedule, patches=patches * recipe.patches,
        reconstruction=reconstruction * recipe.reconstruction,
    )  # fmt: skip
