import numpy as np
import pytest
import torch
from scipy import spatial, stats

from preshape import Settings
from preshape.papers.mogan.losses import cosine_distance, likeness, squared_error
from preshape.papers.mogan.recipe import recipe_for
from preshape.papers.patches import sliced_wasserstein

FAKE, REAL = torch.randn(2, 1, 3, 8, 8, generator=torch.Generator().manual_seed(0))
COSINE = spatial.distance.cosine(FAKE.ravel().numpy(), REAL.ravel().numpy())
SQUARED = spatial.distance.sqeuclidean(FAKE.ravel().numpy(), REAL.ravel().numpy()) / 192


def test_equations_5_to_7():
    assert cosine_distance(FAKE, REAL) == pytest.approx(COSINE, rel=1e-5)
    assert squared_error(FAKE, REAL) == pytest.approx(SQUARED, rel=1e-5)
    assert likeness(FAKE, REAL, 50, 10) == pytest.approx(50 * COSINE + 10 * SQUARED, rel=1e-5)


def test_sliced_wasserstein_matches_scipy():
    channels = [stats.wasserstein_distance(FAKE[0, k].ravel(), REAL[0, k].ravel()) for k in range(3)]
    assert sliced_wasserstein(FAKE, REAL, torch.eye(3)[..., None, None]) == pytest.approx(np.mean(channels), rel=1e-5)


def test_the_paper_preset_has_the_published_training_details():
    region, background = (recipe_for(Settings(preset="paper"), each) for each in (False, True))
    assert [region.beta(scale) for scale in range(4)] == [10, 10, 5, 5]
    assert [background.beta(scale) for scale in range(4)] == [10] * 4
    assert (region.schedule.rate, region.schedule.betas, region.schedule.decay) == (0.0003, (0, 0.99), False)
    assert (region.alpha, region.adversarial.penalty, region.adversarial.penalty_at_fake) == (50, 1, True)
