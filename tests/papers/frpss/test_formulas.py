import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import geometric_slerp

from preshape.papers.frpss.geodesic import fags, geodesic_distance, nearest, slerp
from preshape.papers.frpss.patch_vae import kl_divergence, reconstruction_loss, reparameterise
from preshape.papers.frpss.rearrangement import cell_preshapes, lift, msr_fags, pre_msr, project

seeds = st.integers(0, 2**32 - 1)


def units(seed, count, size=7):
    points = np.random.default_rng(seed).normal(size=(count, size))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def latent(seed, shape=(1, 3, 4, 12)):
    return torch.from_numpy(np.random.default_rng(seed).normal(size=shape))


def preshape_of(group):
    """Eq. 1 with a landmark matrix, as the paper writes it."""
    landmarks = np.stack([group.ravel(), group.ravel()])
    centred = landmarks - landmarks.mean(1, keepdims=True)
    return (centred / np.linalg.norm(centred)).reshape(-1, *group.shape[1:])


def test_projection_of_a_worked_example():
    assert project(torch.tensor([[1.0, 2.0, 3.0]]), (1,))[0].tolist() == pytest.approx([-0.5, 0, 0.5] * 2)


@given(seeds, st.floats(0.01, 100), st.floats(-50, 50))
def test_projection_removes_position_and_scale(seed, scale, offset):
    assert torch.allclose(pre_msr(latent(seed) * scale + offset, 4), pre_msr(latent(seed), 4))


def test_a_flat_group_projects_to_zero():
    assert not pre_msr(torch.ones(1, 3, 4, 8), 4).any()


@pytest.mark.parametrize("alpha", [1, 2, 4, 12])
def test_pre_msr_is_algorithm_1(alpha):
    groups = np.split(latent(0)[0].numpy(), 12 // alpha, 2)
    assert np.allclose(pre_msr(latent(0), alpha)[0], np.concatenate([preshape_of(g) for g in groups], 2))


def test_a_cells_half_has_the_whole_preshapes_geodesics():
    whole, halves = pre_msr(latent(1), None), cell_preshapes(latent(1))
    assert torch.allclose(lift(halves, torch.device("cpu")), whole)
    assert geodesic_distance(halves[0, 0], halves[2, 5]) == pytest.approx(
        float((whole[0, :, 0, 0] @ whole[0, :, 2, 5]).arccos())
    )


@given(seeds, st.floats(0, 1))
def test_slerp_agrees_with_scipy(seed, t):
    a, b = units(seed, 2)
    assert np.allclose(slerp(a, b, t), geometric_slerp(a, b, t))


@pytest.mark.parametrize("sign", [1, -1])
def test_slerp_is_defined_for_equal_and_opposite_points(sign):
    (a,) = units(0, 1)
    assert np.array_equal(slerp(a, sign * a, 0.3), a)


@given(seeds)
def test_fags_on_a_great_circle_is_the_weighted_mean_of_the_angles(seed):
    rng = np.random.default_rng(seed)
    angles, weights = rng.uniform(0, 2.5, 5), rng.dirichlet(np.ones(5))
    mean = fags(np.stack([np.cos(angles), np.sin(angles)], 1), weights)
    assert np.arctan2(mean[1], mean[0]) == pytest.approx(angles @ weights, abs=2e-4)


@given(seeds)
def test_matching_takes_the_shortest_chord(seed):
    points, candidates = np.split(units(seed, 12), [4])
    expected = [min(candidates, key=lambda c, p=p: np.linalg.norm(c - p)) for p in points]
    assert np.array_equal(nearest(points, candidates), expected)


@pytest.mark.parametrize(("alpha", "q"), [(2, 0), (3, 2), (4, 8)])
def test_msr_fags_is_algorithm_2(alpha, q):
    z, rng, count = latent(3)[0].numpy(), np.random.default_rng(5), 12 // alpha
    anchors = [preshape_of(g).ravel() for g in np.split(z, count, 2)]
    shuffled = [preshape_of(g).ravel() for g in np.split(z[..., rng.permutation(12)], count, 2)]
    candidates = list(shuffled)
    for _ in range(q):
        weights, point = rng.dirichlet(np.ones(count)), shuffled[0]
        for j in range(1, count):
            point = geometric_slerp(point, shuffled[j], weights[j] / weights[: j + 1].sum())
        candidates.append(point)
    matched = [max(candidates, key=anchor.dot).reshape(6, 4, alpha) for anchor in anchors]
    assert np.allclose(msr_fags(latent(3), alpha, q, np.random.default_rng(5))[0], np.concatenate(matched, 2))


def test_kl_agrees_with_torchs_distributions():
    mean, log_variance = latent(0), latent(1)
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(normal(mean, (log_variance / 2).exp()), normal(0, 1)).mean()
    assert kl_divergence(mean, log_variance) == pytest.approx(float(expected))


def test_reparameterisation_and_reconstruction_on_worked_examples():
    assert reparameterise(torch.tensor(1.0), torch.tensor(9.0).log(), torch.tensor(2.0)) == pytest.approx(7)
    assert reconstruction_loss(torch.tensor([3.0, 0.0]), torch.tensor([0.0, 4.0])) == 12.5
