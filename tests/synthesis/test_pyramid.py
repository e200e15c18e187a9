import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import block_reduce

from preshape.synthesis.pyramid import grown, halve, shape_at, shrink_mask


@given(st.integers(1, 30), st.integers(1, 30))
def test_halving_agrees_with_block_reduce(height, width):
    values = np.random.default_rng(height).random((height, width, 2))
    assert np.allclose(halve(values), block_reduce(values, (2, 2, 1), np.nanmean, np.nan), atol=1e-6)
    assert np.array_equal(shrink_mask(values[..., 0] > 0.8), block_reduce(values[..., 0] > 0.8, 2, np.any))
    assert halve(values).shape[:2] == shape_at((height, width), 1)


@given(st.integers(0, 9))
def test_growing_agrees_with_a_maximum_filter(radius):
    mask = np.random.default_rng(radius).random((23, 31)) > 0.99
    assert np.array_equal(grown(mask, radius), ndimage.maximum_filter(mask, 2 * radius + 1))
