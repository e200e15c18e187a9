import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, spatial

import preshape
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.lattice import frequencies
from preshape.synthesis.pyramid import pyramid_of
from preshape.synthesis.scale import cell_level
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source


def grains(side, grain):
    rng = np.random.default_rng(0)
    centres = rng.uniform(0, side, ((side // grain) ** 2, 2))
    nearest = spatial.KDTree(centres).query(np.indices((side, side)).reshape(2, -1).T)[1].reshape(side, side)
    edges = ndimage.maximum_filter(nearest, 2) != ndimage.minimum_filter(nearest, 2)
    return np.where(edges, 20, rng.integers(90, 220, len(centres))[nearest]).astype(np.uint8)


def offsets(sample):
    return np.stack(np.divmod(sample.source_map.index, sample.source_map.source_shape[1])) - np.indices(
        sample.pixels.shape[:2]
    )


@pytest.fixture(scope="module")
def samples(model):
    return model.generate(10)


def test_a_scene_keeps_its_sky_above_a_level_horizon(samples):
    for sample in samples:
        sky = sample.pixels[..., 2] > 130
        assert sky[:30].all()
        assert not sky[66:].any()
    assert sum(np.ptp((sample.pixels[..., 2] > 130).sum(0)) == 0 for sample in samples) >= 9


def test_a_rare_object_is_there_once_and_whole(samples, scene):
    def red(pixels):
        return (pixels[..., 0] > 170) & (pixels[..., 1] < 80)

    whole = [ndimage.label(red(s.pixels))[1] == 1 and abs(red(s.pixels).sum() - red(scene).sum()) < 8 for s in samples]
    assert sum(whole) >= 9
    assert np.ptp([ndimage.center_of_mass(red(sample.pixels))[1] for sample in samples]) > 25


def test_a_sample_is_not_the_source_moved(samples):
    largest = [np.unique(offsets(s).reshape(2, -1), axis=1, return_counts=True)[1].max() / (96 * 128) for s in samples]
    assert np.mean(largest) < 0.65


def test_variety_runs_from_near_the_source_to_far(model):
    near, far = (np.mean([np.abs(offsets(s)).mean() for s in model.generate(4, variety=v)]) for v in (0, 1))
    assert near < far / 2


@pytest.mark.parametrize("variety", [0, 0.3, 0.6])
def test_no_variety_gives_a_plain_copy(variety):
    for sample in preshape.Model(preshape.example_path("coins"), "draft").generate(2, variety=variety):
        assert offsets(sample).any(0).mean() > 0.05


def test_the_picture_says_whether_it_is_a_scene_and_kind_overrides_it(model):
    source = Source(model.picture.colours())
    assert Solver(source, Constraints((96, 128))).scene
    assert not Solver(source, Constraints((96, 128), kind="texture")).scene
    (sample,) = preshape.Model(preshape.example_path("gravel"), "draft").generate()
    assert np.abs(offsets(sample)[0]).mean() > 50


def test_fine_grains_get_cells_smaller_than_themselves_and_a_scene_does_not(scene):
    fine = pyramid_of(grains(1024, 12)[..., None] / np.float32(255))
    assert cell_level(fine, None) == 2
    assert cell_level(fine, 256) == 4
    assert cell_level(pyramid_of(scene.repeat(8, 0).repeat(8, 1) / np.float32(255)), None) == 4


def test_a_grid_of_lines_stays_in_line():
    y, x = np.indices((200, 200))
    board = np.where((y % 20 < 2) | (x % 25 < 2), 220, 60) + np.random.default_rng(0).normal(0, 6, y.shape)
    model = preshape.Model(board.astype(np.uint8), "draft")
    for sample in [*model.generate(2, size="300x260"), *model.generate(2, tile="xy")]:
        lines = sample.pixels[..., 0] > 140
        unbroken = (lines.mean(1) > 0.95)[:, None] | (lines.mean(0) > 0.95)
        assert (lines & unbroken).sum() > 0.9 * lines.sum()


def test_a_scenes_tile_may_leave_out_what_runs_off_its_edge(scene):
    hill = scene.copy()
    y, x = np.indices(scene.shape[:2])
    hill[(y > 8 + 0.9 * x) & (y < 48)] = 40, 30, 30
    for sample in preshape.Model(hill, "draft").generate(3, tile="x"):
        skyline = (sample.pixels[..., 2] > 110).sum(0)
        assert np.abs(skyline - np.roll(skyline, 1)).max() < 12


def test_a_regular_pattern_has_a_lattice_and_a_horizon_or_noise_has_none():
    y, x = np.indices((60, 80))
    noise = np.random.default_rng(0).normal(size=y.shape)
    (frequency,) = frequencies(np.sin(2 * np.pi * x / 8) + 0.5 * noise)
    assert frequency == pytest.approx((0, 1 / 8), abs=0.005)
    assert frequencies(noise) == frequencies((y > 25) + 0.1 * noise) == []


@pytest.mark.usefixtures("short_search")
@settings(max_examples=25)
@given(st.integers(24, 220), st.integers(24, 220), st.sampled_from([None, "x", "y", "xy"]), st.integers(0, 99))
def test_any_size_is_covered_without_what_is_avoided(model, width, height, tile, seed):
    avoid = np.zeros((96, 128), bool)
    avoid[seed % 60 :][:25, seed : seed + 25] = True
    (sample,) = model.generate(1, seed, size=(width, height), tile=tile, avoid=avoid)
    assert sample.size == (width, height)
    assert sample.source_map.labels.min() >= 0
    assert not sample.source_map.fetch(avoid).any()


@pytest.mark.parametrize("step", ["seam-search", "patch-search", "bending"])
def test_each_step_can_be_left_out(step):
    whole, cut_down = (
        preshape.Model(preshape.example_path("rocket"), preshape.Settings(preset="draft", without=without)).generate(2)
        for without in ((), (step,))
    )
    assert any(not np.array_equal(a, b) for a, b in zip(whole, cut_down, strict=True))


@pytest.mark.parametrize("shape", [(30, 6000), (6000, 30), (60, 3000)])
def test_a_strip_has_about_as_many_cells_as_a_square_of_its_area(shape):
    """The search's work follows the number of cells."""

    def cells(shape):
        source = Source(ndimage.gaussian_filter(np.random.default_rng(0).random((*shape, 1), np.float32), 6))
        return np.prod(source.shape(source.level))

    assert cells(shape) < 1.5 * cells((424, 424))
