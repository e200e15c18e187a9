import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import preshape
from preshape.tasks.sizes import size_of

margins = st.integers(0, 70)


def box(top, left, bottom, right):
    mask = np.zeros((96, 128), bool)
    mask[top:bottom, left:right] = True
    return mask


BALL = box(58, 40, 78, 60)


@pytest.mark.usefixtures("short_search")
@settings(max_examples=8)
@given(margins, st.integers(1, 70), margins, margins, st.sampled_from([None, "x"]))
def test_outpainting_returns_the_original_pixels(model, scene, left, right, top, bottom, tile):
    (sample,) = model.outpaint(left=left, right=right, top=top, bottom=bottom, tile=tile)
    assert sample.size == (left + 128 + right, top + 96 + bottom)
    assert np.array_equal(sample.pixels[top : top + 96, left : left + 128], scene)


def test_an_outpainting_joins_smoothly_and_is_no_mirror_or_repeat(model, scene):
    (sample,) = model.outpaint(right="100%")
    steps = np.abs(np.diff(sample.pixels.astype(int), axis=1)).mean((0, 2))
    assert steps[127] < np.percentile(steps, 99)
    new = sample.source_map.index[:, 128:]
    own = np.arange(96 * 128).reshape(96, 128)
    assert (new == own).mean() < 0.5
    assert (new == own[:, ::-1]).mean() < 0.15


def test_outpainting_leaves_out_what_is_avoided(model):
    for sample in model.outpaint(3, left=101, bottom=13, avoid=box(50, 0, 96, 60)):
        used = sample.source_map.fetch(box(50, 0, 96, 60))
        assert np.array_equal(used, np.pad(box(50, 0, 96, 60), ((0, 13), (101, 0))))


@pytest.mark.parametrize("size", ["100%", "301x203"])
def test_a_tiles_edge_is_like_any_inner_line(size):
    y, x = np.indices((140, 150))
    lit_unevenly = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=y.shape), 2) * 150 + 90 + (x + y) / 5
    (sample,) = preshape.Model(lit_unevenly.astype(np.uint8), "draft").generate(size=size, tile="xy")
    pixels = sample.pixels[..., 0].astype(int)
    for axis in (0, 1):
        steps = np.abs(np.roll(pixels, 1, axis) - pixels).mean(1 - axis)
        assert steps[0] <= steps[1:].max()


@pytest.mark.parametrize("options", [{}, {"tile": "x"}, {"avoid": box(0, 0, 30, 40)}])
def test_what_is_kept_stays_in_place(model, scene, options):
    for sample in model.generate(2, keep=BALL, **options):
        assert np.array_equal(sample.pixels[BALL], scene[BALL])
        assert not np.array_equal(sample.pixels, scene)


def test_what_is_kept_has_its_share_of_the_room_at_another_size(model, scene):
    (sample,) = model.generate(keep=BALL, size="74x96")
    assert np.array_equal(sample.pixels[58:78, 20:40], scene[58:78, 40:60])


@pytest.mark.parametrize("hole", [BALL, box(0, 0, 96, 70), box(47, 0, 48, 128) | BALL, BALL | box(90, 120, 96, 128)])
def test_fill_removes_what_is_under_the_mask_and_changes_nothing_else(model, scene, hole):
    (sample,) = model.fill(hole)
    assert np.array_equal(sample.pixels[~hole], scene[~hole])
    assert not sample.source_map.fetch(hole).any()
    assert (sample.pixels[..., 0].astype(int) - sample.pixels[..., 1]).max() < 0  # no red is left


def test_a_sliver_left_by_a_tight_mask_does_not_bleed(model):
    hole = box(58, 45, 78, 60)
    (sample,) = model.fill(hole)
    assert np.median(sample.pixels[62:74, 48:58, 0]) < 85


@pytest.mark.parametrize(
    ("size", "expected"),
    [("1024x256", (1024, 256)), ("150%", (300, 150)), ("50%X300px", (100, 300)), ((64, "30%"), (64, 30))],
)
def test_sizes(size, expected):
    assert size_of(size, (200, 100)) == expected


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.generate(size="2x2"), "such as 200%"),
        (lambda m: m.generate(size="1024%x99999%"), "past the limit"),
        (lambda m: m.generate(size="1.5"), "WIDTHxHEIGHT"),
        (lambda m: m.generate(variety=float("nan")), "variety is nan"),
        (lambda m: m.generate(tile="z"), "x, y, xy"),
        (lambda m: m.generate(0), "n is 0"),
        (lambda m: m.generate(seed=-1), "seed is -1"),
        (lambda m: m.generate(keep=BALL, avoid=BALL), "clash: 400 pixels"),
        (lambda m: m.generate(keep=box(0, 0, 9, 128), tile="x"), "tile x clashes"),
        (lambda m: m.generate(keep=box(0, 0, 9, 100), size="50%"), "100 pixels wide"),
        (lambda m: m.generate(keep=box(0, 0, 0, 0)), "selects nothing"),
        (lambda m: m.generate(carry=[np.zeros((50, 60), np.uint8)]), "60x50, but the picture is 128x96"),
        (lambda m: m.outpaint(), "nothing to outpaint"),
        (lambda m: m.outpaint(left=-5), "left is -5"),
        (lambda m: m.outpaint(left=50, tile="y"), "tile y clashes"),
        (lambda m: m.fill(box(0, 0, 96, 128)), "selects everything"),
        (lambda m: m.fill(box(0, 0, 96, 127)), "too little"),
    ],
)
def test_bad_options_are_refused_before_any_learning(scene, call, cause):
    model = preshape.Model(scene)
    with pytest.raises(preshape.InputError, match=cause):
        call(model)
    assert not model.weights


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda m: m.generate(tile="x"), "tile"),
        (lambda m: m.generate(keep=BALL), "keep"),
        (lambda m: m.generate(avoid=BALL), "avoid"),
        (lambda m: m.generate(carry=[BALL]), "carry"),
        (lambda m: m.generate(carry=BALL), "carry"),
        (lambda m: m.fill(BALL), "fill"),
        (lambda m: m.outpaint(top=9), "(top|outpaint)"),
    ],
)
@pytest.mark.parametrize("painting", [preshape.Settings(preset="paper"), preshape.Settings(carry_detail=False)])
def test_an_option_that_a_preset_cannot_serve_is_refused_by_name(scene, painting, call, name):
    with pytest.raises(preshape.InputError, match=f"cannot serve {name}"):
        call(preshape.Model(scene, painting))
