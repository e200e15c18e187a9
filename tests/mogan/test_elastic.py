import numpy as np
import pytest
import torch

from preshape.common.pyramid import to_tensor
from preshape.files.picture import Picture
from preshape.mogan import resampling
from preshape.mogan.elastic import Sheet, flow, strains
from preshape.mogan.prominence import prominence
from preshape.mogan.regions import Region
from preshape.mogan.resampling import warp_picture

NODES = np.stack(np.meshgrid(np.arange(9.0), np.arange(9.0)), -1)


def test_strains_of_a_turn_and_of_a_stretch():
    turn = np.array([[0.6, -0.8], [0.8, 0.6]])
    np.testing.assert_allclose(strains(NODES @ turn), 0, atol=1e-6)
    shear, area = strains(NODES * (3, 2) @ turn)
    np.testing.assert_allclose(shear, np.log(1.5))
    np.testing.assert_allclose(area, np.log(6))


def test_a_steady_expansion_flows_back_exponentially():
    assert flow(0.2 * (NODES - 4))[0, 0, 4, 8] == pytest.approx(np.exp(-0.2) - 1, abs=0.005)


def test_prominence_finds_the_ball_and_not_the_grass(scene):
    found = prominence(scene[52:84, 34:66] / 255, np.ones((32, 32), bool))
    assert found[13:19, 13:19].min() > 0.9
    assert found[:7].max() < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_the_frame_stays_and_nothing_folds_at_the_greatest_strength(scene, seed):
    region = Region.of_box((30, 44, 72, 90), (128, 96))
    sheet = Sheet(to_tensor(scene[region.window] / 255), region)
    back = flow(2 * sheet.draw(np.random.default_rng(seed)))[0].permute(1, 2, 0).numpy()
    assert max(abs(back[[0, -1]]).max(), abs(back[:, [0, -1]]).max()) < 1e-5 < 0.1 < abs(back).max()
    _, area = strains(sheet.nodes + back * (np.flip(sheet.shape) - 1) / 2)
    assert area.min() > np.log(2e-3)


def test_a_flow_of_whole_pixels_is_exact_in_any_number_of_strips(monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 4096, (20, 21, 5)).astype(np.uint16)
    monkeypatch.setattr(resampling, "STRIP_PIXELS", 64)
    moved = warp_picture(Picture(pixels), torch.tensor([0.2, 0]).view(1, 2, 1, 1))
    np.testing.assert_array_equal(moved.pixels[:, :-2], pixels[:, 2:])


def test_the_colour_of_clear_pixels_does_not_bleed():
    pixels = np.full((20, 21, 4), (0, 255, 0, 0), np.uint8)
    pixels[:, 10:] = 255, 0, 0, 255
    moved = warp_picture(Picture(pixels, alpha=True), torch.tensor([0.05, 0]).view(1, 2, 1, 1)).pixels
    assert tuple(moved[5, 9]) == pytest.approx((255, 0, 0, 128), abs=1)
