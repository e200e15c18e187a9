import numpy as np
import pytest
import torch
from scipy import spatial, stats

from preshape import Settings
from preshape.common.patches import sliced_wasserstein
from preshape.mogan.losses import cosine_distance, drift, likeness, squared_error
from preshape.mogan.recipe import recipe_for

FAKE, REAL = torch.randn(2, 1, 3, 8, 8, generator=torch.Generator().manual_seed(0))
COSINE = spatial.distance.cosine(FAKE.ravel().numpy(), REAL.ravel().numpy())
SQUARED = spatial.distance.sqeuclidean(FAKE.ravel().numpy(), REAL.ravel().numpy()) / 192


def test_equations_5_to_7():
    assert cosine_distance(FAKE, REAL) == pytest.approx(COSINE, rel=1e-5)
    assert squared_error(FAKE, REAL) == pytest.approx(SQUARED, rel=1e-5)
    assert likeness(FAKE, REAL, torch.ones(1), 50, 10) == pytest.approx(50 * COSINE + 10 * SQUARED, rel=1e-5)


def test_only_what_is_held_is_pulled_to_the_source():
    frame, fake = torch.ones(8, 8), FAKE.clone().requires_grad_()
    frame[1:-1, 1:-1] = 0
    likeness(fake, REAL, frame, 50, 10).backward()
    assert torch.equal(fake.grad[0, 0] != 0, frame.bool())


def test_drift_sees_tone_and_not_fine_detail():
    chequers = torch.from_numpy(np.indices((8, 8)).sum(0) % 2 - 0.5).float()
    assert drift(REAL + chequers + 0.5, REAL) == pytest.approx(0.25)


def test_sliced_wasserstein_matches_scipy():
    channels = [stats.wasserstein_distance(FAKE[0, k].ravel(), REAL[0, k].ravel()) for k in range(3)]
    assert sliced_wasserstein(FAKE, REAL, torch.eye(3)[..., None, None]) == pytest.approx(np.mean(channels), rel=1e-5)


def test_the_paper_preset_has_the_published_training_details():
    region, background = (recipe_for(Settings(preset="paper"), each) for each in (False, True))
    assert [region.beta(scale) for scale in range(4)] == [10, 10, 5, 5]
    assert [background.beta(scale) for scale in range(4)] == [10] * 4
    assert (region.schedule.rate, region.schedule.betas, region.schedule.decay) == (0.0003, (0, 0.99), False)
    assert (region.alpha, region.contest.penalty, region.contest.penalty_at_fake) == (50, 1, True)
