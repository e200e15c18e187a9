from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from preshape.synthesis import rendering
from preshape.synthesis.local_warp import warped
from preshape.synthesis.pyramid import pyramid_of
from preshape.synthesis.rendering import sample_between
from preshape.synthesis.source_map import FRACTIONS, SourceMap
from preshape.synthesis.upsampling import aligned


def two_pieces(shape=(40, 60), shift=(0, 17), source=(40, 90), wrap=(False, False), frozen=False):
    labels = (np.indices(shape)[1] >= shape[1] // 2).astype(np.int32)
    y, x = shape[0] // 2, shape[1] // 4
    pieces = np.array([[y, x, y, x], [y, 3 * x, y + shift[0], 3 * x + shift[1]]])
    return SourceMap(labels, pieces, (labels == 0) & frozen, source, wrap)


def test_fetch_equals_slicing():
    values = np.random.default_rng(0).integers(0, 9999, (40, 90, 5))
    assert np.array_equal(two_pieces().fetch(values), np.hstack([values[:, :30], values[:, 47:77]]))


def test_past_its_edge_the_source_is_mirrored():
    values = np.arange(40 * 90).reshape(40, 90)
    expected = np.pad(values, ((0, 0), (0, 10)), "symmetric")[:, 70:]
    assert np.array_equal(two_pieces(shift=(0, 40)).fetch(values)[:, 30:], expected)


@pytest.mark.parametrize(("wrap", "columns"), [((False, False), {29}), ((False, True), {29, 59})])
def test_seams_are_where_the_source_does_not_continue(wrap, columns):
    seams = two_pieces(wrap=wrap).seams
    assert len(seams.first) == 40 * len(columns)
    assert set(seams.first[:, 1]) == columns


def test_aligning_puts_stripes_back_in_line():
    stripes = np.sin(np.indices((60, 90))[0] * 0.8)[..., None].astype(np.float32)
    result = aligned(two_pieces(shift=(1, 17), source=(60, 90)), stripes, pinned=1).fetch(stripes)
    assert np.array_equal(result[:, 0], result[:, -1])


@pytest.mark.parametrize("frozen", [False, True])
def test_blending_agrees_with_a_direct_solution(frozen):
    ramp = np.broadcast_to(np.linspace(0, 1, 300, dtype=np.float32)[:, None], (160, 300, 1))
    source_map = two_pieces((160, 200), (0, 30), (160, 300), frozen=frozen)
    # The problem is the same on every row: least squares on a chain, with one step of 30 columns' worth.
    slope = sparse.diags([-1.0, 1.0], [0, 1], (199, 200)).tocsc()[:, 100 * frozen :]
    system = slope.T @ slope + (rendering.REACH * 300) ** -2 * sparse.eye(slope.shape[1])
    correction = np.pad(spsolve(system, slope.T @ (np.eye(199)[99] * -30 / 299)), (100 * frozen, 0))

    result = rendering.render(source_map, ramp.copy())

    expected = source_map.fetch(ramp)[..., 0] + correction
    assert np.abs(result[..., 0] - expected).max() < 0.02  # the step was 0.1, and coarse grids blur where it lies
    assert np.abs(np.diff(result[..., 0], axis=1)).max() < 1 / 299 + 1 / 255  # the ramp's own, and one 8-bit level
    assert not frozen or np.array_equal(result[:, :100], ramp[:, :100])


def test_blending_does_not_smear_an_objects_edge():
    values = np.zeros((40, 90, 1), np.uint8)
    values[10:30, 20:35] = 255
    source_map = two_pieces()
    assert np.abs(rendering.render(source_map, values).astype(int) - source_map.fetch(values)).max() <= 2


def test_a_smooth_map_is_blended_however_large_the_step():
    slope = np.broadcast_to(np.linspace(0, 1, 90, dtype=np.float32)[:, None], (40, 90, 1)).copy()
    source_map = replace(two_pieces(), pieces=np.array([[20, 15, 20, 75], [20, 45, 20, 15]]))
    assert np.abs(np.diff(source_map.fetch(slope), axis=1)).max() == 1
    assert np.abs(np.diff(rendering.render(source_map, slope), axis=1)).max() < 0.1


def test_a_cut_outline_is_as_soft_as_the_picture_around_it():
    values = np.zeros((600, 1200, 1), np.float32)
    values[200:400, 250:450] = 1
    values = ndimage.gaussian_filter(values, (6, 6, 0))
    source_map = two_pieces((600, 700), (0, 400), (600, 1200))
    row = rendering.render(source_map, values)[300, :, 0]
    assert np.abs(np.diff(source_map.fetch(values)[300, :, 0])).max() > 0.99
    assert np.abs(np.diff(row)).max() < 0.25
    assert row[300] > 0.95 > 0.05 > row[400]


@pytest.mark.parametrize("slip", [-2, 1, 3])
def test_a_local_warp_takes_the_step_out_of_a_horizon(slip):
    y = np.indices((120, 200))[0][..., None]
    values = (0.5 + 0.3 * np.tanh((y - 60) / 2)).astype(np.float32)
    stepped = two_pieces((120, 160), (slip, 30), (120, 200))

    def largest_step(source_map):
        rows = (
            source_map.fetch(np.indices((120, 200))[0]) + (source_map.warps()[..., 0] + 8) % FRACTIONS / FRACTIONS - 0.5
        )
        heights = (0.3 - 0.3 * np.tanh((rows[20:100] - 60) / 2)).sum(0) / 0.6
        return np.abs(np.diff(heights)).max()

    assert largest_step(stepped) == pytest.approx(abs(slip), abs=0.01)
    assert largest_step(warped(stepped, pyramid_of(values)[:3], np.ones((120, 200), bool))) < 0.35 * abs(slip)


def test_unlike_sides_are_not_warped():
    noise = np.random.default_rng(0).random((120, 200, 3), np.float32)
    source_map = warped(two_pieces((120, 160), (0, 30), (120, 200)), pyramid_of(noise)[:2], np.ones((120, 200), bool))
    assert np.abs(source_map.warp).mean() < 0.02 * FRACTIONS


def test_reading_between_pixels_is_exact_on_a_plane_and_never_overshoots():
    rng = np.random.default_rng(0)
    places = rng.integers(2 * FRACTIONS, 18 * FRACTIONS, (500, 2)) / FRACTIONS
    ramp = np.indices((20, 20))[0][..., None].astype(np.float32)
    assert np.allclose(sample_between(ramp, places)[:, 0], places[:, 0])
    noise = rng.random((20, 20, 1), np.float32)
    read, nearest = sample_between(noise, places), tuple(np.floor(places + 0.5).astype(int).T)
    assert (ndimage.minimum_filter(noise, 3)[nearest] <= read).all()
    assert (read <= ndimage.maximum_filter(noise, 3)[nearest]).all()


def test_blending_reads_nothing_that_is_not_usable():
    values = ndimage.gaussian_filter(np.random.default_rng(0).random((40, 90, 1)), 3).astype(np.float32)
    usable = np.ones((40, 90), bool)
    usable[:, 30:40] = False
    values[0, 0], values[0, 1] = 0, 1
    other = np.where(usable[..., None], values, np.float32(0.55))
    assert np.array_equal(*(rendering.render(two_pieces(), each, usable) for each in (values, other)))
