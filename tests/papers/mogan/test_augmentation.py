import numpy as np
import pytest
import torch
from scipy.linalg import expm

from preshape.papers.mogan.augmentation import RARELY, erase, flip
from preshape.synthesis.pose import rates, velocity
from preshape.synthesis.regions import SWAY, loop

PICTURE = torch.arange(1.0, 65).view(1, 1, 8, 8)


def test_velocity_is_the_derivative_of_the_homography():
    rng = np.random.default_rng(0)
    levels, points = rng.normal(size=8), rng.normal(size=(5, 2))
    moved = np.c_[points, np.ones(5)] @ expm(1e-6 * rates(levels)).T
    np.testing.assert_allclose(velocity(levels, points), (moved[:, :2] / moved[:, 2:] - points) / 1e-6, atol=1e-3)


def test_both_flips_happen_independently():
    rng = np.random.default_rng(0)
    assert {int(flip(PICTURE, rng)[0, 0, 0, 0]) for _ in range(1000)} == {1, 8, 57, 64}


def test_erasing_blanks_one_rectangle_of_a_copy():
    rng = np.random.default_rng(0)
    holes = [erase(PICTURE, rng)[0, 0] == 0 for _ in range(400)]
    assert all(hole.sum() == hole.any(0).sum() * hole.any(1).sum() <= 16 for hole in holes)
    assert np.mean([bool(hole.any()) for hole in holes]) == pytest.approx(RARELY, rel=0.5)
    assert PICTURE.all()


def test_a_loop_closes_at_an_even_speed():
    path = np.array([loop(np.array([1, 0]), np.array([0, 1]), step / 6) for step in range(7)])
    np.testing.assert_allclose(path[0], path[-1], atol=1e-12)
    np.testing.assert_allclose(np.linalg.norm(np.diff(path, axis=0), axis=1), SWAY)  # a hexagon's sides
