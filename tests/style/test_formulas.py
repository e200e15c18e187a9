import math

import numpy as np
import pytest
import torch
from scipy import spatial, stats

from preshape.papers.clip_sspe.estimate import evened
from preshape.papers.clip_sspe.losses import (
    LossWeights,
    clip_loss,
    direction,
    directional_loss,
    progress,
    total_variation,
)
from preshape.papers.clip_sspe.windows import Window, sliding_windows, stride, window_side
from preshape.papers.patches import quantiles
from preshape.style.smoothing import without_texture
from preshape.style.statistics import colour_matched, lost_structure


def draws(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize(
    ("shape", "side", "step", "count"),
    [((64, 64), 64, 32, 4), ((100, 140), 64, 32, 12), ((188, 250), 94, 47, 20), ((600, 300), 128, 64, 36)],
)
def test_windows_follow_equations_17_to_19_and_stay_inside(shape, side, step, count):
    windows = sliding_windows(shape)
    assert (window_side(shape), stride(side), len(windows)) == (side, step, count)
    covered = torch.zeros(shape)
    for window in windows:
        assert window.of(covered).add_(1).shape == (side, side)
    assert covered.all()


def test_a_small_picture_is_its_own_window():
    assert sliding_windows((63, 200)) == [Window(0, 0, 63, 200)]


def test_directional_loss_is_the_mean_cosine_distance():
    fake, real, wanted = draws(5, 8), draws(5, 8, seed=1), draws(1, 8, seed=2)
    expected = spatial.distance.cdist(fake.numpy() - real.numpy(), wanted.numpy(), "cosine").mean()
    assert directional_loss(direction(fake, real), wanted).item() == pytest.approx(expected, abs=1e-6)


def test_an_unchanged_picture_has_a_finite_gradient():
    change = torch.zeros(1, 2, requires_grad=True)
    directional_loss(change, torch.tensor([[0.0, 2.0]]), 0.5).backward()
    assert change.grad.tolist() == [[0, -2]]


def test_progress_is_a_length_along_the_direction():
    assert progress(torch.tensor([[3.0, 1.0], [1.0, 9.0]]), torch.tensor([[7.0, 0.0]])) == 2


def test_total_variation_of_one_bright_corner():
    picture = torch.tensor([[[[1.0, -1.0], [-1.0, -1.0]]]])  # a step of 1 across, down and along one diagonal
    assert total_variation(picture) == 3
    assert total_variation(picture.repeat(2, 3, 1, 1)).item() == pytest.approx(3 * math.sqrt(3))


def test_equation_22_has_the_papers_weights():
    assert clip_loss(1.0, 10.0, torch.tensor(1000.0), LossWeights()).item() == pytest.approx(3 + 50 + 20)


@pytest.mark.parametrize(("contrast", "lost"), [(1, 0), (0.5, 0), (0.2, 0.3), (0, 0.5), (-1, 1.5)])
def test_lost_structure_is_the_contrast_that_is_missing_whatever_the_tone(contrast, lost):
    source = draws(1, 3, 32, 32)
    assert lost_structure(contrast * source + 0.3, source, 0.5).item() == pytest.approx(lost, abs=1e-3)


def test_texture_goes_and_an_outline_stays():
    step = (torch.arange(40) >= 20).float().expand(1, 3, 40, 40) - 0.5
    assert (without_texture(step + 0.1 * draws(1, 3, 40, 40)) - step).square().mean().sqrt() < 0.04


def test_wasserstein_agrees_with_scipy():
    a, b = draws(1, 60), 2 * draws(1, 30, seed=1)
    assert (quantiles(a, 60) - quantiles(b, 60)).abs().mean().item() == pytest.approx(
        stats.wasserstein_distance(a[0], b[0]), abs=1e-5
    )


def test_colour_match_gives_the_references_mean_and_covariance():
    picture, reference = draws(3, 400), draws(3, 3, seed=1) @ draws(3, 400, seed=2) + 0.5
    matched = colour_matched(picture.view(1, 3, 20, 20), reference.T).reshape(3, 400).numpy()
    np.testing.assert_allclose(matched.mean(1), reference.mean(1), atol=1e-4)
    np.testing.assert_allclose(np.cov(matched), np.cov(reference), atol=0.02)


def test_only_a_loud_tokens_gradient_is_lowered():
    gradient = torch.ones(1, 3, 64, 64)
    gradient[..., :32, :32] = 100
    assert evened(gradient)[0, 0, ::32, ::32].flatten().tolist() == pytest.approx([1.5, 1, 1, 1])
