import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from preshape.synthesis.interpolation import interpolated
from preshape.synthesis.patch_synthesis import Scale, pieces_of, places_of, synthesise, with_grain
from preshape.synthesis.patchmatch import RADIUS, SIDE, Costs, Patches, search, vote
from preshape.synthesis.poisson import membrane
from preshape.synthesis.pyramid import reduced, resized
from preshape.synthesis.source_map import SourceMap


def patches_of(values):
    return Patches.of(values, np.zeros((*values.shape[:2], 1)), np.zeros(values.shape[:2]))


def windows(values):
    padded = np.pad(values, ((RADIUS, RADIUS), (RADIUS, RADIUS), (0, 0)), "edge")
    return sliding_window_view(padded, (SIDE, SIDE), (0, 1)).reshape(*values.shape[:2], -1)


def test_patchmatch_comes_near_an_exhaustive_search_and_reports_true_errors():
    rng = np.random.default_rng(0)
    source, target = ndimage.gaussian_filter(rng.random((2, 24, 28, 4)), (0, 2, 2, 0))
    field, errors, everywhere = np.zeros((24, 28, 2), np.int32), np.zeros((24, 28), np.float32), np.ones((24, 28), bool)
    for turn in range(12):
        points = np.ascontiguousarray(np.argwhere(everywhere)[:: (-1) ** turn])
        kept = everywhere, np.zeros((13, 15), np.float32), field, errors
        search(patches_of(target), patches_of(source), Costs(0.0, 0.0, 0.0, 0.0), points, 1, 28, turn, *kept)
    distances = ((windows(target)[:, :, None, None] - windows(source)) ** 2).sum(-1)
    np.testing.assert_allclose(errors, distances[*np.indices((24, 28)), field[..., 0], field[..., 1]], rtol=1e-3)
    assert errors.mean() < 1.03 * distances.min((2, 3)).mean()


def test_a_vote_is_the_weighted_mean_of_the_patches():
    source, field = np.zeros((20, 20, 4)), np.full((9, 9, 2), 4, np.int32)
    source[10:], field[4, 5] = 1, 15
    sums, totals = np.zeros((2, 15, 15, 4), np.float32)
    points, weights = np.array([[4, 3], [4, 5]]), np.array([1, 3], np.float32)
    vote(patches_of(source), np.ones(26 * 26 * 4, np.float32), points, weights, field, sums.ravel(), totals.ravel())
    np.testing.assert_allclose(sums[7, 3:12, 0] / totals[7, 3:12, 0], [0, 0, *[0.75] * 5, 1, 1])


def test_a_small_guide_gets_the_sources_grain_and_keeps_a_rare_thing(scene):
    source, moved, scales = scene / np.float32(255), np.roll(scene, 45, 1) / np.float32(255), []
    for level in (2, 1, 0):
        values = with_grain(reduced(source, level))
        shape = values.shape[:2]
        own, wanted = (resized(reduced(each, 2), shape) for each in (source, moved))
        ones = np.ones(shape, np.float32)
        scales.append(Scale(values, own, ones, 0 * ones, with_grain(wanted), wanted, 4 * ones, ones < 0))
    field = synthesise(scales, np.random.default_rng(0))
    result = scene[field[..., 0], field[..., 1]].astype(float)
    ball, wanted_ball = (each[..., 0] > each[..., 2] * 3 for each in (result, moved))
    assert (ball & wanted_ball).sum() > 0.8 * (ball | wanted_ball).sum()
    assert np.diff(result[80:], axis=1).std() == pytest.approx(
        np.diff(scene[80:].astype(float), axis=1).std(), rel=0.25
    )


@settings(max_examples=20)
@given(st.integers(0, 999), st.booleans())
def test_pieces_give_back_their_field(seed, wraps):
    rng = np.random.default_rng(seed)
    field = (places_of((12, 14)) + rng.integers(3, size=(3, 2, 2)).repeat(4, 0).repeat(7, 1)).astype(np.int32)
    wanted = rng.random((12, 14)) < 0.9
    labels, pieces = pieces_of(field, wanted)
    index = SourceMap(labels.clip(0), pieces, ~wanted, (20, 20), (wraps, wraps)).index
    assert np.array_equal(labels >= 0, wanted)
    assert np.array_equal(index[wanted], (field @ (20, 1))[wanted])


def test_a_membrane_is_near_the_harmonic_surface():
    ramp = (np.indices((40, 50)).sum(0) / 90)[..., None]
    known = np.pad(np.zeros((20, 30), bool), 10, constant_values=True)
    surface = membrane(np.where(known[..., None], ramp, np.nan), known)
    assert np.array_equal(surface[known], ramp.astype(np.float32)[known])
    assert np.abs(surface - ramp).max() < 0.03


@pytest.mark.parametrize("slope", [0, 0.4, -1])
def test_interpolation_runs_an_edge_on_where_diffusion_blurs_it(slope):
    y, x = np.indices((48, 48)) - 24
    picture = ndimage.gaussian_filter((y > slope * x) * 0.6, 0.6)[..., None].repeat(3, 2)
    known = np.hypot(y, x) > 10
    along, diffused = (
        np.abs(each(picture * known[..., None], known) - picture).sum() for each in (interpolated, membrane)
    )
    assert along < 0.5 * diffused
