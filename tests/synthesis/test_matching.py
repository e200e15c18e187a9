import numpy as np
from scipy import ndimage

from preshape.synthesis.matching import _add_distances


def test_distances_to_a_guide_agree_with_shifted_copies_of_the_source():
    rng = np.random.default_rng(0)
    offered, wanted = rng.random((9, 13, 3), np.float32), rng.random((6, 4), np.float32)
    steps, sums = rng.integers(-10, 11, (6, 2)), np.ones((9, 13), np.float32)
    _add_distances(offered, steps, wanted, sums)
    shifted = np.array([ndimage.shift(offered, (*-step, 0), order=0, mode="nearest") for step in steps])
    np.testing.assert_allclose(sums, 1 + np.square(shifted - wanted[:, None, None, :3]).sum((0, 3)), rtol=1e-5)
