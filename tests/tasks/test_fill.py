import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

import preshape
from preshape.synthesis import completion

Y, X = np.mgrid[:96, :128]
BALL = np.hypot(Y - 68, X - 50) < 10


def filled(pixels, hole, **options):
    return preshape.Model(pixels).fill(hole, **options)[0].pixels.astype(float)


@settings(max_examples=25)
@given(st.integers(0, 9999), st.sampled_from([0.8, 3, 9]), st.integers(2, 60), st.sampled_from([None, "x", "xy"]))
def test_any_hole_is_filled_from_outside_it_and_nothing_else_changes(model, scene, seed, size, share, tile):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=Y.shape), size)
    hole = noise < np.percentile(noise, share)
    (sample,) = model.fill(hole, tile=tile)
    assert np.array_equal(sample.pixels[~hole], scene[~hole])
    assert np.array_equal(sample.source_map.index[~hole], np.flatnonzero(~hole))
    assert not sample.source_map.fetch(hole).any()


@pytest.mark.parametrize(("dtype", "gain", "junk"), [(np.uint8, 1, 255), (np.uint16, 4, 65535), (np.float32, 7, -1e4)])
def test_what_lay_under_the_mask_has_no_influence(scene, dtype, gain, junk):
    clean = scene.astype(dtype) * dtype(gain)
    assert np.array_equal(filled(clean, BALL), filled(np.where(BALL[..., None], dtype(junk), clean), BALL))


def test_a_removed_coin_leaves_background():
    hole = np.hypot(*(np.indices(data.coins().shape) - np.array([125, 155])[:, None, None])) < 27
    for sample in preshape.Model(data.coins()).fill(hole, 4):
        assert np.percentile(sample.pixels[hole], 99) < 120  # a coin is about 170


def test_a_label_beside_a_cup_becomes_table():
    clean, hole = data.coffee()[::2, ::2], np.pad(np.ones((40, 75), bool), ((10, 150), (215, 10)))
    for sample in preshape.Model(clean).fill(hole, 4):
        assert np.mean(np.abs(sample.pixels - clean.astype(int)).max(2)[hole] > 70) < 0.03


def test_a_mask_on_a_soft_outline_leaves_no_tint():
    distance = np.hypot(Y - 48, X - 64)
    ball = ndimage.gaussian_filter((distance < 25) * 1.0, 1)[..., None]
    pixels = (data.grass()[:96, :128, None] * np.array([0.5, 0.8, 0.3]) * (1 - ball) + ball * (250, 20, 20)).astype(
        np.uint8
    )
    result = filled(pixels, hole := ball[..., 0] > 0.5)
    red = result[..., 0] - result[..., 1]
    assert abs(red[distance < 18].mean() - red[distance > 35].mean()) < 10
    assert np.array_equal(result[~hole], pixels[~hole])


def test_dust_and_scratches_come_out_better_than_by_diffusion():
    clean = data.astronaut()[:256, 100:356]
    hole = ndimage.binary_dilation(np.random.default_rng(0).random((256, 256)) < 0.001, iterations=2)
    hole[100:103] = hole[:, 70:72] = True
    diffused = clean.astype(float)
    for _ in range(200):
        diffused[hole] = ndimage.uniform_filter(diffused, (3, 3, 1))[hole]
    ours, theirs = (np.abs(each - clean).max(2)[hole].mean() for each in (filled(clean, hole), diffused))
    assert ours < 0.9 * theirs


def test_a_horizon_and_a_row_of_windows_run_on_through_a_hole(scene):
    wall = scene.copy()
    wall[(abs(Y - 24) < 6) & (X % 16 < 7)] = 20
    hole = (abs(X - 83) < 16) & (Y > 10) & (Y < 56)
    result = filled(wall, hole)
    assert np.mean((result[..., 2] > 130) == (wall[..., 2] > 130), where=hole) > 0.96


def test_a_hole_across_a_panoramas_wrap_closes():
    angle = X * 2 * np.pi / 128
    ground = 50 + 12 * np.sin(angle) < Y
    clean = np.where(ground, data.grass()[:96, :128] // 2, 200 + 20 * np.sin(angle)).astype(np.uint8)
    hole = (np.minimum(X, 127 - X) < 12) & (abs(Y - 50) < 30)
    result = filled(clean, hole, tile="x")[..., 0]
    steps = np.abs(result - np.roll(result, 1, 1))[21:80].mean(0)
    assert steps[0] < 1.5 * np.median(steps)
    assert np.mean((result < 150) == ground, where=hole) > 0.93


def test_a_hole_too_large_to_match_pixel_by_pixel_keeps_its_grain(scene, monkeypatch):
    monkeypatch.setattr(completion, "MOST_PLACES", 200)
    hole = (abs(X - 90) < 20) & (abs(Y - 72) < 15)
    (sample,) = preshape.Model(scene[:95, :127]).fill(hole := hole[:95, :127])
    assert not sample.source_map.fetch(hole).any()
    ours, theirs = (np.diff(each[60:85, 72:108, 1].astype(float)).std() for each in (sample.pixels, scene))
    assert ours == pytest.approx(theirs, rel=0.2)


def test_carried_labels_follow_and_no_labelled_thing_is_copied(model):
    stones = ((Y > 50) & (Y % 16 < 5) & (X % 32 < 5)).astype(np.uint8)  # as green as the grass
    (sample,) = model.fill(BALL, carry=[preshape.Carry(stones + 2 * BALL.astype(np.uint8), "labels", "things")])
    assert np.array_equal(sample.maps["things"].pixels[..., 0], stones * ~BALL)


def test_the_result_is_the_same_on_one_core(monkeypatch):
    hole = np.pad(np.ones((150, 150), bool), 53)
    both = filled(data.grass()[:256, :256], hole)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert np.array_equal(filled(data.grass()[:256, :256], hole), both)


@pytest.mark.parametrize("seed", range(3))
def test_a_neighbour_that_the_mask_cuts_does_not_stain_the_fill(seed):
    y, x = np.mgrid[:160, :200]
    ground = np.random.default_rng(seed).normal(170, 6, (160, 200, 3))
    hole, neighbour = np.hypot(y - 80, x - 110) < 45, (abs(y - 80) < 20) & (abs(x - 70) < 9)
    ground[neighbour] -= 50
    ground[:4, :4], ground[-4:, -4:] = 0, 255  # the range of a photo
    (filled,) = preshape.Model(ground.astype(np.uint8)).fill(hole)
    assert filled.pixels[70:90, 80:105].mean() == pytest.approx(170, abs=2)
