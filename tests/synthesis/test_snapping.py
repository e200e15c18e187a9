import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import spatial

from preshape.synthesis.snapping import snapped


@given(st.integers(1, 4), st.integers(1, 256), st.integers(0, 99))
def test_each_pixel_takes_a_nearest_colour(bands, count, seed):
    rng = np.random.default_rng(seed)
    pixels, colours = rng.integers(0, 256, (20, 30, bands), np.uint8), rng.integers(0, 256, (count, bands), np.uint8)
    result, nearest = snapped(pixels, colours), spatial.KDTree(colours).query
    assert not nearest(result)[0].any()
    np.testing.assert_allclose(np.linalg.norm(result - pixels.astype(float), axis=2), nearest(pixels)[0])
