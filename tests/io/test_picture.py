import numpy as np
import pytest
from PIL import Image

from preshape.errors import InputError
from preshape.examples import EXAMPLES, example_path
from preshape.io.picture import Picture
from preshape.io.reading import read_picture
from preshape.io.sheet import contact_sheet

RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16, 1)
UNIT = RAMP / 255
DEPTHS = {
    "8-bit": RAMP,
    "16-bit": RAMP.astype(np.uint16) * 257,
    "12-bit": np.rint(UNIT * 4095).astype(np.uint16),
    "unit float": UNIT.astype(np.float32),
    "float to 255": RAMP.astype(np.float32),
    "elevation": (UNIT * 3000 - 400).astype(np.float32),
    "nanometres": (UNIT * 1e-9).astype(np.float32),
}


@pytest.mark.parametrize("depth", DEPTHS)
def test_every_depth_shows_the_same_colours_and_comes_back(depth):
    picture = Picture(DEPTHS[depth]).with_metadata(credits={"Artist": "A"})
    np.testing.assert_allclose(picture.colours(), UNIT, atol=2e-4)
    back = picture.from_colours(picture.colours()[3:9])
    np.testing.assert_allclose(back.pixels, picture.pixels[3:9], rtol=1e-4, strict=True)
    assert back.metadata.credits == {"Artist": "A"}


@pytest.mark.parametrize("brightest", [3, 15, 60, 255])
def test_a_dark_picture_is_the_same_in_8_and_16_bits(brightest):
    dark = np.minimum(RAMP, brightest)
    np.testing.assert_array_equal(Picture(dark).colours(), Picture(dark.astype(np.uint16) * 257).colours(), strict=True)


@pytest.mark.parametrize("value", [-3.5, 0, 0.25, 1e6])
def test_a_flat_float_picture_comes_back(value):
    picture = Picture(np.full((2, 2, 1), value, np.float32))
    np.testing.assert_array_equal(picture.from_colours(picture.colours()).pixels, picture.pixels)


def test_colours_out_of_range_are_clipped_not_wrapped():
    assert Picture(RAMP).from_colours(np.array([[[-0.2], [1.3]]])).pixels.ravel().tolist() == [0, 255]


def test_transparency_shows_mid_grey_and_extra_bands_are_not_shown():
    rgba = Picture(np.array([[[255, 0, 0, 255], [255, 0, 0, 0], [255, 0, 0, 51]]], np.uint8), alpha=True)
    np.testing.assert_allclose(rgba.colours()[0], [[1, 0, 0], [0.5, 0.5, 0.5], [0.6, 0.4, 0.4]], atol=1e-6)
    np.testing.assert_array_equal(rgba.to_pil(), rgba.pixels)
    five = np.array([[[255, 0, 51, 9, 9]]], np.uint8)
    np.testing.assert_allclose(Picture(five).colours().ravel(), [1, 0, 0.2])


def test_the_digest_follows_content_and_not_the_name():
    pixels = np.zeros((4, 6, 2), np.uint16)
    changed = pixels.copy()
    changed[-1, -1, -1] = 1
    others = [Picture(changed), Picture(pixels.reshape(6, 4, 2)), Picture(pixels.view(np.int16)), Picture(pixels, True)]
    assert len({picture.digest() for picture in [Picture(pixels), *others]}) == 5
    assert Picture(pixels, name="other").digest() == Picture(pixels).digest()


def test_viewing_scales_16_bits_and_survives_a_damaged_profile():
    shown = Picture(DEPTHS["16-bit"]).with_metadata(profile=b"not a profile").to_pil()
    np.testing.assert_array_equal(shown, RAMP.repeat(3, axis=2))


def test_a_contact_sheet_places_thumbnails_in_reading_order():
    shades = [0, 40, 80, 120, 160]
    sheet = contact_sheet((Picture(np.full((50, 100), shade, np.uint8)) for shade in shades), columns=3, cell=20)
    assert sheet.size == (68, 24)
    assert sheet.pixels[5::14, 10::24, 0].ravel().tolist() == [*shades, 255]
    with pytest.raises(InputError, match="at least one"):
        contact_sheet([])


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_small_pictures(name):
    with Image.open(example_path(name)) as image:
        assert read_picture(example_path(name)).size == image.size
    assert example_path(name).stat().st_size < 150_000


def test_an_unknown_example_lists_the_known():
    with pytest.raises(InputError, match="rocket, gravel, coins"):
        example_path("../errors")
