import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from preshape.maps import levelling
from preshape.maps.paste import INTERIOR, MASKING, VALUES, cut, seam_costs, stamp, window_sources
from preshape.maps.refining import aligned
from preshape.maps.sourcemap import SourceMap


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


@pytest.mark.parametrize("seed", range(8))
def test_a_paste_reports_the_true_change_in_seam_cost(seed):
    rng = np.random.default_rng(seed)
    features = rng.random((60, 120, VALUES + 3)).astype(np.float32)
    features[..., MASKING] += 0.1
    features[..., INTERIOR] *= seed % 2
    before = two_pieces(source=(60, 120), wrap=(False, seed > 3))
    pieces = np.vstack([before.pieces, [20, 50, 30, 40]])

    def total(source_map):
        seams = source_map.seams
        return seam_costs(features, seams.first_source, seams.second_source, seams.step).sum()

    window = (5, 25, 30, 50 if seed > 3 else 30)
    sources = window_sources(before.labels, pieces, before.period, 2, *window)
    free = np.pad(np.ones(window[2:], bool), 1)
    taken, change = cut(features, sources, free, rng.normal(-1, 8, free.shape))
    labels = before.labels.copy()
    stamp(labels, before.period, 2, *window[:2], taken)

    assert 0 < taken.sum() < free.sum()
    after = SourceMap(labels, pieces, before.frozen, (60, 120), before.wrap)
    assert change == pytest.approx(total(after) - total(before), rel=1e-3)


def test_aligning_puts_stripes_back_in_line():
    stripes = np.sin(np.indices((60, 90))[0] * 0.8)[..., None].astype(np.float32)
    result = aligned(two_pieces(shift=(1, 17), source=(60, 90)), stripes, pinned=0).fetch(stripes)
    assert np.array_equal(result[:, 0], result[:, -1])


@pytest.mark.parametrize("frozen", [False, True])
def test_levelling_agrees_with_a_direct_solution(frozen):
    ramp = np.broadcast_to(np.linspace(0, 1, 300, dtype=np.float32)[:, None], (160, 300, 1))
    source_map = two_pieces((160, 200), (0, 30), (160, 300), frozen=frozen)
    # The problem is the same on every row: least squares on a chain, with one step of 30 columns' worth.
    slope = sparse.diags([-1.0, 1.0], [0, 1], (199, 200)).tocsc()[:, 100 * frozen :]
    system = slope.T @ slope + (levelling.REACH * 300) ** -2 * sparse.eye(slope.shape[1])
    correction = np.pad(spsolve(system, slope.T @ (np.eye(199)[99] * -30 / 299)), (100 * frozen, 0))

    result = levelling.render(source_map, ramp.copy())

    expected = source_map.fetch(ramp)[..., 0] + correction
    assert np.abs(result[..., 0] - expected).max() < 0.02  # the step was 0.1, and coarse grids blur where it lies
    assert np.abs(np.diff(result[..., 0], axis=1)).max() < 1.5 / 299
    assert not frozen or np.array_equal(result[:, :100], ramp[:, :100])


def test_levelling_does_not_smear_an_objects_edge():
    values = np.zeros((40, 90, 1), np.uint8)
    values[10:30, 20:35] = 255
    source_map = two_pieces()
    assert np.abs(levelling.render(source_map, values).astype(int) - source_map.fetch(values)).max() <= 2


def test_levelling_reads_nothing_that_is_not_usable():
    values = ndimage.gaussian_filter(np.random.default_rng(0).random((40, 90, 1)), 3).astype(np.float32)
    usable = np.ones((40, 90), bool)
    usable[:, 30:40] = False
    values[0, 0], values[0, 1] = 0, 1
    other = np.where(usable[..., None], values, np.float32(0.55))
    assert np.array_equal(*(levelling.render(two_pieces(), each, usable) for each in (values, other)))
