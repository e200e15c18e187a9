"""Stones are found, and a tile of them has none that is fused."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, spatial
from skimage import measure

from preshape import Model, Settings
from preshape.synthesis.paving import paving_of
from preshape.synthesis.repaving import repaved
from preshape.synthesis.source_map import SourceMap
from preshape.synthesis.stones import joints_of, shapes_of, stones_between

PLACES = np.moveaxis(np.indices((240, 280)), 0, 2)


def paving(seed):
    """Voronoi cells: each pixel's cell, and whether it is in a joint."""
    rng = np.random.default_rng(seed)
    seeds = rng.uniform(0, (240, 280), (60, 2))
    for _ in range(3):
        cells = spatial.KDTree(seeds).query(PLACES)[1]
        seeds = np.array([PLACES[cells == k].mean(0) for k in range(len(seeds))])
    distances, cells = spatial.KDTree(seeds).query(PLACES, 2)
    return cells[..., 0], ~ndimage.binary_opening(distances[..., 1] - distances[..., 0] > 4, iterations=3)


def tones_of(joints):
    return np.where(joints, 0.15, 0.65) + np.random.default_rng(0).normal(0, 0.03, joints.shape)


@pytest.mark.parametrize("seed", range(3))
def test_each_stone_is_found_though_its_joint_has_gaps(seed):
    cells, joints = paving(seed)
    gaps = ndimage.binary_dilation(np.random.default_rng(seed).random(joints.shape) < 0.001, iterations=3)
    found = stones_between(joints_of(tones_of(joints & ~gaps), 260))
    overlaps = np.histogram2d(cells[~joints], found[~joints], [np.arange(61), np.arange(found.max() + 2)])[0]
    assert min(overlaps.max(0).sum(), overlaps.max(1).sum()) > 0.95 * overlaps.sum()


def test_a_disc_reaches_its_radius_each_way():
    distances = np.linalg.norm(PLACES + 0.5 - (100, 120), axis=2)
    centres, radii, edges = shapes_of((distances < 30).astype(int), distances > 25)
    np.testing.assert_allclose(centres[1], (100, 120))
    np.testing.assert_allclose([radii[1], edges[1]], [[30] * 64, [25] * 64], atol=1)


@pytest.mark.parametrize(("light", "options"), [(False, {}), (True, {}), (False, {"flip": True})])
def test_no_stones_fuse_on_a_tile(light, options):
    tones = tones_of(paving(0)[1])
    pixels = (255 * (1 - tones if light else tones)).astype(np.uint8)

    def fused(*without):
        (tile,) = Model(pixels, Settings(preset="draft", without=without)).generate(tile="xy", **options)
        stones = measure.label(np.tile((tile.pixels[..., 0] < 140) == light, (2, 2)), connectivity=1)
        inner = [
            each for each in measure.regionprops(stones) if (abs(each.centroid / np.array([240, 280]) - 1) < 0.5).all()
        ]
        return sum(each.area for each in inner if each.solidity < 0.85) / sum(each.area for each in inner)

    assert fused() < 0.05 < 0.1 < fused("bending")


def test_what_is_no_paving_is_left_alone():
    tones, noise = tones_of(paving(0)[1]), np.random.default_rng(0).random((240, 280))
    covered = np.where(np.linalg.norm(PLACES - (120, 140), axis=2) < 65, 0.65, tones)
    for other in (covered, noise, ndimage.gaussian_filter(noise, 3), np.ones((240, 280)), noise[:3, :40]):
        assert paving_of(other[..., None], None, None, 1) is None
    assert paving_of(noise[..., None], tones, None, 1) is not None


def test_mortar_is_fetched_from_the_far_end_of_a_long_picture():
    tones = np.tile(tones_of(joints := paving(0)[1]), (1, 9))
    tones[100:112, -60:-30] = 0.15  # the widest pocket
    found = paving_of(tones[..., None], None, None, 9)
    assert found.pocket[1] > 2048
    halves = np.tri(*joints.shape, dtype=np.int32)
    layout = SourceMap(halves, np.array([[120, 140, 120, 140], [120, 140, 120, 200]]), halves < 0, tones.shape)
    result = repaved(layout, found)
    mortar = (result.labels > 1) & (result.labels % 2 == 1)
    assert mortar.any()
    assert result.fetch(tones)[mortar].max() < 0.3


@pytest.mark.usefixtures("short_search")
@settings(max_examples=8)
@given(st.integers(24, 330), st.integers(24, 330), st.sampled_from(["x", "y", "xy"]), st.integers(1, 2))
def test_a_tile_of_any_size_shows_nothing_that_is_avoided(width, height, wrap, zoom):
    pixels = (255 * tones_of(paving(1)[1])).astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)
    avoid = np.zeros(pixels.shape, bool)
    avoid[60:90, 70:110] = True
    (tile,) = Model(pixels, "draft").generate(size=(width, height), tile=wrap, kind="texture", avoid=avoid)
    assert tile.size == (width, height)
    assert not avoid.ravel()[tile.source_map.index].any()
