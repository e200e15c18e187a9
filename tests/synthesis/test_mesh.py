import numpy as np
import pytest
from PIL import Image

from preshape.io.picture import Picture
from preshape.synthesis.mesh import ElasticMesh, flow, strains
from preshape.synthesis.prominence import prominence
from preshape.synthesis.regions import Region
from preshape.synthesis.warping import warp_picture

NODES = np.stack(np.meshgrid(np.arange(9.0), np.arange(9.0)), -1)


def test_strains_of_a_turn_and_of_a_stretch():
    turn = np.array([[0.6, -0.8], [0.8, 0.6]])
    np.testing.assert_allclose(strains(NODES @ turn), 0, atol=1e-6)
    shear, area = strains(NODES * (3, 2) @ turn)
    np.testing.assert_allclose(shear, np.log(1.5))
    np.testing.assert_allclose(area, np.log(6))


def test_a_steady_expansion_flows_back_exponentially():
    assert flow(0.2 * (NODES - 4))[4, 8, 0] / 4 == pytest.approx(np.exp(-0.2) - 1, abs=0.005)


def test_prominence_finds_the_ball_and_not_the_grass(scene):
    found = prominence(scene[52:84, 34:66] / 255, np.ones((32, 32), bool))
    assert found[13:19, 13:19].min() > 0.9
    assert found[:7].max() < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_the_frame_stays_and_nothing_folds_at_the_greatest_strength(scene, seed):
    region = Region.of_box((30, 44, 72, 90), (128, 96))
    mesh = ElasticMesh(Picture(scene), region)
    back = flow(2 * mesh.draw(np.random.default_rng(seed)))
    assert max(abs(back[[0, -1]]).max(), abs(back[:, [0, -1]]).max()) < 1e-5 < 2 < abs(back).max()
    assert strains(mesh.nodes + back)[1].min() > np.log(2e-3)


def rightward(share):
    return np.tile([share, 0.0], (2, 2, 1))


def test_a_flow_of_whole_pixels_is_exact():
    pixels = np.random.default_rng(0).integers(0, 4096, (20, 21, 5)).astype(np.uint16)
    np.testing.assert_array_equal(warp_picture(Picture(pixels), rightward(0.1)).pixels[:, :-2], pixels[:, 2:])


def test_half_a_pixel_is_read_as_pillows_lanczos_reads_it():
    pixels = np.random.default_rng(0).random((20, 21), np.float32)
    expected = Image.fromarray(pixels).resize((20, 20), Image.Resampling.LANCZOS, (0.5, 0, 20.5, 20))
    moved = warp_picture(Picture(pixels), rightward(0.025)).pixels[..., 0]
    np.testing.assert_allclose(moved[:, 3:17], np.clip(expected, pixels.min(), pixels.max())[:, 3:17], atol=1e-5)


def test_the_colour_of_clear_pixels_does_not_bleed():
    pixels = np.full((20, 21, 4), (0, 65535, 0, 0), np.uint16)
    pixels[:, 10:] = 65535, 0, 0, 65535
    moved = warp_picture(Picture(pixels, alpha=True), rightward(0.025)).pixels
    assert tuple(moved[5, 9] / 257) == pytest.approx((255, 0, 0, 128), abs=1)
