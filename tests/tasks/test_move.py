import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import preshape
from preshape.apps.cli import run

Y, X = np.mgrid[:96, :128]
BALL, LOOSE = np.hypot(Y - 68, X - 50) < 7, (abs(Y - 68) < 13) & (abs(X - 50) < 13)


def red(pixels):
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 80)


@settings(max_examples=20)
@given(st.integers(-35, 60), st.integers(-52, -1), st.booleans(), st.booleans())
def test_the_thing_arrives_whole_and_the_rest_is_exact(model, scene, right, down, loose, copy):
    mask = LOOSE if loose else BALL
    (sample,) = model.move(mask, (right, down), copy=copy)
    arrived, there = (np.roll(each, (down, right), (0, 1)) for each in (BALL, mask))
    assert red(sample.pixels)[ndimage.binary_erosion(arrived)].all()
    assert not red(sample.pixels)[~arrived & ~(BALL & copy)].any()
    untouched = ~there & (~mask | copy)
    assert np.array_equal(sample.pixels[untouched], scene[untouched])


def test_the_grass_in_a_loose_mask_does_not_go_along_into_the_sky(model):
    (sample,) = model.move(LOOSE, "30,-45")
    assert (
        sample.pixels[np.roll(LOOSE & ~ndimage.binary_dilation(BALL, iterations=2), (-45, 30), (0, 1)), 2].min() > 190
    )


@pytest.mark.parametrize("scale", [0.6, 2])
def test_it_is_scaled_about_its_middle(model, scale):
    ball = red(model.move(LOOSE, "25%,0", scale=scale)[0].pixels)
    assert np.sqrt(ball.sum() / BALL.sum()) == pytest.approx(scale, rel=0.15)
    assert ndimage.center_of_mass(ball) == pytest.approx((68, 82), abs=1)


@pytest.mark.parametrize("copy", [False, True])
def test_maps_follow_and_a_copy_gets_a_new_number(model, copy):
    carry = [
        preshape.Carry(BALL * np.uint8(7), "instances", "things"),
        preshape.Carry(BALL * np.float32(3), "values", "z"),
    ]
    (sample,) = model.move(LOOSE, (40, 5), copy=copy, carry=carry)
    arrived = np.roll(BALL, (5, 40), (0, 1))
    assert np.array_equal(sample.maps["things"].pixels[..., 0], 7 * BALL * copy + (7 + copy) * arrived)
    np.testing.assert_allclose(sample.maps["z"].pixels[..., 0], 3 * (arrived | BALL & copy), atol=0.3)


def test_depth_and_alpha_are_kept(scene):
    deep = np.dstack([scene, np.full(Y.shape, 255, np.uint8)]).astype(np.uint16) * 257
    (sample,) = preshape.Model(deep).move(LOOSE, (40, 0))
    assert sample.pixels.dtype == np.uint16
    assert (sample.pixels[..., 3] == 65535).all()
    assert ndimage.center_of_mass(red(sample.pixels // 257)) == pytest.approx((68, 90), abs=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to move"),
        ({"by": "3"}, "RIGHT,DOWN"),
        ({"by": 3}, "RIGHT,DOWN"),
        ({"by": (1.5, 0)}, "RIGHT,DOWN"),
        ({"by": "500,0"}, "nothing of it is left"),
        ({"by": "1,1", "scale": 0}, "scale is 0"),
    ],
)
def test_bad_options_are_refused(model, options, cause):
    with pytest.raises(preshape.InputError, match=cause):
        model.move(BALL, **options)


def test_the_command_takes_a_shift_that_starts_with_a_minus(model, scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene).save("a.png")
    Image.fromarray(LOOSE).save("mask.png")
    for by in ("-30,-20", "-30,-21"):
        assert run(["move", "a.png", "--mask", "mask.png", "--by", by, "--copy"]) == 0
    made = [np.array(Image.open(path)) for path in (tmp_path / "out").iterdir()]
    assert [np.array_equal(each, model.move(LOOSE, (-30, -20), copy=True)[0].pixels) for each in made].count(True) == 1
    assert len(made) == 2
