import numpy as np
import pytest
import torch
from scipy import spatial, stats
from scipy.optimize import linear_sum_assignment

from preshape import Settings
from preshape.papers.mogan.losses import cosine_distance, likeness, squared_error
from preshape.papers.mogan.recipe import recipe_for
from preshape.papers.patches import PatchDistance, sliced_wasserstein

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
    assert (region.schedule.betas, region.alpha, region.adversarial.penalty_at_fake) == ((0, 0.99), 50, True)


def test_the_patch_distance_compares_bands_of_rows_wherever_their_content_lies():
    rng = torch.Generator().manual_seed(0)
    real = torch.randn(1, 3, 36, 12, generator=rng).repeat(1, 1, 1, 3)[..., :30] * torch.linspace(0, 1, 36)[:, None]
    shifted = torch.cat([real[..., 5:], real[..., 6:11]], 3)  # the same patches: the pattern repeats every 12 columns
    assert PatchDistance(real, range(5, 6), rng)(shifted, 0) < 1e-6
    banded, whole = (PatchDistance(real, bands, rng)(real.flip(2), 0) for bands in (range(5, 6), range(1, 2)))
    assert banded > 5 * whole > 0


@pytest.mark.parametrize("order", [1, 2])
def test_the_patch_distance_is_the_mean_wasserstein_distance_of_its_order(order):
    rng = torch.Generator().manual_seed(0)
    real, fake = torch.randn(2, 1, 3, 16, 16, generator=rng)
    distance = PatchDistance(real, range(1, 2), rng, order)
    ours, theirs = (torch.conv2d(each, distance.filters[0])[0].flatten(1).numpy() for each in (fake, real))
    costs = abs(ours[:, :, None] - theirs[:, None]) ** order
    expected = sum(each[linear_sum_assignment(each)].mean() ** (1 / order) for each in costs) / len(costs)
    assert distance(fake, 0).item() == pytest.approx(expected, rel=1e-4)
