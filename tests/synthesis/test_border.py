import numpy as np
import pytest
from scipy import ndimage

import preshape
from preshape.synthesis.border import NO_SIDES, avoiding, border_of
from preshape.synthesis.constraints import Constraints
from preshape.synthesis.solver import Solver
from preshape.synthesis.source import Source

SIDES = (0, 2), (3, 1)


@pytest.fixture(scope="module")
def framed(scene):
    return np.pad(scene, (*SIDES, (0, 0)), constant_values=255)


@pytest.fixture(scope="module")
def model(framed):
    return preshape.Model(framed, "draft")


def white(sample):
    return sample.pixels.min(2) > 235


def test_a_border_is_found_and_a_horizon_or_a_pattern_is_not_one(scene, framed):
    assert border_of(framed / 255) == SIDES
    assert border_of(scene / 255) == NO_SIDES
    assert border_of((np.indices((200, 200, 1))[0] % 20 < 2).astype(float)) == NO_SIDES


def test_a_line_that_things_show_through_is_no_border(scene):
    veiled = scene / 255
    veiled[:, :2] += 0.1
    assert border_of(veiled) == NO_SIDES


@pytest.mark.parametrize("size", [None, (200, 70), (60, 140)])
def test_the_border_goes_round_a_sample_and_nowhere_else(model, framed, size):
    for sample in model.generate(3, size=size):
        width, height = size or model.picture.size
        expected = np.pad(np.zeros((height - 2, width - 4), bool), SIDES, constant_values=True)
        assert np.array_equal(white(sample), expected)
        assert np.array_equal(sample.source_map.fetch(framed.min(2) == 255), expected)
        assert np.array_equal(framed.reshape(-1, 3)[sample.source_map.index], sample.source_map.fetch(framed))


@pytest.mark.parametrize("options", [{"tile": "x"}, {"size": (24, 24)}])
def test_a_tile_or_a_tiny_sample_has_no_border(model, options):
    (sample,) = model.generate(**options)
    assert sample.size == options.get("size", model.picture.size)
    assert not white(sample).any()


def test_maps_follow_inside_and_outside_the_border(model, framed):
    ball, border = (framed[..., 0] > 200) & (framed[..., 1] < 80), framed.min(2) == 255
    carry = [preshape.Carry((ball + 2 * border).astype(np.uint8), kind, kind) for kind in ("labels", "instances")]
    (sample,) = model.generate(size="300%x100%", carry=carry)
    labels, instances = (sample.maps[kind].pixels[..., 0] for kind in ("labels", "instances"))
    assert np.array_equal(labels == 2, white(sample))
    assert ((labels == 1) != ((sample.pixels[..., 0] > 140) & (sample.pixels[..., 1] < 80))).mean() < 0.001
    assert len(np.unique(instances[labels == 1])) == ndimage.label(labels == 1)[1] > 1


def test_masks_and_sketches_copy_no_scrap_of_the_border(model, framed):
    border, ball = framed.min(2) == 255, (framed[..., 0] > 200) & (framed[..., 1] < 80)
    for sample in [*model.generate(2, keep=ball), *model.generate(2, avoid=ball), *model.paint(framed[::4, ::-4] // 2)]:
        assert np.array_equal(white(sample), border)


def test_outpainting_paints_over_a_hairline_at_the_join_and_keeps_the_others(model, framed):
    for sample in model.outpaint(2, right=150, bottom=40):
        assert np.array_equal(white(sample), np.pad(np.ones((96, 3), bool), ((0, 42), (0, 279))))
        assert np.array_equal(sample.pixels[:96, :131], framed[:96, :131])


@pytest.mark.parametrize("options", [{"top": 40}, {"aspect": "3:4"}])
def test_a_margin_does_not_take_the_tone_of_a_darkened_edge_row(scene, options):
    clean = (scene * np.linspace(0.3, 1, 128)[:, None]).astype(np.uint8)
    darkened = np.vstack([clean[:1] * 0.7, clean[1:]]).astype(np.uint8)
    (sample,) = preshape.Model(darkened, "draft").outpaint(**options)
    rows = sample.pixels[: sample.source_map.origin[0] + 3].mean((1, 2))
    assert np.abs(rows[-12:] - clean[2].mean()).max() < 6


def test_generators_that_paint_get_a_layout_without_the_border(framed):
    source = Source(framed / np.float32(255))
    cells = (
        Solver(source, avoiding(source.border, Constraints(source.shape()), source.shape())[1]).layout(0).source_map()
    )
    assert cells.fetch(source.pyramid[source.level]).min(2).max() < 0.7
